package dsh

import (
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
