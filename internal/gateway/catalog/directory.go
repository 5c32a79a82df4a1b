package catalog

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"outrigger/internal/base/config"
	"outrigger/internal/gateway/provider"
)

const (
	maxRows      = 20000 // of one provider
	ollamaWindow = 4096  // what Ollama gives a model on most machines, unless told otherwise
)

// readDirectory returns what the provider itself lists.
func (c *Catalog) readDirectory(ctx context.Context, p *provider.Provider) ([]facts, error) {
	var answer jsontext.Value
	if err := c.providers.Directory(ctx, p, &answer); err != nil {
		return nil, err
	}
	list, owner, err := parseDirectory(answer)
	if err != nil {
		return nil, err
	}
	// A local server's list says nothing of the window that it really serves. It
	// is recognised under a custom name too, by the owner that it gives its models.
	server := localServer{c.providers, p}
	switch name := p.Preset.Name; {
	case name == "llamacpp" || owner == "llamacpp":
		server.llamaCpp(ctx, list)
	case name == "ollama" || p.Custom() && owner == "library":
		server.ollama(ctx, list)
	case name == "lmstudio" || p.Custom() && owner == "organization_owner":
		server.lmStudio(ctx, list)
	}
	return list, nil
}

// parseDirectory returns the rows, without repeats, and the first one's owner.
func parseDirectory(answer jsontext.Value) (list []facts, owner string, err error) {
	var object map[string]jsontext.Value
	lenient := json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if json.Unmarshal(answer, &object, lenient) == nil {
		for _, key := range []string{"result", "models", "data"} { // the last one present wins
			if object[key] != nil {
				answer = object[key]
			}
		}
	}
	var entries []jsontext.Value
	if json.Unmarshal(answer, &entries, lenient) != nil {
		return nil, "", errors.New("its answer holds no list of models (does base_url end as it should, often in /v1?)")
	}
	if len(entries) > maxRows {
		return nil, "", errors.New("it lists more than the limit of 20,000 models")
	}
	seen := map[string]bool{}
	for _, entry := range entries {
		r := decodeRow(entry)
		if f := r.facts(); config.ValidModelID(f.ID) && !seen[f.ID] {
			seen[f.ID] = true
			list, owner = append(list, f), cmp.Or(owner, r.text("owned_by"))
		}
	}
	return list, owner, nil
}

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

// ollama cuts a long prompt short without saying so. Its window is therefore that
// of the loaded model, or else the model's own setting, or else the usual default.
func (s localServer) ollama(ctx context.Context, list []facts) {
	loaded := map[string]int{}
	for _, m := range s.ask(ctx, "api/ps", nil).rows("models") {
		loaded[m.text("model", "name")] = m.count("context_length")
	}
	for i := range list {
		f := &list[i]
		show := s.ask(ctx, "api/show", map[string]string{"model": f.ID})
		if show == nil && s.provider.Custom() {
			return // not Ollama after all
		}
		has := func(capability string) Ability { return show.includes([]string{capability}, "capabilities") }
		f.Tools, f.Images, f.Reasoning = has("tools"), has("vision"), has("thinking")
		f.Unusable = has("completion") == No

		info, _ := show["model_info"].(map[string]any)
		architecture, _ := info["general.architecture"].(string)
		trained := row{"n": info[architecture+".context_length"]}.count("n")
		if show.text("remote_host") != "" { // relayed to Ollama's cloud
			f.Window, f.Priced = trained, true
			continue
		}
		window := cmp.Or(loaded[f.ID], parameter(show.text("parameters"), "num_ctx"))
		f.Assumed, window = window == 0, cmp.Or(window, ollamaWindow)
		f.Window = min(window, cmp.Or(trained, window))
	}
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
