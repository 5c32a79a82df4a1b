// Package dsh attaches Outrigger to DeepSeek Harness, through the bundle in shells/dsh.
package dsh

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"outrigger/internal/base/hook"
	"outrigger/internal/host"
	"outrigger/internal/host/dsh/conflict"
)

// Host describes DeepSeek Harness.
func Host() host.Host {
	return host.Host{
		Command: "dsh", Title: "DeepSeek Harness", Install: "npm install -g @deepseek-ai/dsh", Tested: []string{"0.1.0-rc.8"},
		Attach: attach, Connect: connect, Hooks: host.ShellDialect(actionOf), Guarded: guarded,
		HasSkills: func(*hook.Event) bool { return true }, // the bundle is a provider of them
	}
}

// Group returns the picker group of a model: what dsh calls its provider. dsh
// saves it with each conversation, so it never changes.
func Group(model string) string {
	if provider, _, isRoute := strings.Cut(model, "/"); isRoute {
		return host.ProviderID + "-" + provider
	}
	return host.ProviderID
}

// Home returns the folder of dsh's settings and profiles.
func Home(getenv func(string) string, userHome string) string {
	home := cmp.Or(strings.TrimSpace(getenv("DSH_HOME")), "~/.dsh")
	if home == "~" || strings.HasPrefix(home, "~/") || strings.HasPrefix(home, `~\`) {
		return filepath.Join(userHome, home[1:])
	}
	return filepath.Clean(home)
}

func guarded(getenv func(string) string, userHome string) (paths []string) {
	for _, name := range []string{"profiles", patchName, "settings.yaml", ".env", ".agent-presets"} {
		paths = append(paths, filepath.Join(Home(getenv, userHome), name))
	}
	return paths
}

// attach mounts the bundle from our own folder, through an overlay.
func attach(r host.Request) (host.Launch, error) {
	files, err := bundle()
	if err != nil {
		return host.Launch{}, err
	}
	dir := filepath.Join(r.Dir, "dsh-"+host.Digest(files))
	launch := host.Launch{Files: host.Placed(dir, files)}
	config := configure(r)
	if !r.OwnLogin {
		config["start"] = selection(r.Main)
	}
	rows := []host.Object{
		{"id": rowID, "disabled": true}, // a connected copy gives way to this one
		{"insert": []host.Object{{"id": rowID + "-launch", "name": host.FileURL(filepath.Join(dir, "index.js")), "config": config}}},
	}
	if r.Run != "" { // the bundle takes its tasks over ACP, in place of these
		rows = append(rows, host.Object{"id": "headless-startup", "disabled": true}, host.Object{"id": "headless-runner", "disabled": true})
	}
	patch, err := host.Encode(rows)
	overlay := r.JSONFile("dsh", patch)
	launch.Files, launch.Args = append(launch.Files, overlay), arguments(r.Args, overlay.Path)
	if err != nil {
		return launch, err
	}
	return conflict.Protect(r, Home(r.Getenv, r.UserHome), launch)
}

// arguments adds the overlay where dsh reads it. With no profile named, it is the web's.
func arguments(args []string, overlay string) []string {
	patch := []string{"--patch", overlay}
	switch {
	case len(args) > 0 && slices.Contains([]string{"plugin", "-V", "--version", "-h", "--help"}, args[0]), host.Flag(args, "--dump-default-config") != "":
		return args // nothing boots
	case len(args) > 0 && args[0] == "web":
		return slices.Concat(args[:1], patch, args[1:])
	case host.Flag(args, "--profile") != "":
		return slices.Concat(patch, args)
	default:
		return slices.Concat([]string{"web"}, patch, args)
	}
}
