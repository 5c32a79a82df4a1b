package opencode

import (
	"os"
	"path/filepath"

	"outrigger/internal/host"
)

func connect(r host.Request) (host.Connection, error) {
	plugin, err := LastingPlugin(r)
	if err != nil {
		return host.Connection{}, err
	}
	c := host.Connection{Files: plugin.Files, Edits: []host.Edit{{Path: []string{"plugin"}, Value: plugin.url(), Item: true}}}
	if !r.OwnLogin {
		c.Edits = append(c.Edits, modelSettings(r, plugin.provider)...)
		c.Notes = []string{`If your settings have an enabled_providers list, add "` + host.ProviderID + `" to it.`}
	}
	file := filepath.Join(configDir(r.Getenv, r.UserHome), "opencode.json")
	if _, err := os.Stat(file + "c"); err == nil { // it is read last, and so wins
		file += "c"
	}
	for i := range c.Edits {
		c.Edits[i].File = file
	}
	return c, nil
}
