package opencode

import (
	"errors"
	"slices"
	"strings"

	"outrigger/internal/host"
)

// menuBytes bounds the menu, because Linux refuses a variable of 128 KiB.
const menuBytes = 96 << 10

func name(m host.Model) string { return host.ProviderID + "/" + m.ID }

// provider describes us in version 1's settings, which version 2 reads too.
func provider(r host.Request, key string) (host.Object, error) {
	if slices.ContainsFunc([]host.Model{r.Main, r.Small, r.Subagent}, expands) {
		return nil, errors.New("this model's name has braces that OpenCode would expand: put the model in a group, and name the group")
	}
	models, err := menu(r.Models())
	return host.Object{
		"name": "Outrigger", "npm": "@ai-sdk/openai-compatible", "models": models,
		"options": host.Object{
			"baseURL": r.URL + "/v1", "apiKey": key, "headers": host.Object{host.RecallHeader: host.RecallLater},
			"timeout": false, "headerTimeout": r.TimeoutMillis(), "chunkTimeout": r.TimeoutMillis(),
		},
	}, err
}

// modelSettings returns the settings that choose our models, each with its path.
func modelSettings(r host.Request, provider host.Object) []host.Edit {
	return []host.Edit{
		{Path: []string{"model"}, Value: name(r.Main)},
		{Path: []string{"small_model"}, Value: name(r.Small)},
		{Path: []string{"agent", "general", "model"}, Value: name(r.Subagent)},
		{Path: []string{"agent", "explore", "model"}, Value: name(r.Subagent)},
		{Path: []string{"provider", host.ProviderID}, Value: provider},
	}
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
