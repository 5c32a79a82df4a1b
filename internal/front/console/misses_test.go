package console_test

import (
	"fmt"
	"net/http"
	"testing"

	"outrigger/internal/scripted"
)

func TestACacheMissShowsWithItsCause(t *testing.T) {
	p := scripted.Start(t, "m")
	b := open(t, fmt.Sprintf("[providers.a]\nbase_url = %q\nmodels.m = {input_price = 2, output_price = 2}", p.URL))
	for _, tool := range []string{"read", "write"} {
		p.Queue(scripted.Reply{Text: "ok", Usage: &scripted.Usage{Input: 50_000, Cached: 10_000, Output: 1}})
		b.send("POST", "/v1/chat/completions", fmt.Sprintf(`{"model":"a/m","messages":[{"role":"user","content":"hi"}],
			"tools":[{"type":"function","function":{"name":%q}}]}`, tool), "Authorization", "Bearer "+b.access().Agent).want(http.StatusOK)
	}
	b.get("usage").want(http.StatusOK, "Cache misses", "The tool write changed 1 40K")
	b.get("requests").want(http.StatusOK, "40K missed the cache: The tool write changed")
}
