// Package codex attaches Outrigger to Codex.
package codex

import (
	_ "embed"
	"fmt"
	"strings"

	"outrigger/internal/host"
)

// instructions is the system prompt. Codex takes one from each entry of a
// catalogue, and its own are written for OpenAI's models and their tools.
//
//go:embed instructions.md
var instructions string

// Host describes Codex.
func Host() host.Host {
	return host.Host{Command: "codex", Title: "Codex", Install: "npm install -g @openai/codex", Attach: attach}
}

func attach(r host.Request) (host.Launch, error) {
	data, err := host.Encode(catalogue(r.Models()))
	if err != nil {
		return host.Launch{}, err
	}
	file := r.JSONFile("codex", data)

	// Under the name "OpenAI", Codex would leave compaction to the server.
	provider := fmt.Sprintf(`{name="Outrigger",base_url=%s,env_key=%s,wire_api="responses",requires_openai_auth=false,stream_idle_timeout_ms=%d}`,
		quote(r.URL+"/v1"), quote(host.TokenVariable), r.TimeoutMillis())
	var args []string
	for _, setting := range []string{
		"model_providers." + host.ProviderID + "=" + provider,
		"model_provider=" + quote(host.ProviderID),
		"model_catalog_json=" + quote(file.Path),
		"model=" + quote(r.Main.ID),
		"review_model=" + quote(r.Main.ID),
		"agents.default_subagent_model=" + quote(r.Subagent.ID),
		"memories.extract_model=" + quote(r.Small.ID),
		"memories.consolidation_model=" + quote(r.Main.ID),
		`web_search="disabled"`, // it runs on OpenAI's servers
	} {
		args = append(args, "-c", setting)
	}
	env := host.Direct(r.URL, r.Getenv)
	env[host.TokenVariable] = r.Token
	return host.Launch{Args: append(args, r.Args...), Env: env, Files: []host.File{file}}, nil
}

// catalogue replaces Codex's own list of models, and so fills its menu.
func catalogue(models []host.Model) host.Object {
	entries := make([]host.Object, len(models))
	for i, m := range models {
		window, _ := m.Limits()
		inputs, efforts := []string{"text"}, []host.Object{}
		if m.Images {
			inputs = append(inputs, "image")
		}
		if m.Reasoning {
			efforts = []host.Object{
				{"effort": "low", "description": "Thinks briefly"},
				{"effort": "medium", "description": "Thinks enough for most work"},
				{"effort": "high", "description": "Thinks at length"},
			}
		}
		entries[i] = host.Object{
			"slug": m.ID, "display_name": m.ID, "description": fmt.Sprintf("Through Outrigger, %dK tokens", window/1000),
			"priority": i, "visibility": "list", "supported_in_api": true,
			"context_window": window, "max_context_window": window,
			"input_modalities": inputs, "supported_reasoning_levels": efforts, "support_verbosity": false,
			"base_instructions": instructions, "auto_review_model_override": m.ID,
			"shell_type": "unified_exec", "apply_patch_tool_type": "freeform", "experimental_supported_tools": []string{},
			"truncation_policy": host.Object{"mode": "tokens", "limit": min(10_000, window/4)},
		}
	}
	return host.Object{"models": entries}
}

// quote writes text as a TOML string on one line.
func quote(text string) string {
	var b strings.Builder
	for _, r := range text {
		if r < ' ' || r == '"' || r == '\\' || r == '\x7f' {
			fmt.Fprintf(&b, `\u%04X`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return `"` + b.String() + `"`
}
