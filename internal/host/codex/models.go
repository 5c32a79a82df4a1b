package codex

import (
	_ "embed"
	"fmt"

	"outrigger/internal/host"
	"outrigger/internal/host/cmdhook"
)

// instructions is the system prompt. Codex takes one from each entry of a
// catalogue, and its own are written for OpenAI's models and their tools.
//
//go:embed instructions.md
var instructions string

// modelSettings makes us Codex's provider, and returns the catalogue that they name.
func modelSettings(r host.Request) ([]setting, host.File, error) {
	data, err := host.Encode(catalogue(r.Models()))
	file, token := r.JSONFile("codex", data), cmdhook.TokenCommand(r)
	return []setting{
		{"model_provider", host.ProviderID},
		{"model_catalog_json", file.Path},
		{"model", r.Main.ID},
		{"review_model", r.Main.ID},
		{"web_search", "disabled"}, // it runs on OpenAI's servers
		{"agents.default_subagent_model", r.Subagent.ID},
		{"memories.extract_model", r.Small.ID},
		{"memories.consolidation_model", r.Main.ID},
		{"model_providers." + host.ProviderID, host.Object{
			"name":     "Outrigger", // under the name "OpenAI", Codex would leave compaction to the server
			"base_url": r.URL + "/v1", "wire_api": "responses", "stream_idle_timeout_ms": r.TimeoutMillis(),
			"http_headers": host.Object{host.RecallHeader: host.RecallLater},
			// This starts the server too. Codex runs it again after a 401.
			"auth": host.Object{"command": token[0], "args": token[1:], "timeout_ms": 60_000},
		}},
	}, file, err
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
