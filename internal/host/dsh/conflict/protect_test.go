package conflict

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"outrigger/internal/base/config"
	"outrigger/internal/base/store"
	"outrigger/internal/host"
)

func (w *world) launch(home string, args ...string) host.Launch {
	w.t.Helper()
	launch, err := Protect(host.Request{Home: home, Dir: home}, w.Home, host.Launch{Args: args})
	must(w.t, err)
	for _, file := range launch.Files {
		if !strings.HasPrefix(file.Path, home) {
			w.t.Fatalf("%s is outside Outrigger's home", file.Path)
		}
		must(w.t, store.WriteFile(file.Path, file.Data))
	}
	return launch
}

func contents(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func TestTheOverlayFollowsTheUsersAndEndsTheConflict(t *testing.T) {
	w := newWorld(t)
	w.bundle("a", applying(registering("x")))
	w.write("mine.js", applying(registering("x")))
	mine := w.write("mine.yml", "- insert: [{id: mine, name: ./mine.js}]")
	launch := w.launch(t.TempDir(), "--profile=test", "--patch", mine, "a task", "--patch", "the app's")
	overlay := launch.Files[len(launch.Files)-1].Path
	if diff := cmp.Diff([]string{"--profile=test", "--patch", mine, "--patch", overlay, "a task", "--patch", "the app's"}, launch.Args); diff != "" {
		t.Error(diff)
	}
	const notice = `The dsh plugin "./mine.js" (row "mine") is disabled: it also registers the tool "x", which belongs to "a". See ` + "`outrigger conflicts`."
	if diff := cmp.Diff([]string{notice}, launch.Notices); diff != "" {
		t.Error(diff)
	}
	w.Overlays = []string{mine, overlay}
	w.want(true, "")
}

func TestLeavesOtherLaunchesAlone(t *testing.T) {
	w, off := clashing(t), t.TempDir()
	must(t, os.WriteFile(config.Path(off), []byte("[features]\nconflict_protection = false"), 0o600))
	for home, args := range map[string][]string{
		off:         {"--profile", "test"},
		t.TempDir(): {"plugin", "--profile", "test", "add", "x"},
		t.TempDir(): {"--profile", "test", "--dump-default-config"},
		t.TempDir(): {"--profile"},
	} {
		if diff := cmp.Diff(host.Launch{Args: args}, w.launch(home, args...)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestAFailedScanOnlyWarns(t *testing.T) {
	w := clashing(t)
	w.write(userPatch, "- {")
	launch := w.launch(t.TempDir(), "--profile", "test")
	if len(launch.Args) != 2 || len(launch.Notices) != 1 || !strings.Contains(launch.Notices[0], "were not checked") {
		t.Errorf("got %+v", launch)
	}
}

func TestARepairKeepsItsDateUntilItLapses(t *testing.T) {
	w, home := clashing(t), t.TempDir()
	report, err := Scan(t.Context(), w.Profile, true)
	must(t, err)
	files, err := report.Record(home, w.Profile, time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC))
	must(t, err)
	must(t, store.WriteFile(files[0].Path, files[0].Data))

	w.launch(home, "--profile", "test")
	for _, want := range []string{`"version": 1`, `"since": "2020-01-02T03:04:05Z"`, `"module": "a"`, `"module": "b"`, `"name": "x"`} {
		if got := contents(t, w.recordPath(home)); !strings.Contains(got, want) {
			t.Errorf("the record lacks %s:\n%s", want, got)
		}
	}
	w.write("node_modules/b/index.js", applying(registering("renamed")))
	launch := w.launch(home, "--profile", "test")
	if got := contents(t, w.recordPath(home)); len(launch.Args) != 2 || launch.Notices != nil || !strings.Contains(got, `"repairs": []`) {
		t.Errorf("got %q, %q and the record %s", launch.Args, launch.Notices, got)
	}
}

func TestOnlyANewerRecordIsLeftAlone(t *testing.T) {
	for old, kept := range map[string]bool{`{"version": 2, "repairs": "later"}`: true, `{"version": 1, "rep`: false} {
		w, home := clashing(t), t.TempDir()
		must(t, store.WriteFile(w.recordPath(home), []byte(old)))
		launch := w.launch(home, "--profile", "test")
		warned := strings.Contains(strings.Join(launch.Notices, ""), "newer Outrigger")
		if (contents(t, w.recordPath(home)) == old) != kept || warned != kept || !slices.Contains(launch.Args, "--patch") {
			t.Errorf("%s: got %q and %q", old, launch.Args, launch.Notices)
		}
	}
}
