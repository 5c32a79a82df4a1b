// Package opencode attaches Outrigger to OpenCode, versions 1 and 2.
package opencode

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"outrigger/internal/base/hook"
	"outrigger/internal/host"
	"outrigger/internal/host/action"
)

const configVariable = "OPENCODE_CONFIG_CONTENT"

// Host describes OpenCode.
func Host() host.Host {
	return host.Host{
		Command: "opencode", Title: "OpenCode", Install: "npm install -g @opencode/cli", Tested: []string{"1.19.5", "2.2.5"},
		Attach: attach, Connect: connect, Hooks: host.ShellDialect(tools().Of), Guarded: guarded, PlanFiles: "**/{.opencode,opencode}/{plan,plans}/*.md",
		ConversationMeta: "ai.opencode/sessionID", // for one who adds `outrigger mcp` to version 2 by hand
		OwnErrors:        "<diagnostics",
		ModelPrefix:      host.ProviderID + "/",
	}
}

// tools has the names of both versions.
func tools() action.Tools {
	paths := []string{"filePath", "path"}
	shell := action.Tool{Verb: hook.Shell, Command: "command", Dir: "workdir"}
	read, write := action.Tool{Verb: hook.Read, Paths: paths}, action.Tool{Verb: hook.Write, Paths: paths}
	patch := action.Tool{Verb: hook.Write, Patch: "patchText"}
	delegate := action.Tool{Verb: hook.Other, Model: "model", ModelPrefix: host.ProviderID + "/"}
	return action.Tools{
		"bash": shell, "shell": shell, "read": read, "list": read, "lsp": read,
		"grep":     {Verb: hook.Read, Paths: paths, Filter: "include", Pattern: "pattern"},
		"glob":     {Verb: hook.Read, Paths: []string{"path", "pattern"}, NamesOnly: true},
		"subagent": delegate, "task": delegate,
		"write": write, "edit": write, "multiedit": write, "apply_patch": patch, "patch": patch,
	}.WithOthers("question todowrite todoread webfetch websearch codesearch skill plan_enter plan_exit invalid")
}

func configDir(getenv func(string) string, userHome string) string {
	return filepath.Join(cmp.Or(getenv("XDG_CONFIG_HOME"), filepath.Join(userHome, ".config")), "opencode")
}

// guarded includes the folders of plugins, which run in the same process as ours.
func guarded(getenv func(string) string, userHome string) []string {
	paths := []string{"opencode.json", "opencode.jsonc", getenv("OPENCODE_CONFIG")}
	for _, dir := range []string{".opencode", configDir(getenv, userHome), getenv("OPENCODE_CONFIG_DIR")} {
		if dir != "" {
			paths = append(paths, filepath.Join(dir, "plugin"), filepath.Join(dir, "plugins"), filepath.Join(dir, "config.json"))
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}

func attach(r host.Request) (host.Launch, error) {
	config, err := host.ParseSettings([]byte(r.Getenv(configVariable)))
	if err != nil {
		return host.Launch{}, fmt.Errorf("%s cannot be read, so correct or unset it: %w", configVariable, err)
	}
	args, err := arguments(r)
	if err != nil {
		return host.Launch{}, err
	}
	plugin, err := launchPlugin(r)
	if err != nil {
		return host.Launch{}, err
	}
	addItem(config, "plugin", plugin.url())
	env := map[string]string{"OPENCODE_PURE": "0"} // the same as --pure
	if !r.OwnLogin {
		if err := addModels(config, r); err != nil {
			return host.Launch{}, err
		}
		maps.Copy(env, host.Direct(r.URL, r.Getenv))
		env[host.TokenVariable] = r.Token
	}
	text, err := host.Encode(config)
	env[configVariable] = string(text)
	return host.Launch{Args: args, Env: env, Files: plugin.Files}, err
}

func addItem(config host.Object, key, item string) {
	if items, _ := config[key].([]any); !slices.Contains(items, any(item)) {
		config[key] = append(items, item)
	}
}

func addModels(config host.Object, r host.Request) error {
	ours, err := provider(r, "{env:"+host.TokenVariable+"}")
	if err != nil {
		return err
	}
	for _, setting := range modelSettings(r, ours) {
		value := setting.Value
		for _, key := range slices.Backward(setting.Path[1:]) {
			value = host.Object{key: value}
		}
		host.Overlay(config, host.Object{setting.Path[0]: value})
	}
	// With no such list, OpenCode could fall back to a provider that the user never chose.
	addItem(config, "enabled_providers", host.ProviderID)
	return nil
}

func arguments(r host.Request) ([]string, error) {
	// These load no plugins, or use a server that has not loaded ours.
	if flag := host.Flag(r.Args, "--pure", "--server", "--attach"); flag != "" {
		return nil, host.Unguarded("opencode", flag)
	} else if len(r.Args) > 0 && r.Args[0] == "attach" {
		return nil, host.Unguarded("opencode", "attach")
	}
	version, err := r.Version()
	if err != nil {
		return nil, err
	}
	first := strings.HasPrefix(version, "1.") // version 2 prints "opencode v2.2.5"
	args := slices.Clone(r.Args)

	// A resumed session keeps its own model, whatever the settings say.
	if r.Chosen && host.Flag(args, "--model", "-m") == "" {
		switch {
		case len(args) > 0 && args[0] == "run":
			args = slices.Insert(args, 1, "--model", name(r.Main))
		case first && (len(args) == 0 || strings.HasPrefix(args[0], "-")):
			args = slices.Insert(args, 0, "--model", name(r.Main))
		}
	}
	// Version 2 would otherwise use its background service, which lacks our settings.
	// For ACP it always runs one of its own.
	if !first && host.Flag(args, "--standalone") == "" && (len(args) == 0 || args[0] != "acp") {
		args = slices.Insert(args, 0, "--standalone")
	}
	return args, nil
}
