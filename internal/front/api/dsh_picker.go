package api

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/gateway"
	"outrigger/internal/gateway/catalog"
	"outrigger/internal/gateway/route"
	"outrigger/internal/gateway/wire/dsh"
	"outrigger/internal/host"
	dshhost "outrigger/internal/host/dsh"
)

// dshPicker answers with the groups of dsh's model picker, in dsh's own shapes.
// The bundle asks again and again, and acts when the answer differs.
func (h *handler) dshPicker(w http.ResponseWriter, r *http.Request) {
	groups, problem := map[string][]route.Entry{host.ProviderID: nil}, ""
	for _, e := range h.Router.Menu(r.Context(), false) {
		if e.Kind != route.KindRoute {
			if _, err := h.Router.Describe(r.Context(), e.ID); err != nil {
				problem = cmp.Or(problem, err.Error())
				continue
			}
		}
		groups[dshhost.Group(e.ID)] = append(groups[dshhost.Group(e.ID)], e)
	}
	snapshot := h.Catalog.Snapshot(r.Context())
	var body rawjson.Writer
	body.Object("").Array("groups")
	for _, id := range slices.Sorted(maps.Keys(groups)) {
		name := "Outrigger"
		if id != host.ProviderID {
			name += ": " + groups[id][0].Model.Provider
		}
		body.Object("").Plain("id", id).Plain("name", name).Array("models")
		for i := range groups[id] {
			writeDshModel(&body, snapshot, &groups[id][i])
		}
		body.EndArray().End()
	}
	if body.EndArray(); len(groups) == 1 && len(groups[host.ProviderID]) == 0 {
		body.Plain("problem", problem)
	}
	settings := snapshot.Settings
	dsh.WriteRetryPolicy(&body, "retry", settings.Timeouts.Wait.Duration)
	features := settings.Features.All() // a change here changes the tools
	body.Object("features")
	for _, name := range slices.Sorted(maps.Keys(features)) {
		body.Bool(name, features[name])
	}
	writeJSON(w, http.StatusOK, body.End().End())
}

// dshModel describes any model, listed or not, or says why it cannot be chosen.
func (h *handler) dshModel(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	e, err := h.Router.Describe(r.Context(), query.Get("id"))
	if err == nil && query.Get("chooser") == "agent" {
		if settings := h.Catalog.Snapshot(r.Context()).Settings; !settings.Features.SubagentModels || !e.OpenToAgents(settings) {
			err = llm.Errorf(llm.Denied, "An agent may not choose %s. Name a model that outrigger_models lists, or name none.", e.ID)
		}
	}
	if err != nil {
		WriteError(w, r, err)
		return
	}
	var body rawjson.Writer
	writeDshModel(&body, h.Catalog.Snapshot(r.Context()), &e)
	writeJSON(w, http.StatusOK, &body)
}

const dshEfforts = `{"efforts":[{"id":"none","name":"Off"},{"id":"low","name":"Low"},{"id":"medium","name":"Medium"},{"id":"high","name":"High"}]}`

func writeDshModel(w *rawjson.Writer, s *catalog.Snapshot, e *route.Entry) {
	window, _ := host.Model{Window: e.Window}.Limits()
	w.Object("").Plain("provider", dshhost.Group(e.ID)).Plain("id", e.ID).Plain("name", dshLabel(e)).
		Object("context").Int("contextWindow", window).End()
	// dsh refuses what a model is not said to take, so only a known lack is stated.
	if blind := e.Model != nil && e.Model.Images == catalog.No; e.Images || blind && gateway.Seer(s, e.Model) != "" {
		w.Texts("inputModalities", []llm.Text{"text", "image"})
	} else if blind {
		w.Texts("inputModalities", []llm.Text{"text"})
	}
	if e.Model == nil || e.Model.Reasoning != catalog.No {
		w.Value("reasoning", dshEfforts)
	}
	w.End()
}

// dshLabel puts the labels in the name, since later pickers show nothing else,
// and first, since the picker cuts off the end of a long one.
func dshLabel(e *route.Entry) string {
	name, labels := e.ID, []string{"group"}
	switch m := e.Model; {
	case e.Kind == route.KindAuto:
		labels[0] = "free"
	case m != nil:
		name, labels[0] = m.ID, string(m.Class)
		if m.Class == catalog.Paid {
			labels[0] = "metered"
		}
		if m.Trains {
			labels = append(labels, "trains or logs")
		}
	}
	if e.Health == route.HealthDegraded || e.Health == route.HealthCooling {
		labels = append(labels, e.Health)
	}
	return "[" + strings.Join(labels, ", ") + "] " + name
}
