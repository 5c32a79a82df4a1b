//go:build unix

package roster

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"outrigger/internal/base/download"
)

func (r *rig) status(name string, retry bool, env ...string) Status {
	list, err := r.List(r.t.Context(), Survey{Env: slices.Concat(r.env, env), Retry: retry})
	must(r.t, err)
	return list[slices.IndexFunc(list, func(s Status) bool { return s.Name == name })]
}

func TestAdmissionNeedsAVersionAndAHandshake(t *testing.T) {
	t.Parallel()
	r := newRig(t, "codex", "VERSION=0.177.4")
	for _, step := range []struct {
		retry        bool
		env, problem string
	}{
		{false, "VERSION=", "gave no version"},
		{false, "", "gave no version"}, // remembered
		{true, "VERSION=0.99.0", "0.99.0 is older than 0.177.0"},
		{true, "STAND_IN=crash", "exit status 3"},
		{true, "", ""},
		{true, "STAND_IN=crash", ""}, // remembered
	} {
		if s := r.status("codex", step.retry, step.env); s.Ready != (step.problem == "") || !strings.Contains(s.Problem, step.problem) || !s.Installed || s.SignedIn {
			t.Errorf("with %+v: %+v", step, s)
		}
	}
	r.Settings.Commands["codex"] = append(r.Settings.Commands["codex"], "another")
	if s := r.status("codex", false, "STAND_IN=crash"); s.Ready {
		t.Error("another command was admitted on the record of the first")
	}
	if s := r.status("kilo", false); s.Installed || s.Ready || !strings.Contains(s.Problem, "npm install -g @kilocode/cli") {
		t.Errorf("a missing engine: %+v", s)
	}
	if s := newRig(t, "mine").status("mine", false); s != (Status{Name: "mine", Title: "mine", Version: "7.0", Installed: true, Ready: true, OwnLogin: true}) {
		t.Errorf("a configured engine: %+v", s)
	}
}

func TestPinsAreThoseOfTheEndToEndTests(t *testing.T) {
	lock, err := os.ReadFile("../../../../e2e/clients/package-lock.json")
	must(t, err)
	for line := range strings.Lines(pins) {
		if f := strings.Fields(line); len(f) != 5 || !bytes.Contains(lock, []byte(`"sha512-`+f[4]+`"`)) || !bytes.Contains(lock, []byte(`"`+f[3]+`"`)) {
			t.Errorf("not in the lock file: %s", line)
		}
	}
}

func TestInstall(t *testing.T) {
	var archive bytes.Buffer
	pack := func(name string) []byte {
		archive.Reset()
		zipped := gzip.NewWriter(&archive)
		files := tar.NewWriter(zipped)
		must(t, errors.Join(files.WriteHeader(&tar.Header{Name: name, Mode: 0o644}), files.Close(), zipped.Close()))
		sum := sha512.Sum512(archive.Bytes())
		return sum[:]
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/@maker/tool/-/tool-1.0.0.tgz", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive.Bytes()) })
	registry := httptest.NewServer(mux)
	defer registry.Close()
	r := Roster{Home: filepath.Join(t.TempDir(), "a [home]")}
	install := func(digest []byte) error {
		return r.Install(t.Context(), Pin{"codex", "@maker/tool", "1.0.0", digest}, registry.Client(), []string{"npm_config_registry=" + registry.URL + "/"})
	}
	const place = "package/vendor/system/bin/codex"
	good := pack(place)
	must(t, install(good))
	wantError(t, install(pack("../outside")), "lies outside it")
	wantError(t, install(pack("package/README")), "holds no program")
	wantError(t, install(good), download.ErrDigest.Error())

	e, _ := r.Find(" Codex")
	program, err := r.Program(e, nil, "")
	left, _ := os.ReadDir(filepath.Join(r.Home, "engines"))
	if err != nil || program.Command[0] != filepath.Join(r.Dir("codex"), place) || len(left) != 2 { // and its lock
		t.Errorf("after the failures it is %v (%v), among %v", program.Command, err, left)
	}
}
