package opencode

import (
	"path/filepath"

	"outrigger/internal/base/config"
	"outrigger/internal/host"
	"outrigger/shells"
)

// launchMark begins the name of a launch's copy of the plugin. A connection's copy
// yields to it: a second run of each hook would find an approval used up.
const launchMark = "opencode-outrigger-launch-"

// A Plugin is a copy of our plugin, to be written out.
type Plugin struct {
	Dir   string
	Files []host.File

	provider host.Object
}

// url escapes the braces that OpenCode would expand.
func (p Plugin) url() string { return host.FileURL(p.Dir) }

func launchPlugin(r host.Request) (Plugin, error) {
	bundle, err := pack(r, host.Object{})
	return placed(filepath.Join(r.Dir, launchMark+host.Digest(bundle)), bundle), err
}

// LastingPlugin returns the copy for a connection, which finds the server and its
// token by itself.
func LastingPlugin(r host.Request) (Plugin, error) {
	attachment := host.Object{"yieldsTo": launchMark}
	var ours host.Object
	if !r.OwnLogin {
		var err error
		if ours, err = provider(r, "supplied-by-the-outrigger-plugin"); err != nil {
			return Plugin{}, err
		}
		attachment["provider"] = ours
	}
	bundle, err := pack(r, attachment)
	plugin := placed(filepath.Join(r.Dir, "opencode-outrigger"), bundle)
	plugin.provider = ours
	return plugin, err
}

// Package returns the plugin as it is published: for any home, with a program of its own, and
// with the two models that every server has.
func Package() (map[string][]byte, error) {
	auto := host.Model{ID: "auto"}
	lineup := host.Lineup{Main: auto, Subagent: auto, Small: host.Model{ID: "auto-fast"}, Wait: config.Default().Timeouts.Wait.Duration}
	plugin, err := LastingPlugin(host.Request{URL: "http://" + config.Default().Listen, Lineup: lineup})
	files := map[string][]byte{}
	for _, file := range plugin.Files {
		files[filepath.Base(file.Path)] = file.Data
	}
	return files, err
}

func pack(r host.Request, attachment host.Object) (map[string][]byte, error) {
	bundle, err := shells.Bundle("opencode")
	if err != nil {
		return nil, err
	}
	program := r.Program()
	attachment["program"], program["serve"] = program, !r.OwnLogin && r.Run == ""
	bundle["attachment.json"], err = host.Encode(attachment)
	return bundle, err
}

func placed(dir string, bundle map[string][]byte) Plugin {
	return Plugin{Dir: dir, Files: host.Placed(dir, bundle)}
}
