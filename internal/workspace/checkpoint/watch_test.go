package checkpoint

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"outrigger/internal/base/config"
	"outrigger/internal/base/hook"
)

func TestALookCostsNothing(t *testing.T) {
	r := newRig(t, "a", "1")
	w := Watcher{Home: r.home, Settings: func() (*config.Settings, error) { return nil, errors.New("the settings were read") }}
	for _, kind := range []hook.Kind{hook.BeforeTool, hook.AfterTool, hook.Stop} {
		e := hook.Event{Kind: kind, Folder: r.root, Call: hook.Call{ID: "1", Action: hook.Action{Verb: hook.Shell}}}
		if kind == hook.BeforeTool {
			e.Call.Impact = hook.OnlyLooks
		}
		_, err := w.Watch(t.Context(), &e)
		r.must(err)
	}
	r.want("../home", gone)
}

func TestAutomaticCheckpoints(t *testing.T) {
	r := newRig(t, "a", "0")
	a := &agent{r, hook.Event{Conversation: "one", Folder: r.root, Text: "Use\nthe key ghp_" + strings.Repeat("aB3x9", 7) + "Z now"}}
	a.fire(hook.Start, hook.Call{})
	r.must(r.store().Prepare(t.Context(), r.prepared[0]))
	a.prompt().edit("a", "1").edit("a", "2")
	for range 2 {
		a.fire(hook.BeforeTool, hook.Call{ID: "r", Impact: hook.Risky, Action: hook.Action{Verb: hook.Shell, Command: "git reset --hard"}})
	}
	var got []string
	for _, c := range r.list() {
		got = append(got, fmt.Sprint(c.Cause, ": ", c.Label))
	}
	if want := "risk: before git reset --hard; turn: Use the key *** now; start: as work began"; strings.Join(got, "; ") != want {
		t.Errorf("got %q", got)
	}

	r.settings.Features.Checkpoints = false
	if a.prompt().edit("a", "3"); len(r.list()) != 3 {
		t.Error("a checkpoint was made with the feature off")
	}
}

func TestWhatIsTooLargeIsRefusedAndToldOnce(t *testing.T) {
	for cause, spoil := range map[string]func(*rig) string{
		"too broad":              func(*rig) string { return os.Getenv("HOME") },
		"more than 2 files":      func(r *rig) string { r.settings.Checkpoints.ProjectFiles = 2; return r.root },
		"the most of it in data": func(r *rig) string { r.settings.Checkpoints.ProjectMiB = 1; return r.root },
	} {
		r := newRig(t, "a", "1", "data/x", strings.Repeat("x", 1<<20))
		e := hook.Event{Conversation: "one", Folder: spoil(r)}
		var warnings []string
		for _, e.Kind = range []hook.Kind{hook.Prompt, hook.BeforeTool, hook.AfterTool, hook.BeforeTool, hook.Prompt, hook.BeforeTool} {
			d, err := r.watch(e)
			if r.must(err); d.Warning != "" {
				warnings = append(warnings, d.Warning)
			}
		}
		if len(warnings) != 1 || !strings.Contains(warnings[0], cause) || len(r.list()) > 0 {
			t.Errorf("%s: warned %q", cause, warnings)
		}
	}
}

func TestAFailureIsToldAndObjectsToNothing(t *testing.T) {
	r := newRig(t, "a", "1")
	r.create("")
	r.must(os.WriteFile(r.store().fileOf(r.root), []byte(strings.Repeat("not a database", 100)), 0o600))
	d, err := r.watch(hook.Event{Kind: hook.BeforeTool, Folder: r.root})
	if d.Verdict != hook.NoObjection || err == nil || !strings.Contains(err.Error(), "will not cover") || !strings.Contains(err.Error(), "move it aside") {
		t.Errorf("got %+v, %v", d, err)
	}
}

