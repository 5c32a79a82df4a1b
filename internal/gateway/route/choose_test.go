package route_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"outrigger/internal/base/llm"
	"outrigger/internal/gateway/route"
)

func TestAutoRanksFreeVisibleRoutesByPreference(t *testing.T) {
	models := free("a", "", "tiny", "glm-4", "kimi-k3", "gemini-flash-lite", "llama-guard") + free("b", "", "deepseek-v4-pro") + paid("c", "", "kimi-k3")
	within(t, models+"[models]\nhide = [\"a/kimi-k3\"]\n", func(_ *testing.T, w *world) {
		w.succeeds(need("auto"), "b/deepseek-v4-pro")
		w.succeeds(need(" Auto-Fast "), "a/gemini-flash-lite")
		for _, name := range []string{"b/deepseek-v4-pro", "a/glm-4", "a/gemini-flash-lite", "a/tiny"} {
			w.script(name, refusal(403, ""))
		}
		w.fails(need("auto"), "b/deepseek-v4-pro a/glm-4 a/gemini-flash-lite a/tiny", llm.Denied)

		w.configure(models + "[routing]\nprefer = [\"c/*\", \"*guard\"]\n")
		w.succeeds(need("auto"), "a/llama-guard")
		w.configure(paid("c", "", "kimi-k3"))
		w.fails(need("auto"), "", llm.Denied, "no free or local model")
	})
}

func TestTheDocsPrintTheBuiltInPreferences(t *testing.T) {
	page, err := os.ReadFile("../../../docs/routing.md")
	if err != nil {
		t.Fatal(err)
	}
	for name, list := range map[string][]string{"prefer": route.Preference(), "prefer_fast": route.FastPreference()} {
		if want := name + `=["` + strings.Join(list, `","`) + `",]`; !strings.Contains(strings.Join(strings.Fields(string(page)), ""), want) {
			t.Errorf("docs/routing.md lacks %s", want)
		}
	}
}

func TestHealthDecidesBetweenEquals(t *testing.T) {
	within(t, free("a", "", "kimi-k3")+free("b", "", "kimi-k3")+free("c", "", "glm-4"), func(_ *testing.T, w *world) {
		w.script("a/kimi-k3", route.Result{FirstOutput: 20 * time.Second})
		w.succeeds(need("auto"), "a/kimi-k3")
		w.script("b/kimi-k3", route.Result{FirstOutput: 8 * time.Second})
		w.succeeds(need("auto"), "b/kimi-k3")
		w.succeeds(need("auto"), "b/kimi-k3") // however quick the untried c may be
	})
}

func TestNames(t *testing.T) {
	settings := free("a", "", "m", "only", `"org/x"`) + free("b", "", "m") + group("groq/m", "b/m", "auto")
	within(t, settings, func(_ *testing.T, w *world) {
		w.succeeds(need("a/unlisted"), "a/unlisted")
		w.succeeds(need("only"), "a/only")
		w.succeeds(need("org/x"), "a/org/x")
		w.fails(need("m"), "", llm.NotFound, "a/m, b/m")
		w.fails(need("nope"), "", llm.NotFound, "outrigger models")
		w.fails(need(strings.Repeat("x", 1000)), "", llm.NotFound, "512 bytes")
		w.fails(need("groq/m"), "", llm.Denied, "OUTRIGGER_OFFLINE")

		w.script("b/m", refusal(402, ""))
		w.fails(need("b/m"), "b/m", llm.Denied) // and never a/m in its place
		w.succeeds(need("G"), "a/only")         // of auto's equals, the one known to answer
	})
}

func TestAConversationKeepsItsRouteAndKeyWhileItsCacheIsWarm(t *testing.T) {
	within(t, free("a", "", "m")+paid("b", pool, "m")+free("c", "", "m")+group("a/m", "c/m"), func(_ *testing.T, w *world) {
		w.script("a/m", refusal(429, "", "Retry-After", "5"), ok)
		w.succeeds(agent("g"), "a/m c/m")
		w.script("b/m", refusal(429, "", "Retry-After", "5"), ok)
		w.succeeds(agent("b/m"), "b/m b/m'")
		time.Sleep(9 * time.Minute)
		w.succeeds(need("g"), "a/m")
		w.succeeds(agent("b/m"), "b/m'")
		w.script("c/m", refusal(500, ""), ok)
		w.succeeds(agent("g"), "c/m c/m") // a stray failure does not cost the cache
		time.Sleep(11 * time.Minute)
		w.succeeds(agent("g"), "a/m")
		w.succeeds(agent("b/m"), "b/m")
	})
}

