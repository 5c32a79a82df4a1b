package roster

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"golang.org/x/mod/semver"

	"outrigger/internal/agent/engine"
	"outrigger/internal/agent/engine/peer"
	"outrigger/internal/base/process"
	"outrigger/internal/base/store"
)

const (
	recordVersion = 1
	// How long a finding holds, unless the program's file changes first.
	admittedFor = 24 * time.Hour
	refusedFor  = 10 * time.Minute
)

// A Status says whether an engine can be used, and how.
type Status struct {
	Name      string `json:"name"`
	Title     string `json:"title"`
	Version   string `json:"version,omitempty"`
	Installed bool   `json:"installed"`
	Ready     bool   `json:"ready"`
	Problem   string `json:"problem,omitempty"` // why it is not ready, and what to do
	Gateway   bool   `json:"gateway"`           // it can run on our routes
	OwnLogin  bool   `json:"own_login"`         // it can run under its own sign-in
	SignedIn  bool   `json:"signed_in"`         // by its own account; only Codex and Claude Code say
	Guarded   bool   `json:"guarded"`           // our hooks can be attached
	Default   bool   `json:"default"`
}

// A record is what was last found of an engine's program.
type record struct {
	Stamp    string    `json:"stamp"`
	Until    time.Time `json:"until"`
	Version  string    `json:"version"`
	Greeted  bool      `json:"greeted"`
	SignedIn bool      `json:"signed_in"`
	Problem  string    `json:"problem,omitempty"`
}

// recall returns the record that holds for a program, or else a fresh one.
func (r Roster) recall(e Engine, p peer.Program) record {
	facts := fmt.Sprint(p.Command, e.Oldest)
	for _, path := range []string{p.Command[0], sdkManifest(r.Dir(e.Name))} {
		if info, err := os.Stat(path); err == nil {
			facts += fmt.Sprint(info.Size(), info.ModTime().UnixNano())
		}
	}
	var found record
	stamp := fmt.Sprintf("%x", sha256.Sum256([]byte(facts)))
	if _, err := store.ReadJSON(r.recordPath(e), recordVersion, &found); err != nil || found.Stamp != stamp || time.Now().After(found.Until) {
		return record{Stamp: stamp, Until: time.Now().Add(admittedFor)}
	}
	return found
}

func (r Roster) recordPath(e Engine) string {
	return filepath.Join(r.Home, "engines", e.Name+".admission.json")
}

func (r Roster) remember(e Engine, found record) {
	if _, err := store.ReadJSON(r.recordPath(e), recordVersion, new(record)); !errors.Is(err, store.ErrNewer) {
		_ = store.WriteJSON(r.recordPath(e), recordVersion, found) // without it, the program is only asked again
	}
}

// Version returns that of a host's program, and refuses one that is too old. Other agents
// give theirs in the handshake.
func (r Roster) Version(ctx context.Context, e Engine, p peer.Program) (string, error) {
	found := r.recall(e, p)
	if !e.Hosted() || found.Version != "" {
		return found.Version, nil
	}
	ctx, cancel := context.WithTimeout(ctx, p.Patience)
	defer cancel()
	cmd := process.Command(ctx, p.Env, p.Command[0], slices.Concat(p.Command[1:], []string{"--version"})...)
	said := process.Excerpt{Head: 4 << 10}
	cmd.Dir, cmd.Stdout, cmd.Stderr = p.Folder, &said, &said
	err := cmd.Run()
	version := regexp.MustCompile(`\d+\.\d+\.\d+(-[\w.]+)?`).FindString(said.String())
	switch {
	case ctx.Err() != nil:
		return "", fmt.Errorf("`%s --version` did not end: %w", p.Command[0], ctx.Err())
	case err != nil || version == "":
		return "", fmt.Errorf("`%s --version` gave no version (%w) but %.300q: %s", p.Command[0], cmp.Or(err, errors.New("exit status 0")), said.String(), e.Install)
	case semver.Compare("v"+version, "v"+e.Oldest) < 0:
		return "", fmt.Errorf("%s %s is older than %s: update it, or %s", e.Title, version, e.Oldest, e.Install)
	}
	r.remember(e, record{Stamp: found.Stamp, Until: time.Now().Add(admittedFor), Version: version})
	return version, nil
}

// A Survey is how to look at the engines.
type Survey struct {
	Env   []string
	Retry bool // of those that failed a moment ago
	// Equip completes the program of an engine that needs a shell, until release is called.
	Equip func(context.Context, Engine, *peer.Program) (release func(), err error)
}

// List admits each engine that is installed, by its version and its handshake.
func (r Roster) List(ctx context.Context, s Survey) ([]Status, error) {
	engines := r.All()
	list := make([]Status, 1+len(engines))
	list[0] = Status{Name: engine.BuiltIn, Title: "Outrigger", Installed: true, Ready: true, Gateway: true, Guarded: true, Default: r.Settings.Default == engine.BuiltIn}
	var checks sync.WaitGroup
	for i, e := range engines {
		checks.Go(func() {
			found, err := r.admit(ctx, e, s)
			_, absent := errors.AsType[missing](err)
			list[i+1] = Status{
				Name: e.Name, Title: e.Title, Version: found.Version, SignedIn: found.SignedIn, Installed: !absent, Ready: err == nil,
				Gateway: e.Hosted(), Guarded: e.Hosted(), OwnLogin: true, Default: r.Settings.Default == e.Name,
			}
			if err != nil {
				list[i+1].Problem = err.Error()
			}
		})
	}
	checks.Wait()
	return list, ctx.Err()
}

func (r Roster) admit(ctx context.Context, e Engine, s Survey) (record, error) {
	p, err := r.Program(e, s.Env, filepath.Dir(r.recordPath(e))) // away from any project's own settings
	if err != nil {
		return record{}, err
	}
	found := r.recall(e, p)
	if found.Greeted {
		return found, nil
	} else if found.Problem != "" && !s.Retry {
		return found, errors.New(found.Problem)
	}
	g, err := r.greet(ctx, e, &p, s)
	found = record{
		Stamp: found.Stamp, Until: time.Now().Add(admittedFor),
		Version: cmp.Or(p.Version, g.Version), Greeted: err == nil, SignedIn: g.SignedIn != nil && *g.SignedIn,
	}
	if err != nil {
		found.Problem = err.Error()
	}
	if err != nil || g.SignedIn != nil && !found.SignedIn {
		found.Until = time.Now().Add(refusedFor)
	}
	if ctx.Err() == nil {
		r.remember(e, found)
	}
	return found, err
}

func (r Roster) greet(ctx context.Context, e Engine, p *peer.Program, s Survey) (g peer.Greeting, err error) {
	if err := os.MkdirAll(p.Folder, 0o700); err != nil {
		return g, err
	}
	for _, name := range e.Scratch {
		dir, err := os.MkdirTemp(p.Folder, "greeting")
		if err != nil {
			return g, err
		}
		defer os.RemoveAll(dir) //nolint:errcheck // what stays is never read
		p.Env = append(slices.Clip(p.Env), name+"="+dir)
	}
	if p.Version, err = r.Version(ctx, e, *p); err != nil {
		return g, err
	}
	if !e.Shell {
		p.Command = slices.Concat(p.Command, e.Args)
		return e.Greet(ctx, *p)
	}
	release, err := s.Equip(ctx, e, p)
	if err != nil {
		return g, err
	}
	defer release()
	return e.Greet(ctx, *p)
}