func TestAHookDoesNotWaitForEverOnABusyProject(t *testing.T) {
	r := newRig(t)
	r.must(r.in("", func(ctx context.Context, _ *Project) error {
		ctx, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
		defer cancel()
		started := false
		w := Watcher{Home: r.home, Settings: func() (*config.Settings, error) { return r.settings, nil }, Prepare: func(string) error { started = true; return nil }}
		d, err := w.Watch(ctx, &hook.Event{Kind: hook.BeforeTool, Folder: r.root})
		if !started || d.Verdict != hook.NoObjection || !strings.Contains(d.Warning, "will not cover") {
			t.Errorf("got %+v", d)
		}
		time.Sleep(20 * time.Millisecond) // for the abandoned work to see that it is
		return err
	}))
}

func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.Read(data)
	return string(data)
}

func (r *rig) tidy(later time.Duration) int64 {
	r.t.Helper()
	r.must(r.in("", func(ctx context.Context, p *Project) error { return p.Tidy(ctx, time.Now().Add(later), true) }))
	info, err := os.Stat(r.store().fileOf(r.root))
	r.must(err)
	return info.Size()
}

func TestRetention(t *testing.T) {
	const size = 300 << 10
	same := noise(size)
	r := newRig(t, "same", same, "deep/twin", same, "f", "pinned")
	pinned := r.create("")
	r.must(r.in("", func(_ context.Context, p *Project) error { _, err := p.Pin(pinned.ID, true); return err }))
	a, contents := r.agent("one", ""), []string{}
	for i := range 8 {
		contents = append(contents, noise(size))
		a.prompt().edit("f", contents[i])
	}
	if got := r.tidy(0); got > 10*size {
		t.Errorf("nine different contents take %d bytes", got)
	}

	r.settings.Checkpoints.Keep = 4
	if got := r.tidy(0); len(r.list()) != 5 || got > 7*size {
		t.Errorf("%d checkpoints take %d bytes", len(r.list()), got)
	}
	r.settings.Checkpoints.StoreMiB = 1
	if got := r.tidy(0); got > 1<<20+size/2 {
		t.Errorf("%d checkpoints take %d bytes", len(r.list()), got)
	}
	r.undo()
	r.want("f", contents[6])

	if r.tidy(15 * 24 * time.Hour); len(r.list()) != 1 {
		t.Errorf("left %+v", r.list())
	}
	r.sh("rm -r deep same")
	r.restore(pinned.ID)
	r.want("f", "pinned", "same", same, "deep/twin", same)
}

func TestCollectedContentIsSavedAgainWhenItReturns(t *testing.T) {
	r := newRig(t, "d/f", "one")
	r.settings.Checkpoints.Keep = 1
	time.Sleep(50 * time.Millisecond) // so that the file's stamp is remembered
	r.create("")
	r.sh("mv d ../d")
	r.create("")
	r.tidy(0)
	r.sh("mv ../d d")
	c := r.create("")
	r.sh("rm -r d")
	r.restore(c.ID)
	r.want("d/f", "one")
}

func TestAProjectThatIsNeverOpenedAgainIsForgotten(t *testing.T) {
	r := newRig(t, "a", "1")
	r.agent("one", "").edit("a", "2")
	for later, want := range []int{2, 0} {
		r.must(r.store().Sweep(t.Context(), time.Now().Add(time.Duration(later)*15*24*time.Hour)))
		if files := r.sh("find ../home -name '*.db*' -size +0 -o -name turn"); strings.Count(files, "\n") != want {
			t.Errorf("want %d files, and have:\n%s", want, files)
		}
	}
}

func TestAWriteLooksOnlyAtItsOwnFolders(t *testing.T) {
	r := newRig(t, "src/deep/a", "1", "docs/b", "1", "old/c", "1")
	a := r.agent("one", "").edit("src/deep/a", "2")
	r.sh("echo mine >docs/b; mkdir fresh; echo mine >fresh/d; rm -r old")
	a.edit("src/deep/a", "3").edit("made/deep/e", "1")
	r.must(r.in("", func(_ context.Context, p *Project) error {
		var head id
		r.must(p.row(`SELECT head FROM project`).Scan(&head))
		e, err := p.lookup(head, "docs/b")
		if e.size != 1 {
			t.Errorf("a write looked into another folder, and found %+v", e)
		}
		return err
	}))
	a.shell("echo 4 >docs/f")
	r.undo()
	r.want("src/deep/a", "1", "made", gone, "docs/f", gone, "docs/b", "mine\n", "fresh/d", "mine\n", "old", gone)
}
