package conflict

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const (
	launcher  = "@deepseek-ai/dsh"
	webServer = "@deepseek-ai/dsh-host-webserver"
	ownBundle = "outrigger-dsh" // its registrations yield
	userPatch = "cordis.patch.yml"
)

// A Profile is what one run of dsh would load.
type Profile struct {
	Home     string // dsh's
	Name     string
	Overlays []string // the files given with --patch
	Program  string   // the path of dsh, beside which its own bundles lie; may be empty

	Candidate Bundle // one that is taken to be installed, though it is not
}

// A Bundle is a package, unpacked in a folder.
type Bundle struct{ Name, Dir string }

// find is [findPackage], but for the candidate.
func (p Profile) find(name string, anchors ...string) string {
	if name == p.Candidate.Name {
		return p.Candidate.Dir
	}
	return findPackage(name, anchors...)
}

// Named returns a profile of the dsh that is on the PATH.
func Named(home, name string) Profile {
	program, _ := exec.LookPath("dsh") // once it has booted, dsh links its bundles into its home
	return Profile{Home: home, Name: name, Program: program}
}

// Names lists the profiles in dsh's home.
func Names(home string) (names []string) {
	folders, _ := os.ReadDir(filepath.Join(home, "profiles")) // dsh may never have run
	for _, folder := range folders {
		if isFile(filepath.Join(home, "profiles", folder.Name(), manifestName)) {
			names = append(names, folder.Name())
		}
	}
	return names
}

// Booted returns the profile that dsh boots when given args, and how many of them
// are its launcher's: the rest belong to the app. Name is empty if none boots.
func Booted(home string, args []string) (p Profile, own int) {
	p = Named(home, "")
	if len(args) > 0 && args[0] == "web" {
		p.Name, own = "web", 1
	}
	for ; own < len(args); own++ {
		flag, value, joined := strings.Cut(args[own], "=")
		if (flag == "--profile" || flag == "--patch") && !joined && own+1 < len(args) {
			own++
			value = args[own]
		}
		switch flag {
		case "--profile":
			p.Name = value
		case "--patch":
			p.Overlays = append(p.Overlays, value)
		case "--dump-config":
		case "--dump-default-config":
			return Profile{}, 0
		default:
			return p, own
		}
	}
	return p, own
}

func (p Profile) dir() string { return filepath.Join(p.Home, "profiles", p.Name) }

// installation returns the folder of dsh's own package, or "".
func (p Profile) installation() string {
	program, err := filepath.EvalSymlinks(p.Program)
	if p.Program == "" || err != nil {
		return ""
	}
	return findPackage(launcher, filepath.Dir(program))
}

// bundles returns the profile's bundles in order. dsh makes its own two profiles
// when they are first booted.
func (p Profile) bundles() ([]string, error) {
	if !filepath.IsLocal(p.Name) || strings.ContainsAny(p.Name, `/\`) {
		return nil, fmt.Errorf("%q cannot name a profile: give the name of a folder in %s", p.Name, filepath.Join(p.Home, "profiles"))
	}
	m, err := readManifest(p.dir())
	if !errors.Is(err, fs.ErrNotExist) {
		return m.DSH.Profile.Bundles, err
	}
	app, stock := map[string]string{"web": "-web-app", "headless": "-headless"}[p.Name]
	if !stock {
		return nil, fmt.Errorf("dsh has no profile %q: give the name of a folder in %s", p.Name, filepath.Join(p.Home, "profiles"))
	}
	return []string{launcher + "-base", launcher + app}, nil
}

// Has reports whether the profile loads a bundle.
func (p Profile) Has(bundle string) bool {
	bundles, _ := p.bundles() // one that cannot be read loads nothing
	return slices.Contains(bundles, bundle)
}

// stock reports whether every plugin is from dsh's own bundles, which spares a boot the scan.
func (p Profile) stock() bool {
	entries, clashes, err := p.entries()
	return err == nil && len(clashes) == 0 && !slices.ContainsFunc(entries, func(e entry) bool { return !strings.HasPrefix(e.Source, launcher+"-") })
}

// entries returns the rows that would be loaded, in order, and the ids that rows share.
// Any layer might disable a row, so one that cannot be read is an error.
func (p Profile) entries() ([]entry, []Conflict, error) {
	bundles, err := p.bundles()
	if err != nil {
		return nil, nil, err
	}
	if p.Candidate.Name != "" && !slices.Contains(bundles, p.Candidate.Name) {
		bundles = append(bundles, p.Candidate.Name)
	}
	var t tree
	for _, name := range bundles {
		dir := p.find(name, p.installation(), p.dir())
		if dir == "" {
			return nil, nil, fmt.Errorf("the bundle %q was not found: run `dsh plugin --profile %s install`, and boot dsh once", name, p.Name)
		}
		m, err := readManifest(dir)
		if err == nil && m.DSH.Bundle.Patch == "" {
			err = fmt.Errorf("%q is not a bundle: take it out of %s", name, filepath.Join(p.dir(), manifestName))
		}
		if err == nil {
			err = t.applyFile(filepath.Join(dir, m.DSH.Bundle.Patch), name)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	for _, path := range []string{filepath.Join(p.dir(), userPatch), filepath.Join(p.Home, userPatch)} {
		if err := t.applyFile(path, path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, nil, err
		}
	}
	for _, path := range p.Overlays {
		if err := t.applyFile(path, path); err != nil {
			return nil, nil, err
		}
	}
	return t.entries(t.roots, true), sharedIDs(t.roots), nil
}
