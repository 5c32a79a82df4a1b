package checkpoint

import (
	"context"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"outrigger/internal/base/config"
	"outrigger/internal/base/hook"
	"outrigger/internal/base/trust"
)

func TestMain(m *testing.M) {
	if job := os.Getenv(victimJob); job != "" {
		victim(job)
	}
	home, err := os.MkdirTemp("", "user")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home) //nolint:errcheck // it is scratch
	for name, value := range map[string]string{"HOME": home, "XDG_CONFIG_HOME": "", "GIT_CONFIG_NOSYSTEM": "1"} {
		_ = os.Setenv(name, value)
	}
	if os.Getenv("RAPID_CHECKS") == "" {
		_ = flag.Set("rapid.checks", "25") // each case is a project on disk, and SQLite is slow under the race detector
	}
	m.Run()
}

type failer interface {
	Helper()
	Fatalf(string, ...any)
}

// A rig is a project, and a home for its checkpoints.
type rig struct {
	t        failer
	root     string
	settings *config.Settings
	home     string
	prepared []string
	calls    int
}

// newRig takes pairs of a path and its content.
func newRig(t *testing.T, files ...string) *rig {
	t.Helper()
	return rigIn(t, t.TempDir()).write(files...)
}

func rigIn(t failer, folder string) *rig {
	r := &rig{t: t, root: filepath.Join(trust.Resolve(folder), "project"), home: filepath.Join(folder, "home"), settings: config.Default()}
	r.must(os.MkdirAll(r.root, 0o755))
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatalf("%v", err)
	}
}

func (r *rig) at(path string) string { return filepath.Join(r.root, path) }

func (r *rig) store() Store { return Store{Home: r.home, Limits: r.settings.Checkpoints} }

func (r *rig) write(files ...string) *rig {
	r.t.Helper()
	for pair := range slices.Chunk(files, 2) {
		r.must(os.MkdirAll(filepath.Dir(r.at(pair[0])), 0o755))
		r.must(os.WriteFile(r.at(pair[0]), []byte(pair[1]), 0o644))
	}
	return r
}

// sh runs a script that touches nothing but the rig's scratch folder.
func (r *rig) sh(script string) string {
	r.t.Helper()
	cmd := exec.Command("sh", "-ec", `git() { command git -c user.name=t -c user.email=t@example.com "$@"; }; `+script)
	cmd.Dir = r.root
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

const gone = "(gone)"

// want takes pairs of a path and its content.
func (r *rig) want(files ...string) {
	r.t.Helper()
	for pair := range slices.Chunk(files, 2) {
		data, err := os.ReadFile(r.at(pair[0]))
		if os.IsNotExist(err) {
			data = []byte(gone)
		}
		if string(data) != pair[1] {
			r.t.Fatalf("%s holds %.200q (%v), want %q", pair[0], data, err, pair[1])
		}
	}
}

// state describes everything under a folder, without the code under test.
func (r *rig) state(folder string) map[string]string {
	r.t.Helper()
	state := map[string]string{}
	r.must(filepath.Walk(r.at(folder), func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == r.root {
			return err
		}
		data, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			content, err := os.ReadFile(path)
			r.must(err)
			data = string(content)
		}
		state[path[len(r.root)+1:]] = fmt.Sprint(info.Mode(), " ", data)
		return nil
	}))
	return state
}

func (r *rig) wantState(folder string, want map[string]string) {
	r.t.Helper()
	if diff := cmp.Diff(want, r.state(folder)); diff != "" {
		r.t.Fatalf("-want +got:\n%s", diff)
	}
}

func (r *rig) in(folder string, use func(context.Context, *Project) error) error {
	return r.store().With(context.Background(), r.at(folder), func(p *Project) error { return use(context.Background(), p) })
}

func (r *rig) create(folder string) (c Checkpoint) {
	r.t.Helper()
	r.must(r.in(folder, func(ctx context.Context, p *Project) (err error) {
		c, err = p.Create(ctx, Checkpoint{})
		return err
	}))
	return c
}

