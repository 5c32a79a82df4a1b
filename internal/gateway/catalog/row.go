package catalog

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A row is one entry of a directory, in any provider's shape. The shapes overlap
// too much to tell apart, and a custom provider may have any of them, so every
// known field is looked for. A field of an unexpected type is simply unknown.
type row map[string]any

// at follows a dotted path.
func (r row) at(path string) any {
	var value any = map[string]any(r)
	for key := range strings.SplitSeq(path, ".") {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	return value
}

// first returns the first of the paths that convert accepts.
func first[T any](r row, convert func(any) (T, bool), paths ...string) (found T, ok bool) {
	for _, path := range paths {
		if value, ok := convert(r.at(path)); ok {
			return value, true
		}
	}
	return found, false
}

func (r row) text(paths ...string) string {
	s, _ := first(r, func(v any) (string, bool) { s, _ := v.(string); return s, s != "" }, paths...)
	return s
}

// asNumber also reads numbers written as strings.
func asNumber(v any) (float64, bool) {
	if s, ok := v.(string); ok {
		n, err := strconv.ParseFloat(strings.TrimSpace(s), 64)
		return n, err == nil && n > -1e15 && n < 1e15
	}
	n, ok := v.(float64)
	return n, ok && n > -1e15 && n < 1e15
}

// count returns a positive number of tokens, or zero.
func (r row) count(paths ...string) int {
	n, _ := first(r, func(v any) (int, bool) { n, ok := asNumber(v); return int(n), ok && n >= 1 && n < 1e9 }, paths...)
	return n
}

// flag also reads "true" and "false".
func (r row) flag(paths ...string) Ability {
	a, _ := first(r, func(v any) (Ability, bool) {
		switch v {
		case true, "true":
			return Yes, true
		case false, "false":
			return No, true
		}
		return Unknown, false
	}, paths...)
	return a
}

func (r row) is(paths ...string) bool { return r.flag(paths...) == Yes }

// includes looks in the first of the paths that holds a list for one of the words.
func (r row) includes(words []string, paths ...string) Ability {
	list, ok := first(r, func(v any) ([]any, bool) { list, _ := v.([]any); return list, len(list) > 0 }, paths...)
	if !ok {
		return Unknown
	}
	return ability(new(slices.ContainsFunc(list, func(v any) bool { s, _ := v.(string); return slices.Contains(words, s) })))
}

// rows returns the objects in the list at path.
func (r row) rows(path string) (found []row) {
	list, _ := r.at(path).([]any)
	for _, v := range list {
		if object, ok := v.(map[string]any); ok {
			found = append(found, object)
		}
	}
	return found
}

func decodeRow(data jsontext.Value) (r row) {
	if data.Kind() == '"' { // a list of bare ids
		data = slices.Concat([]byte(`{"id":`), data, []byte("}"))
	}
	_ = json.Unmarshal(data, &r, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) // else it has no id
	return r
}

// facts reads the row. An id left empty means that it is no model.
func (r row) facts() facts {
	f := facts{
		ID:   r.text("id", "name"),
		Name: r.text("display_name", "displayName", "name"),
		Window: r.count("context_length", "context_window", "max_context_length", "max_input_tokens", "inputTokenLimit",
			"max_model_len", "top_provider.context_length", "meta.n_ctx"),
		MaxOutput: r.count("top_provider.max_completion_tokens", "max_completion_tokens", "max_output_tokens",
			"max_output_length", "outputTokenLimit"),
		Tools: cmp.Or(r.flag("capabilities.function_calling", "supports_tools"),
			r.includes([]string{"tools"}, "supported_parameters", "supported_features")),
		Images: cmp.Or(r.flag("capabilities.vision", "capabilities.image_input.supported", "supports_image_in"),
			r.includes([]string{"image"}, "architecture.input_modalities", "input_modalities")),
		Reasoning: cmp.Or(r.flag("capabilities.reasoning", "capabilities.thinking.supported", "thinking", "supports_reasoning"),
			r.includes([]string{"reasoning", "reasoning_effort"}, "supported_parameters", "supported_features")),
		Unusable: r.locked() || !r.chats(),
	}
	if !r.locked() {
		f.Makes = r.makes(f.ID)
	}
	price, free := r.price()
	f.Price, f.Free, f.Priced = price, free == Yes, free == No
	f.Trains = r.is("mayTrainOnYourPrompts", "requires_training_optin")
	switch {
	case r["max_input_tokens"] != nil: // Anthropic; elsewhere max_tokens may be the window
		f.MaxOutput = cmp.Or(f.MaxOutput, r.count("max_tokens"))
	case r["supportedGenerationMethods"] != nil: // Gemini
		f.ID = strings.TrimPrefix(f.ID, "models/")
	case r["task"] != nil && r["properties"] != nil:
		f = r.cloudflare()
	case r["providers"] != nil:
		f = r.huggingFace(f)
	}
	if f.Name == f.ID || len(f.Name) > 200 {
		f.Name = ""
	}
	return f
}

// locked reports whether the account cannot call the model.
func (r row) locked() bool {
	premium := r.is("requires_training_optin") || r.is("requires_data_sale_optin")
	return r.is("locked") || r.flag("active") == No || premium && r.flag("premium_unlocked") == No
}

// chats reports whether the row leaves open that the model holds a conversation.
func (r row) chats() bool {
	kinds := []string{"embedding", "embeddings", "image", "video", "audio", "rerank", "moderation", "transcribe"}
	return !slices.Contains(kinds, r.text("type")) && !slices.Contains([]Ability{
		r.includes([]string{"text"}, "architecture.output_modalities", "output_modalities"),
		r.includes([]string{"chat/completions", "/chat/completions", "/v1/chat/completions", "chat", "messages", "responses"}, "endpoints"),
		r.includes([]string{"generateContent"}, "supportedGenerationMethods"),
		r.flag("capabilities.completion_chat"),
	}, No) && r.includes([]string{"audio", "video"}, "architecture.output_modalities") != Yes // priced by the piece
}

// price reads dollars per token. A model is free only if nothing at all is
// charged; a negative price stands for one that varies.
func (r row) price() (price *Price, free Ability) {
	in, okIn := asNumber(r.at("pricing.prompt"))
	out, okOut := asNumber(r.at("pricing.completion"))
	if okIn && okOut {
		free = Yes
		charges, _ := r["pricing"].(map[string]any)
		for _, charge := range charges {
			if n, _ := asNumber(charge); n != 0 {
				free = No
			}
		}
		if in >= 0 && out >= 0 {
			read, _ := asNumber(r.at("pricing.input_cache_read"))
			write, _ := asNumber(r.at("pricing.input_cache_write"))
			price = &Price{Input: in * 1e6, Output: out * 1e6, CacheRead: max(read, 0) * 1e6, CacheWrite: max(write, 0) * 1e6}
		}
	}
	return price, cmp.Or(r.flag("isFree"), free)
}

// cloudflare reads a row whose facts are a list of properties.
func (r row) cloudflare() facts {
	properties := row{}
	for _, p := range r.rows("properties") {
		properties[p.text("property_id")] = p["value"]
	}
	prices := map[string]float64{}
	for _, p := range properties.rows("price") {
		n, _ := asNumber(p["price"])
		prices[p.text("unit")] = max(n, 0)
	}
	f := facts{
		ID: r.text("name"), Window: properties.count("context_window"),
		Tools:  ability(new(properties.is("function_calling"))),
		Images: properties.flag("vision"), Reasoning: properties.flag("reasoning"),
		Unusable: r.text("task.name") != "Text Generation",
	}
	if in := prices["per M input tokens"]; in > 0 {
		f.Price = &Price{Input: in, Output: prices["per M output tokens"], CacheRead: prices["per M cached input tokens"]}
	}
	return f
}

// huggingFace reads a model that any of several hosts may serve, so it takes the
// smallest window and the highest price.
func (r row) huggingFace(f facts) facts {
	hosts := r.rows("providers")
	live := slices.DeleteFunc(slices.Clone(hosts), func(host row) bool { return host.text("status") != "live" })
	f.Unusable = f.Unusable || len(live) == 0 && slices.ContainsFunc(hosts, func(host row) bool { return host["status"] != nil })
	for _, host := range live {
		if n := host.count("context_length"); n > 0 {
			f.Window = min(cmp.Or(f.Window, n), n)
		}
		if f.Tools != Yes {
			f.Tools = cmp.Or(host.flag("supports_tools"), f.Tools)
		}
		in, _ := asNumber(host.at("pricing.input"))
		out, _ := asNumber(host.at("pricing.output"))
		if known := cmp.Or(f.Price, &Price{}); in > 0 || out > 0 {
			f.Price = &Price{Input: max(in, known.Input), Output: max(out, known.Output)}
		}
	}
	return f
}
