package roster

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"outrigger/internal/base/archive"
	"outrigger/internal/base/download"
	"outrigger/internal/base/process"
	"outrigger/internal/base/store"
)

// pins has a line for each engine and system: its makers' npm package, its version and
// its SHA-512. They are the ones that the end-to-end tests run.
//
//go:embed pins.txt
var pins string

const (
	largestPackage = 1 << 30
	codebuffSDK    = "@codebuff/sdk"
	codebuffPin    = "0.10.7"
)

// A Pin is what would be installed for an engine.
type Pin struct {
	Engine  string `json:"engine"`
	Package string `json:"package"`
	Version string `json:"version"`
	Digest  []byte `json:"-"` // empty if npm installs it, for its dependencies
}

// Pin returns what Outrigger would install on this system, or says how else to get it.
func (e Engine) Pin() (Pin, error) {
	if e.Name == Codebuff {
		return Pin{Engine: e.Name, Package: codebuffSDK, Version: codebuffPin}, nil
	}
	for line := range strings.Lines(pins) {
		if f := strings.Fields(line); f[0] == e.Name && f[1] == runtime.GOOS+"/"+runtime.GOARCH {
			digest, err := base64.StdEncoding.DecodeString(f[4])
			return Pin{e.Name, f[2], f[3], digest}, err
		}
	}
	return Pin{}, fmt.Errorf("there is no pinned %s to install here: %s", e.Title, cmp.Or(e.Install, "it needs no installing"))
}

// Install puts a pinned engine in our home. A failure leaves an earlier one as it was.
func (r Roster) Install(ctx context.Context, pin Pin, client *http.Client, env []string) error {
	dir := r.Dir(pin.Engine)
	unlock, err := store.Lock(dir)
	if err != nil {
		return err
	}
	defer unlock()
	stage := dir + ".new"
	if err := errors.Join(os.RemoveAll(stage), os.MkdirAll(stage, 0o700)); err != nil {
		return err
	}
	if len(pin.Digest) == 0 {
		err = pin.byNPM(ctx, stage, env)
	} else {
		err = pin.fetch(ctx, stage, client, env)
	}
	if err == nil {
		if err = os.RemoveAll(dir); err == nil {
			err = os.Rename(stage, dir)
		}
	}
	return errors.Join(err, os.RemoveAll(stage))
}

func (pin Pin) byNPM(ctx context.Context, dir string, env []string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	said, err := process.Command(ctx, env, "npm", "install", "--prefix", dir, "--ignore-scripts", "--save-exact", "--no-audit", "--no-fund",
		"--loglevel=error", pin.Package+"@"+pin.Version).CombinedOutput()
	if err != nil {
		return fmt.Errorf("installing %s with npm: %w\n%.2000s", pin.Package, err, said)
	}
	return nil
}

func (pin Pin) fetch(ctx context.Context, dir string, client *http.Client, env []string) error {
	registry := cmp.Or(process.Getenv(env, "npm_config_registry"), process.Getenv(env, "NPM_CONFIG_REGISTRY"), "https://registry.npmjs.org")
	address := fmt.Sprintf("%s/%s/-/%s-%s.tgz", strings.TrimRight(registry, "/"), pin.Package, path.Base(pin.Package), pin.Version)
	packed := filepath.Join(dir, "archive")
	if err := (download.File{URL: address, Digest: pin.Digest, Most: largestPackage}).To(ctx, client, packed); err != nil {
		return err
	}
	if err := errors.Join(archive.Unpack(packed, dir, archive.Limits{Bytes: 2 * largestPackage, Entries: 50_000}), os.Remove(packed)); err != nil {
		return fmt.Errorf("unpacking %s: %w", pin.Package, err)
	}
	if program := installed(dir, pin.Engine); program != "" {
		return os.Chmod(program, 0o700)
	}
	return fmt.Errorf("%s holds no program named %s", pin.Package, pin.Engine)
}

// installed returns the program in an unpacked package, if there is one.
func installed(dir, name string) string {
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	for _, place := range []string{"package/", "package/bin/", "package/vendor/*/bin/"} {
		if found, _ := fs.Glob(os.DirFS(dir), place+name); len(found) > 0 { // a name has no pattern in it
			return filepath.Join(dir, found[0])
		}
	}
	return ""
}

func sdkManifest(dir string) string {
	return filepath.Join(dir, "node_modules", filepath.FromSlash(codebuffSDK), "package.json")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
