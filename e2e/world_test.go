package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"outrigger/internal/base/dialect"
	"outrigger/internal/scripted"
)

var (
	cache  string // where e2e/run installed the clients
	binary string // outrigger, built for this run
)

func TestMain(m *testing.M) {
	if err := runAll(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runAll(m *testing.M) error {
	if cache = os.Getenv("E2E_CACHE"); cache == "" {
		return fmt.Errorf("run these tests with e2e/run, which installs the clients")
	}
	dir, err := os.MkdirTemp(cache, "build")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	binary = filepath.Join(dir, "outrigger")
	if output, err := exec.Command("go", "build", "-C", "..", "-o", binary, "./cmd/outrigger").CombinedOutput(); err != nil {
		return fmt.Errorf("building outrigger: %w\n%s", err, output)
	}
	m.Run()
	return nil
}

type object = map[string]any

// A world is one user's machine: a home, a project, and nothing of ours.
type world struct {
	t          *testing.T
	home, work string
	program    string // outrigger
	env        []string
	patience   time.Duration // for one command
}

// newWorld makes a world with the given config.toml.
func newWorld(t *testing.T, config ...string) *world {
	t.Helper()
	root, err := os.MkdirTemp(cache, "world") // Codex objects to a home in the temporary folder
	must(t, err)
	w := &world{t: t, program: binary, home: filepath.Join(root, "home"), work: filepath.Join(root, "work"), patience: 3 * time.Minute}
	w.env = []string{
		"HOME=" + w.home, "PWD=" + w.work, "TMPDIR=" + filepath.Join(w.home, "tmp"), "SHELL=/bin/bash", "LANG=C.UTF-8",
		"PATH=" + filepath.Join(w.home, "bin") + ":/usr/bin:/bin", "OUTRIGGER_OFFLINE=1",
	}
	for _, dir := range []string{w.work, filepath.Join(w.home, "bin"), filepath.Join(w.home, "tmp")} {
		must(t, os.MkdirAll(dir, 0o700))
	}
	w.write(".outrigger/config.toml", "listen = \"127.0.0.1:0\"\n"+strings.Join(config, "\n"))
	must(t, w.command(t.Context(), "git", "init", "-q").Run())
	t.Cleanup(func() {
		if output, err := w.command(context.Background(), binary, "stop").CombinedOutput(); err != nil {
			t.Errorf("outrigger stop: %v\n%s", err, output)
		}
		if t.Failed() {
			log, _ := os.ReadFile(filepath.Join(w.home, ".outrigger", "server.log"))
			t.Logf("the end of the server's log:\n%s", log[max(0, len(log)-8000):])
		}
		_ = os.RemoveAll(root)
	})
	return w
}

// providerTable is the settings of a provider with one model, "m".
func providerTable(name, url string, protocol dialect.Protocol) string {
	return fmt.Sprintf(`
[providers.%[1]s]
base_url = %[2]q
protocol = %[3]q
price = "free"
trains = false
[providers.%[1]s.models.m]
window = 150000
max_output = 12000
tools = true
images = true
reasoning = true
`, name, url, protocol)
}

// startProvider starts a scripted provider, and returns it with its settings.
func startProvider(t *testing.T, name string, protocol dialect.Protocol) (*scripted.Provider, string) {
	p := scripted.Start(t, "m")
	return p, providerTable(name, p.URL, protocol)
}

// write creates a file under the home.
func (w *world) write(name, text string) {
	w.t.Helper()
	path := filepath.Join(w.home, name)
	must(w.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(w.t, os.WriteFile(path, []byte(text), 0o600))
}

func (w *world) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = w.work, w.env, 5*time.Second
	return cmd
}

// An outcome is what a command printed, and how it ended.
type outcome struct {
	stdout, stderr string
	err            error
}

func (o outcome) String() string {
	return fmt.Sprintf("exit: %v\nstdout:\n%s\nstderr:\n%s", o.err, tail(o.stdout), tail(o.stderr))
}

func tail(text string) string { return text[max(len(text)-4000, 0):] }

func (w *world) outrigger(args ...string) outcome { return w.run(w.program, args...) }

func (w *world) run(program string, args ...string) outcome {
	ctx, cancel := context.WithTimeout(w.t.Context(), w.patience)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := w.command(ctx, program, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	return outcome{stdout.String(), stderr.String(), err}
}

// installed returns the one file in the cache that matches a pattern.
func installed(t *testing.T, pattern string) string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(cache, pattern))
	if err != nil || len(paths) != 1 {
		t.Fatalf("%s matches %q in %s: %v", pattern, paths, cache, err)
	}
	return paths[0]
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func encode(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// at follows object keys and array indexes into decoded JSON. What is missing is nil.
func at(v any, path ...any) any {
	for _, step := range path {
		if i, isIndex := step.(int); isIndex {
			items := list(v)
			if i >= len(items) {
				return nil
			}
			v = items[i]
		} else {
			fields, _ := v.(object)
			v = fields[step.(string)]
		}
	}
	return v
}

func list(v any) []any {
	items, _ := v.([]any)
	return items
}

func text(v any) string {
	s, _ := v.(string)
	return s
}

// wantAll checks that got holds each of parts.
func wantAll(t *testing.T, what, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%s lacks %q:\n%s", what, part, tail(got))
		}
	}
}

func lastRequest(t *testing.T, p *scripted.Provider) scripted.Request {
	t.Helper()
	requests := p.Requests()
	if len(requests) == 0 {
		t.Fatal("the provider was never asked")
	}
	return requests[len(requests)-1]
}
