package api

import (
	"net/http"
	"strings"

	"outrigger/internal/base/rawjson"
	"outrigger/internal/gateway/route"
	"outrigger/internal/host"
)

// models lists the menu, with the fields of both OpenAI's and Anthropic's lists.
func (h *handler) models(w http.ResponseWriter, r *http.Request) {
	prefix := ""
	if clientOf(r).claude {
		prefix = host.ClaudePrefix
	}
	menu := h.Router.Menu(r.Context(), false)
	var body rawjson.Writer
	body.Object("").Text("object", "list").Bool("has_more", false)
	if len(menu) > 0 {
		body.Plain("first_id", prefix+menu[0].ID).Plain("last_id", prefix+menu[len(menu)-1].ID)
	}
	body.Array("data")
	for i := range menu {
		writeModel(&body, prefix, &menu[i])
	}
	writeJSON(w, http.StatusOK, body.EndArray().End())
}

func (h *handler) model(w http.ResponseWriter, r *http.Request) {
	id := strings.TrimPrefix(r.PathValue("id"), host.ClaudePrefix)
	entry, err := h.Router.Describe(r.Context(), id)
	if err != nil {
		WriteError(w, r, err)
		return
	}
	var body rawjson.Writer
	writeModel(&body, strings.TrimSuffix(r.PathValue("id"), id), &entry)
	writeJSON(w, http.StatusOK, &body)
}

func writeModel(w *rawjson.Writer, prefix string, e *route.Entry) {
	owner, name := "outrigger", e.ID
	if m := e.Model; m != nil {
		owner, name = m.Provider, e.ID+" ("+string(m.Class)+")"
		if m.Trains {
			name = e.ID + " (" + string(m.Class) + ", trains or logs)"
		}
	}
	w.Object("").Plain("id", prefix+e.ID).Text("object", "model").Text("type", "model").Plain("display_name", name).
		Plain("owned_by", owner).Int("created", 0).Text("created_at", "1970-01-01T00:00:00Z").
		OptionalInt("context_window", e.Window).OptionalInt("max_input_tokens", e.Window).OptionalInt("max_tokens", e.MaxOutput)
	writeTerms(w, e)
	w.End()
}
