package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"outrigger/internal/agent/engine"
	"outrigger/internal/agent/engine/peer"
	"outrigger/internal/agent/engine/roster"
	"outrigger/internal/base/hook"
	"outrigger/internal/base/process"
	"outrigger/internal/host"
	"outrigger/internal/workspace/skill"
	"outrigger/shells"
)

func (l *Local) engineFeature() feature {
	return feature{steps: []hook.Step{{Name: "engine", On: []hook.Kind{hook.Start}, Run: l.proveHooked}}}
}

// proveHooked lets a run that is starting know that its engine runs our hooks.
func (l *Local) proveHooked(_ context.Context, e *hook.Event) (hook.Decision, error) {
	if e.Run != "" {
		_ = os.WriteFile(host.Proof(l.Home, e.Run), nil, 0o600) // a start that waits for it reports the lack
	}
	return hook.Decision{}, nil
}

// Roster returns the engines that are other programs.
func (l *Local) Roster() (roster.Roster, error) {
	settings, err := l.Settings()
	if err != nil {
		return roster.Roster{}, err
	}
	home, err := filepath.Abs(l.Home)
	return roster.Roster{Home: home, Settings: settings.Engines}, err
}

// Engines says which engines are ready in an environment. It runs a program only if that
// has changed, or was last tried long ago.
func (l *Local) Engines(ctx context.Context, env []string) ([]roster.Status, error) {
	return l.SurveyEngines(ctx, env, false)
}

// SurveyEngines is [Local.Engines], which with retry tries again those that failed.
func (l *Local) SurveyEngines(ctx context.Context, env []string, retry bool) ([]roster.Status, error) {
	engines, err := l.Roster()
	if err != nil {
		return nil, err
	}
	return engines.List(ctx, roster.Survey{Env: env, Retry: retry, Equip: func(ctx context.Context, e roster.Engine, p *peer.Program) (func(), error) {
		return equip(ctx, engines, e, p, host.Request{Run: "greeting-" + rand.Text(), OwnLogin: true}, func(engine.Event) {})
	}})
}

// chooseEngine returns an engine's own name. An empty one is the default.
func (a *App) chooseEngine(name string) (string, error) {
	engines, err := a.Local.Roster()
	if err != nil {
		return "", err
	}
	e, err := engines.Find(cmp.Or(name, engines.Settings.Default))
	return e.Name, err
}

// installed says why an engine's program cannot be found, if it cannot.
func (a *App) installed(name string, env []string) error {
	engines, err := a.Local.Roster()
	if err != nil || name == engine.BuiltIn {
		return err
	}
	e, err := engines.Find(name)
	if err == nil {
		_, err = engines.Program(e, env, "")
	}
	return err
}

// startEngine is the [engine.Start] of every engine.
func (a *App) startEngine(ctx context.Context, spec engine.Spec, client engine.Client) (engine.Session, error) {
	if spec.Engine == engine.BuiltIn {
		return a.startBuiltIn(ctx, spec, client)
	}
	engines, err := a.Local.Roster()
	if err != nil {
		return nil, err
	}
	e, err := engines.Find(spec.Engine)
	if err != nil {
		return nil, err
	}
	program, err := engines.Program(e, spec.Env, spec.Folder)
	if err == nil {
		program.Version, err = engines.Version(ctx, e, program)
	}
	r := host.Request{Run: spec.Run, OwnLogin: spec.OwnLogin || !e.Hosted()}
	if err == nil && !r.OwnLogin {
		r.URL, r.Token = a.URL, a.State().Access.Agent
		r.Lineup, err = a.Lineup(ctx, Choice{Main: spec.Model})
		spec.Model = hostOf(e).ModelPrefix + r.Main.ID // named, or a resumed conversation would keep its own
	}
	if err != nil {
		return nil, err
	}
	if offer, err := a.Local.OfferSkills(spec.Folder); err != nil {
		client.Emit(engine.Event{Kind: engine.Notice, Text: "Skills are left out: " + err.Error()})
	} else if offer.Dir != "" {
		r.Skills, program.Skills = offer.Dir, filepath.Join(offer.Dir, skill.Within)
	}
	release, err := equip(ctx, engines, e, &program, r, client.Emit)
	if err != nil {
		return nil, err
	}
	session, err := e.Start(ctx, program, spec, client)
	if err != nil {
		release()
		return nil, err
	}
	return equipped{session, release}, nil
}

// An equipped session has files of ours, which go when it does.
type equipped struct {
	engine.Session
	release func()
}

func (s equipped) Close() error {
	defer s.release()
	return s.Session.Close()
}

func hostOf(e roster.Engine) host.Host {
	hosts := Hosts()
	return hosts[slices.IndexFunc(hosts, func(h host.Host) bool { return h.Command == e.Name })]
}

// equip completes a program with its arguments, and whatever of ours it can take.
func equip(ctx context.Context, engines roster.Roster, e roster.Engine, p *peer.Program, r host.Request, emit func(engine.Event)) (release func(), err error) {
	r.Home, r.Dir, r.Args = engines.Home, host.RunDir(engines.Home, r.Run), e.Args
	if r.Self, err = os.Executable(); err != nil {
		return nil, err
	}
	launch := host.Launch{Args: e.Args}
	switch {
	case e.Hosted():
		launch, err = attach(ctx, hostOf(e), *p, r)
		p.Hooked = func(ctx context.Context) error { return awaitFile(ctx, host.Proof(r.Home, r.Run)) }
	case e.Shell:
		var files map[string][]byte
		files, err = shells.Bundle(e.Name)
		launch.Files = host.Placed(r.Dir, files)
		launch.Args = []string{filepath.Join(r.Dir, "index.js"), engines.Dir(e.Name)}
	default:
		p.Tools = r.Ours(r.Self, "mcp")
	}
	if err != nil {
		return nil, err
	}
	release = func() { _ = os.RemoveAll(r.Dir) } // what is left is cleared out with old launches
	if err := errors.Join(os.RemoveAll(r.Dir), host.Write(r.Home, launch.Files)); err != nil {
		release()
		return nil, err
	}
	for _, notice := range launch.Notices {
		emit(engine.Event{Kind: engine.Notice, Text: notice})
	}
	p.Command, p.Env = slices.Concat(p.Command, launch.Args), launch.Environ(p.Env)
	return release, nil
}

// attach has a host's package see the caller's environment and folder, and not the server's.
func attach(ctx context.Context, h host.Host, p peer.Program, r host.Request) (host.Launch, error) {
	r.Getenv = func(name string) string { return process.Getenv(p.Env, name) }
	r.UserHome = cmp.Or(r.Getenv("HOME"), r.Getenv("USERPROFILE"))
	r.Version = func() (string, error) { return p.Version, nil }
	r.Spawn = func(own context.Context, args ...string) *exec.Cmd {
		both, cancel := context.WithTimeout(ctx, p.Patience)
		context.AfterFunc(own, cancel)
		cmd := process.Command(both, p.Env, p.Command[0], slices.Concat(p.Command[1:], args)...)
		cmd.Dir = p.Folder
		return cmd
	}
	return h.Attach(r)
}

func awaitFile(ctx context.Context, path string) error {
	for {
		if _, err := os.Stat(path); err == nil || ctx.Err() != nil {
			return ctx.Err()
		}
		time.Sleep(10 * time.Millisecond)
	}
}