func (r *rig) list() (found []Checkpoint) {
	r.t.Helper()
	r.must(r.in("", func(_ context.Context, p *Project) (err error) {
		found, err = p.List(0)
		return err
	}))
	return found
}

func (r *rig) hunks(f Filter) (found []Hunk) {
	r.t.Helper()
	r.must(r.in("", func(ctx context.Context, p *Project) (err error) {
		found, err = p.Hunks(ctx, f)
		return err
	}))
	return found
}

type planner func(*Project, context.Context, string, Options) (*Plan, error)

func (r *rig) plan(folder string, how planner, name string, o Options) (plan *Plan, err error) {
	err = r.in(folder, func(ctx context.Context, p *Project) (err error) {
		plan, err = how(p, ctx, name, o)
		return err
	})
	return plan, err
}

func (r *rig) apply(plan *Plan) error {
	return r.store().With(context.Background(), plan.Root, func(p *Project) error { return p.Apply(context.Background(), plan) })
}

func (r *rig) do(folder string, how planner, name string, o Options) *Plan {
	r.t.Helper()
	plan, err := r.plan(folder, how, name, o)
	r.must(err)
	r.must(r.apply(plan))
	return plan
}

func (r *rig) restore(name string) *Plan {
	r.t.Helper()
	return r.do("", (*Project).PlanRestore, name, Options{})
}

func (r *rig) undo() *Plan {
	r.t.Helper()
	return r.do("", (*Project).PlanUndo, "", Options{})
}

// wantKept takes pairs of a path and some words of its reason.
func (r *rig) wantKept(plan *Plan, kept ...string) {
	r.t.Helper()
	same := len(kept) == 2*len(plan.Kept)
	for i := 0; same && i < len(plan.Kept); i++ {
		same = plan.Kept[i].Path == kept[2*i] && strings.Contains(plan.Kept[i].Reason, kept[2*i+1])
	}
	if !same {
		r.t.Fatalf("kept %q, want %q", plan.Kept, kept)
	}
}

func (r *rig) watch(e hook.Event) (hook.Decision, error) {
	w := Watcher{
		Home: r.home, Settings: func() (*config.Settings, error) { return r.settings, nil },
		Prepare: func(folder string) error { r.prepared = append(r.prepared, folder); return nil },
	}
	return w.Watch(context.Background(), &e)
}

// An agent is one conversation, as its hooks show it.
type agent struct {
	*rig
	hook.Event
}

// agent returns one that has just been given a prompt.
func (r *rig) agent(name, folder string) *agent {
	return (&agent{r, hook.Event{Host: "test", Conversation: name, Folder: r.at(folder)}}).prompt()
}

func (a *agent) fire(kind hook.Kind, c hook.Call) {
	a.t.Helper()
	e := a.Event
	e.Kind, e.Call = kind, c
	if d, err := a.watch(e); err != nil || d != (hook.Decision{}) {
		a.t.Fatalf("%s: %+v, %v", kind, d, err)
	}
}

func (a *agent) prompt() *agent {
	a.fire(hook.Prompt, hook.Call{})
	return a
}

// begin starts a call that writes the paths, or with none a shell command.
func (a *agent) begin(paths ...string) hook.Call {
	a.t.Helper()
	a.calls++
	c := hook.Call{ID: fmt.Sprint("call", a.calls), Tool: "write", Action: hook.Action{Verb: hook.Write, Paths: paths}}
	if paths == nil {
		c.Tool, c.Verb = "shell", hook.Shell
	}
	a.fire(hook.BeforeTool, c)
	return c
}

func (a *agent) end(c hook.Call) { a.t.Helper(); a.fire(hook.AfterTool, c) }

func (a *agent) shell(script string) *agent {
	a.t.Helper()
	c := a.begin()
	a.sh(script)
	a.end(c)
	return a
}

func (a *agent) edit(path, content string) *agent {
	a.t.Helper()
	c := a.begin(a.at(path))
	a.write(path, content)
	a.end(c)
	return a
}
