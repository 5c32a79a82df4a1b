// Package plugin shows what a dsh plugin would do, without running any of it, and installs it.
package plugin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"outrigger/internal/base/archive"
	"outrigger/internal/base/process"
	"outrigger/internal/base/store"
	"outrigger/internal/host"
	"outrigger/internal/host/dsh/conflict"
)

const (
	installPatience = 5 * time.Minute
	longestPatch    = 64 << 10 // a person must be able to read it
)

// A Preview is what installing a plugin would do.
type Preview struct {
	Name         string   `json:"name"`
	Version      string   `json:"version"`
	Profile      string   `json:"profile"`
	File         string   `json:"file"` // the name of its tarball, which changes with the content
	Command      []string `json:"command"`
	Patch        string   `json:"patch"`        // what it adds to the profile, or changes there: this runs at every boot
	Scripts      []string `json:"scripts"`      // that it wants run at install, and which are not
	Dependencies []string `json:"dependencies"` // which pnpm fetches, and the scan has not seen
	Obstacles    []string `json:"obstacles"`    // with any, it is not installed
	Warnings     []string `json:"warnings"`
}

type manifest struct {
	Name         string            `json:"name"`
	Version      string            `json:"version"`
	Scripts      map[string]string `json:"scripts"`
	Dependencies map[string]string `json:"dependencies"`
	Optional     map[string]string `json:"optionalDependencies"`
	DSH          struct {
		Bundle struct {
			Patch string `json:"patch"`
		} `json:"bundle"`
	} `json:"dsh"`
}

// Inspect reads the tarball of the package with that name, and scans it as the last bundle of
// a profile. Once installed, the tarball lies in keep, since pnpm goes on referring to it.
func Inspect(ctx context.Context, name, tarball, keep string, profile conflict.Profile) (p Preview, err error) {
	scratch, err := os.MkdirTemp("", "outrigger-plugin")
	if err != nil {
		return p, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	dir, m, patch, err := unpack(tarball, scratch)
	if err != nil {
		return p, fmt.Errorf("reading %s: %w", name, err)
	} else if m.Name != name {
		return p, fmt.Errorf("%s calls itself %q, and so could replace another plugin", name, m.Name)
	}
	p = Preview{Name: name, Version: m.Version, Profile: profile.Name, File: filepath.Base(tarball), Patch: patch}
	p.Command = []string{"dsh", "plugin", "--profile", profile.Name, "add", "--ignore-scripts", filepath.Join(keep, p.File)}
	for _, event := range []string{"preinstall", "install", "postinstall"} {
		if script := m.Scripts[event]; script != "" {
			p.Scripts = append(p.Scripts, event+": "+script)
		}
	}
	for _, needs := range []map[string]string{m.Dependencies, m.Optional} {
		for _, other := range slices.Sorted(maps.Keys(needs)) {
			p.Dependencies = append(p.Dependencies, other+"@"+needs[other])
		}
	}
	if strings.Contains(strings.ToLower(patch), "outrigger") {
		p.Warnings = append(p.Warnings, "Its patch names Outrigger, and could switch the guards off.")
	}
	profile.Candidate = conflict.Bundle{Name: name, Dir: dir}
	report, err := conflict.Scan(ctx, profile, false)
	for _, c := range report.Conflicts {
		switch involved := c.Earlier.Source == name || c.Later.Source == name; {
		case involved && c.Outcome == conflict.Possible:
			p.Warnings = append(p.Warnings, c.Notice())
		case involved:
			p.Obstacles = append(p.Obstacles, c.Notice())
		}
	}
	for _, skipped := range report.Skipped {
		p.Warnings = append(p.Warnings, "Not scanned: "+strings.ReplaceAll(skipped, dir, name))
	}
	return p, err
}

func unpack(tarball, scratch string) (dir string, m manifest, patch string, err error) {
	if err := archive.Unpack(tarball, scratch, archive.Limits{Bytes: 256 << 20, Entries: 20_000}); err != nil {
		return "", m, "", err
	}
	// pnpm merges the top folders, so a second could hold code that the scan does not see.
	top, err := os.ReadDir(scratch)
	if err != nil || len(top) != 1 {
		return "", m, "", errors.New("it is not packed as npm packs, in one folder")
	}
	if dir, err = filepath.EvalSymlinks(filepath.Join(scratch, top[0].Name())); err != nil {
		return "", m, "", err
	}
	data, err := os.ReadFile(filepath.Join(dir, "package.json"))
	if err != nil || host.Unmarshal([]byte(strings.TrimPrefix(string(data), "\uFEFF")), &m) != nil {
		return "", m, "", errors.New("its package.json is missing or damaged")
	} else if !filepath.IsLocal(m.DSH.Bundle.Patch) {
		return "", m, "", errors.New("it is not a bundle for dsh: its package.json names no patch of its own")
	}
	if data, err = os.ReadFile(filepath.Join(dir, m.DSH.Bundle.Patch)); err != nil || len(data) > longestPatch {
		return "", m, "", errors.New("its patch is missing, or longer than 64 KiB")
	}
	return dir, m, string(data), nil
}

// Install runs the command, on the tarball that was inspected.
func (p Preview) Install(ctx context.Context, tarball string, env []string) error {
	if len(p.Obstacles) > 0 {
		return fmt.Errorf("%s was not installed. %s Remove the other plugin first", p.Name, strings.Join(p.Obstacles, " "))
	}
	ctx, cancel := context.WithTimeout(ctx, installPatience)
	defer cancel()
	kept, cmd := p.Command[len(p.Command)-1], process.Command(ctx, env, p.Command[0], p.Command[1:]...)
	if cmd.Err != nil {
		return fmt.Errorf("%w: install dsh first", cmd.Err)
	}
	_, isNew := os.Stat(kept)
	data, err := os.ReadFile(tarball)
	if err == nil {
		err = store.WriteFile(kept, data)
	}
	if err != nil {
		return err
	}
	said := &process.Excerpt{Head: 500, Tail: 1500}
	cmd.Dir, cmd.Stdout, cmd.Stderr = filepath.Dir(kept), said, said
	if err = cmd.Run(); err == nil {
		return nil
	} else if isNew != nil {
		err = errors.Join(err, os.Remove(kept))
	}
	return fmt.Errorf("dsh could not install %s (%w): %s", p.Name, err, said)
}
