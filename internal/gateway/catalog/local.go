package catalog

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"outrigger/internal/gateway/provider"
)

// ollamaWindow is what Ollama gives a model on most machines, unless told otherwise.
const ollamaWindow = 4096

// A localServer asks for details outside the OpenAI API, which lies under /v1.
type localServer struct {
	registry *provider.Registry
	provider *provider.Provider
}

// ask gives an empty row on failure: older servers lack these endpoints, and the
// list is still good without them.
func (s localServer) ask(ctx context.Context, path string, body any) (answer row) {
	if s.registry.Query(ctx, s.provider, s.provider.Keys[0], "../"+path, body, &answer) != nil {
		return nil
	}
	return answer
}

// llamaCpp takes the window of one slot, not the larger one that the model was
// trained with.
func (s localServer) llamaCpp(ctx context.Context, list []facts) {
	props := s.ask(ctx, "props", nil)
	for i := range list {
		f := &list[i]
		f.Window = cmp.Or(props.count("default_generation_settings.n_ctx"), f.Window)
		f.Images = cmp.Or(props.flag("modalities.vision"), f.Images)
	}
}

// ollama cuts a long prompt short without saying so, so the window is that of the
// loaded model if there is one. What it has shown of each model is kept in shown,
// because it reads the model's file to answer.
func (s localServer) ollama(ctx context.Context, list []facts, shown map[string]facts) {
	loaded := map[string]int{}
	for _, m := range s.ask(ctx, "api/ps", nil).rows("models") {
		loaded[m.text("model", "name")] = m.count("context_length")
	}
	for i := range list {
		id := list[i].ID
		f, ok := shown[id]
		if !ok {
			show := s.ask(ctx, "api/show", map[string]string{"model": id})
			if show == nil && s.provider.Custom() {
				continue // it may not be Ollama after all
			}
			if f = show.ollama(id); show != nil {
				shown[id] = f
			}
		}
		if window := loaded[id]; window > 0 {
			f.Window, f.Assumed = window, false
		}
		list[i] = f
	}
}

// ollama reads the description of a model that is not loaded. Its window is its own
// setting, or else the usual default.
func (r row) ollama(id string) facts {
	has := func(capability string) Ability { return r.includes([]string{capability}, "capabilities") }
	f := facts{ID: id, Tools: has("tools"), Images: has("vision"), Reasoning: has("thinking"), Unusable: has("completion") == No}
	info, _ := r["model_info"].(map[string]any)
	architecture, _ := info["general.architecture"].(string)
	trained := row{"n": info[architecture+".context_length"]}.count("n")
	if r.text("remote_host") != "" { // relayed to Ollama's cloud
		f.Window, f.Priced = trained, true
		return f
	}
	own := parameter(r.text("parameters"), "num_ctx")
	window := cmp.Or(own, ollamaWindow)
	f.Window, f.Assumed = min(window, cmp.Or(trained, window)), own == 0
	return f
}

// parameter reads a number from lines of names and values.
func parameter(lines, name string) int {
	for line := range strings.Lines(lines) {
		if words := strings.Fields(line); len(words) == 2 && words[0] == name {
			n, _ := strconv.Atoi(words[1])
			return max(n, 0)
		}
	}
	return 0
}

// lmStudio knows the window of a loaded model. One that it would load on demand
// gets a window of the user's choosing, which it does not tell; but it refuses a
// longer prompt openly, so the model's limit is a safe assumption.
func (s localServer) lmStudio(ctx context.Context, list []facts) {
	models := map[string]row{}
	for _, m := range s.ask(ctx, "api/v1/models", nil).rows("models") {
		models[m.text("key")] = m
	}
	for i := range list {
		f := &list[i]
		m := models[f.ID]
		f.Window, f.Assumed = cmp.Or(m.count("max_context_length"), f.Window), true
		for _, instance := range m.rows("loaded_instances") {
			if n := instance.count("config.context_length"); n > 0 {
				f.Window, f.Assumed = n, false
			}
		}
		f.Images = m.flag("capabilities.vision")
		if m.is("capabilities.trained_for_tool_use") { // it offers tools to the others by prompt
			f.Tools = Yes
		}
		f.Unusable = f.Unusable || !m.chats()
	}
}
