package host

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"outrigger/internal/base/store"
)

// fileLife is how long a launch's files outlast the last launch that used them.
const fileLife = 30 * 24 * time.Hour

// LaunchDir is where the files of launches are written.
func LaunchDir(home string) string { return filepath.Join(home, "launch") }

// RunDir holds the files of one run's launch, for as long as its engine lives.
func RunDir(home, run string) string {
	return filepath.Join(LaunchDir(home), "run-"+filepath.Base(run))
}

// Proof is the file that appears once our hooks are running in a run's engine.
func Proof(home, run string) string { return filepath.Join(RunDir(home, run), "hooked") }

// Placed returns a bundle's files as they would lie in a folder.
func Placed(dir string, bundle map[string][]byte) (files []File) {
	for _, name := range slices.Sorted(maps.Keys(bundle)) {
		files = append(files, File{Path: filepath.Join(dir, name), Data: bundle[name]})
	}
	return files
}

// Digest names a bundle after its content, so that launches never overwrite each other's.
// Node and pnpm also cache by name.
func Digest(bundle map[string][]byte) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", bundle))) // a map is printed in order
}

// FileURL returns the URL of an absolute path.
func FileURL(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// Write saves a launch's files. It also clears out old ones, since nothing of ours runs
// when a host exits.
func Write(home string, files []File) error {
	dir := LaunchDir(home)
	entries, _ := os.ReadDir(dir) // tidying is no reason to fail a launch
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > fileLife {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
	for _, file := range files {
		if err := store.WriteFile(file.Path, file.Data); err != nil {
			return err
		}
	}
	return nil
}

// Environ returns the host's environment, given the user's.
func (l Launch) Environ(user []string) []string {
	env := append([]string{}, user...)
	for name, value := range l.Env {
		env = append(env, name+"="+value)
	}
	return env
}
