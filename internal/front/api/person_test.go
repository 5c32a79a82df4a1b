package api_test

import (
	"net/http"
	"testing"

	"outrigger/internal/front/api"
)

func TestAPersonCannotAskForWhatTheirBudgetWouldNotCount(t *testing.T) {
	const ask = `{"model":"a/m","messages":[{"role":"user","content":"Hi"}],"seed":7,"models":["dear"],"plugins":[{"id":"web"}],"service_tier":"priority"}`
	run(t, setup{forA: "models.m = {input_price = 1, output_price = 1}"}, func(r *rig) {
		r.want(r.do(http.MethodPost, "/v1/chat/completions", ask).Code, http.StatusOK)
		r.wantIn(r.sentText(r.a), "seed", "dear", "plugins", "priority")

		own := r.handler
		r.handler = http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) { own.ServeHTTP(w, api.For(req, "ada")) })
		r.want(r.do(http.MethodPost, "/v1/chat/completions", ask).Code, http.StatusOK)
		r.wantIn(r.sentText(r.a), "seed")
		r.wantNotIn(r.sentText(r.a), "dear", "plugins", "priority")
	})
}

func TestALaptopIsToldOnlyWhatIsKnownOfSight(t *testing.T) {
	run(t, setup{forA: "models.m.images = false\nmodels.seer.images = true"}, func(r *rig) {
		for name, want := range map[string]any{"a/m": false, "a/seer": true, "b/m": nil, "both": nil} {
			listed := decode(r.T, r.do(http.MethodGet, "/v1/models/"+name, "").Body.String())
			r.want([]any{dig(listed, "id"), dig(listed, "supports_image_in")}, []any{name, want})
		}
	})
}
