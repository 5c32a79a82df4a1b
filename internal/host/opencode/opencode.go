// Package opencode attaches Outrigger to OpenCode, versions 1 and 2.
package opencode

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"outrigger/internal/host"
)

const configVariable = "OPENCODE_CONFIG_CONTENT"

// menuBytes bounds the menu, because Linux refuses a variable of 128 KiB.
const menuBytes = 96 << 10

// Host describes OpenCode.
func Host() host.Host {
	return host.Host{Command: "opencode", Title: "OpenCode", Install: "npm install -g @opencode/cli", Attach: attach}
}

func attach(r host.Request) (host.Launch, error) {
	config, err := configure(r)
	if err != nil {
		return host.Launch{}, err
	}
	args, err := arguments(r)
	if err != nil {
		return host.Launch{}, err
	}
	env := host.Direct(r.URL, r.Getenv)
	env[configVariable] = string(config)
	env[host.TokenVariable] = r.Token
	return host.Launch{Args: args, Env: env}, nil
}

func name(m host.Model) string { return host.ProviderID + "/" + m.ID }

// configure writes version 1's settings, which version 2 reads too.
func configure(r host.Request) ([]byte, error) {
	config, err := host.ParseSettings([]byte(r.Getenv(configVariable)))
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read, so correct or unset it: %w", configVariable, err)
	}
	if slices.ContainsFunc([]host.Model{r.Main, r.Small, r.Subagent}, expands) {
		return nil, errors.New("this model's name has braces that OpenCode would expand: put the model in a group, and name the group")
	}
	models, err := menu(r.Models())
	if err != nil {
		return nil, err
	}
	// With no such list, OpenCode could fall back to a provider that the user never chose.
	enabled, _ := config["enabled_providers"].([]any)
	if !slices.Contains(enabled, any(host.ProviderID)) {
		enabled = append(enabled, host.ProviderID)
	}
	host.Overlay(config, host.Object{
		"model": name(r.Main), "small_model": name(r.Small), "enabled_providers": enabled,
		"agent": host.Object{"general": host.Object{"model": name(r.Subagent)}, "explore": host.Object{"model": name(r.Subagent)}},
		"provider": host.Object{host.ProviderID: host.Object{
			"name": "Outrigger", "npm": "@ai-sdk/openai-compatible", "models": models,
			"options": host.Object{
				"baseURL": r.URL + "/v1", "apiKey": "{env:" + host.TokenVariable + "}",
				"timeout": false, "headerTimeout": r.TimeoutMillis(), "chunkTimeout": r.TimeoutMillis(),
			},
		}},
	})
	return host.Encode(config)
}

// expands reports whether OpenCode would put a variable or a file's content into
// a model's name. Providers choose those names, and would be sent the result.
func expands(m host.Model) bool {
	return strings.Contains(m.ID, "{env:") || strings.Contains(m.ID, "{file:")
}

func menu(models []host.Model) (host.Object, error) {
	entries, size := host.Object{}, 0
	for _, m := range slices.DeleteFunc(models, expands) {
		window, output := m.Limits()
		inputs := []string{"text"}
		if m.Images {
			inputs = append(inputs, "image")
		}
		entry := host.Object{
			"limit":      host.Object{"context": window, "output": output},
			"modalities": host.Object{"input": inputs, "output": []string{"text"}},
			"reasoning":  m.Reasoning,
		}
		text, err := host.Encode(host.Object{m.ID: entry})
		if err != nil {
			return nil, err
		}
		if size += len(text); size > menuBytes {
			break
		}
		entries[m.ID] = entry
	}
	return entries, nil
}

func arguments(r host.Request) ([]string, error) {
	version, err := r.Version()
	if err != nil {
		return nil, err
	}
	first := strings.HasPrefix(version, "1.") // version 2 prints "opencode v2.2.5"
	args := slices.Clone(r.Args)

	// A resumed session keeps its own model, whatever the settings say.
	if r.Chosen && !hasFlag(args, "--model", "-m") {
		switch {
		case len(args) > 0 && args[0] == "run":
			args = slices.Insert(args, 1, "--model", name(r.Main))
		case first && (len(args) == 0 || strings.HasPrefix(args[0], "-")):
			args = slices.Insert(args, 0, "--model", name(r.Main))
		}
	}
	// Version 2 would otherwise use its background service, which lacks our settings.
	if !first && !hasFlag(args, "--standalone", "--server") {
		args = slices.Insert(args, 0, "--standalone")
	}
	return args, nil
}

func hasFlag(args []string, names ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		flag, _, _ := strings.Cut(arg, "=")
		return slices.Contains(names, flag)
	})
}