func TestAPaidFallbackIsLeftOnceTheFreeRouteReturns(t *testing.T) {
	within(t, free("a", "", "m")+paid("b", "", "m")+group("a/m", "b/m"), func(_ *testing.T, w *world) {
		w.script("a/m", refusal(429, "", "Retry-After", "5"), ok)
		w.succeeds(agent("g"), "a/m b/m")
		w.succeeds(agent("g"), "b/m")
		time.Sleep(5 * time.Second)
		w.succeeds(agent("g"), "a/m")
	})
}

func TestToolsAndImages(t *testing.T) {
	settings := free("a", "", "plain = {tools = false}", "blind = {images = false}", "seeing = {images = true}") + group("a/plain", "a/blind", "a/seeing")
	within(t, settings, func(_ *testing.T, w *world) {
		w.fails(agent("a/plain"), "", llm.Invalid, "cannot call tools")
		n := agent("g")
		w.succeeds(n, "a/blind")
		n.Images = true
		w.succeeds(n, "a/seeing")
		w.script("a/seeing", refusal(429, ""))
		w.succeeds(n, "a/seeing a/blind")
	})
}

func TestTheMenuShowsWindowsAndHealth(t *testing.T) {
	settings := free("a", "", "small = {window = 4096}", "big = {window = 128000, max_output = 8000}", "hid") +
		group("a/small", "a/big") + "[models]\nhide = [\"*hid\"]\n"
	within(t, settings, func(t *testing.T, w *world) {
		w.script("a/small", refusal(429, "", "Retry-After", "30"))
		w.succeeds(need("g"), "a/small a/big")
		var got []string
		for _, e := range w.Menu(t.Context(), false) {
			got = append(got, fmt.Sprint(e.ID, " ", e.Kind, " ", e.Window, " ", e.Health, " ", e.Latency))
		}
		want := "auto auto 128000 ok 1s|auto-fast auto 128000 ok 1s|g group 128000 ok 1s|a/big route 128000 ok 1s|a/small route 4096 cooling 0s"
		if strings.Join(got, "|") != want || len(w.Menu(t.Context(), true)) != len(got)+1 {
			t.Errorf("got %q", got)
		}
		if e, err := w.Describe(t.Context(), "small"); err != nil || time.Until(e.Until) != 30*time.Second {
			t.Errorf("got %+v, %v", e, err)
		}
		if _, err := w.Describe(t.Context(), "nope"); err == nil {
			t.Error("an unknown name was described")
		}
	})
}

func TestInventedNamesAndConversationsDoNotPileUp(t *testing.T) {
	within(t, one, func(t *testing.T, w *world) {
		w.script("a/m", refusal(429, "", "Retry-After", "600"))
		w.fails(need("a/m"), "a/m", llm.Limited)
		for i := range 10_000 {
			name := fmt.Sprint("a/", i)
			w.succeeds(route.Need{Model: name, Conversation: name}, name)
		}
		records, conversations := w.Sizes()
		between(t, "records", records, 1, 4096)
		between(t, "conversations", conversations, 4096, 8192)
		w.fails(need("a/m"), "", llm.Limited)
	})
}

func BenchmarkRun(b *testing.B) {
	for _, size := range []int{10, 5000} {
		var ids []string
		for i := range size {
			ids = append(ids, fmt.Sprintf(`{"id":"model-%d"}`, i))
		}
		directory := func(*http.Request) (*http.Response, error) { return page(`{"data":[` + strings.Join(ids, ",") + `]}`) }
		w := newWorld(b, free("a", `limits = [{requests = 2000000000, per = "hour"}]`), transport(directory))
		for name, n := range map[string]route.Need{"exact": need("a/model-1"), "auto": need("auto"), "warm": agent("auto")} {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				b.ReportAllocs()
				run := func() { w.must(w.Run(b.Context(), n, func(context.Context, route.Target) route.Result { return ok })) }
				run()
				for i := 1; b.Loop(); i++ {
					if run(); i%10_000 == 0 { // the ledger has its own benchmark
						b.StopTimer()
						w.must(w.ledger.Flush())
						b.StartTimer()
					}
				}
			})
		}
	}
}
