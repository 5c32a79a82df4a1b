package dsh

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"outrigger/internal/host"
	"outrigger/shells"
)

// PackageName is the bundle's name in a profile.
const PackageName = "outrigger-dsh"

const (
	rowID     = "outrigger"
	patchName = "cordis.patch.yml" // we write JSON, which is YAML too
)

func bundle() (map[string][]byte, error) { return shells.Bundle("dsh") }

// configure returns the bundle's settings. They hold no token: it asks for that.
func configure(r host.Request) host.Object {
	config := r.Program()
	if config["models"] = !r.OwnLogin; !r.OwnLogin {
		config["small"] = r.Small.ID
		if r.Subagent.ID != r.Main.ID {
			config["subagent"] = selection(r.Subagent)
		}
	}
	return config
}

func selection(m host.Model) host.Object { return host.Object{"provider": Group(m.ID), "model": m.ID} }

func fileURL(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// digest names a set of files after its content. Node and pnpm both cache by name.
func digest(files map[string][]byte) string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(sum, "%q %d\n%s", name, len(files[name]), files[name])
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:8])
}
