package catalog

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"outrigger/internal/base/dialect"
	"outrigger/internal/base/llm"
)

const (
	hosted = "[providers.mine]\nbase_url = 'https://mine.test/v1'\n"

	modelsDevPage = `{
		"opencode":{"models":{
			"kimi-k3":{"tool_call":true,"limit":{"context":111},"provider":{"npm":"@ai-sdk/anthropic"}},
			"zero":{"cost":{"input":0,"output":0},"limit":{"context":222,"output":22}}}},
		"other":{"api":"https://mine.test/v1/","models":{"a":{"limit":{"context":333},"cost":{"input":1,"output":2}}}},
		"broken":7}`
)

// after lets the fake clock run.
func after(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func TestStoredRowsAreServedAtOnceAndRefreshedWhenOld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, hosted, "/v1/models", list("a"))
		r.wantRows("a")
		r.serve("/v1/models", list("b"))
		r.start(hosted)
		after(59 * time.Minute)
		if r.wantRows("a"); r.requests("/v1/models") != 1 {
			t.Errorf("%d listings within the hour", r.requests("/v1/models"))
		}
		after(2 * time.Minute)
		r.wantRows("b")

		r.serve("/v1/models", stall)
		after(48 * time.Hour)
		began := time.Now()
		r.start(hosted)
		if r.wantRows("b"); time.Since(began) != 0 {
			t.Errorf("waited %s for a directory", time.Since(began))
		}
	})
}

func TestRowsSurviveARestartUnchanged(t *testing.T) {
	for name, c := range shapes() {
		r := newRig(t, c.settings, c.pages...)
		before := r.Snapshot(t.Context()).Models
		for pair := range slices.Chunk(c.pages, 2) {
			r.serve(pair[0], stall)
		}
		r.start(c.settings)
		if diff := cmp.Diff(before, r.Snapshot(t.Context()).Models); diff != "" || len(before) == 0 {
			t.Errorf("%s: %d rows\n%s", name, len(before), diff)
		}
	}
}

func TestAFailingDirectoryKeepsItsLastRows(t *testing.T) {
	for page, want := range map[string]string{
		"": "connection refused", stall: "no answer within 20s", "<html>": "not the JSON expected",
		`{"error":"busy"}`: "no list of models", `{"data":[]}`: "lists no models",
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, hosted, "/v1/models", list("a"))
			before := r.Snapshot(t.Context())
			r.serve("/v1/models", page)
			if err := r.Refresh(t.Context(), "mine"); err == nil || !strings.Contains(r.Standing("mine").Problem, want) {
				t.Errorf("%q: got %v and %+v", page, err, r.Standing("mine"))
			}
			after(time.Hour)
			if r.wantRows("a"); r.Snapshot(t.Context()) != before || r.requests("/v1/models") > 30 {
				t.Errorf("%q: a new snapshot, or %d listings in an hour", page, r.requests("/v1/models"))
			}
			r.serve("/v1/models", list("b"))
			after(6 * time.Minute)
			if r.wantRows("b"); r.Standing("mine").Problem != "" {
				t.Errorf("%q: still %+v", page, r.Standing("mine"))
			}
		})
	}
}

func TestAProviderThatWasDownAtStartIsPickedUpSoon(t *testing.T) {
	for settings, soon := range map[string]time.Duration{hosted: 30 * time.Second, "providers.mine.base_url = 'http://127.0.0.1:1/v1'": 2 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, settings)
			after(20 * time.Minute)
			r.wantRows("")
			r.serve("/v1/models", list("a"))
			after(soon)
			r.wantRows("a")
		})
	}
}

func TestOnlyAFirstListingIsWaitedForAndOnlyBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		r := newRig(t, hosted+"[providers.slow]\nbase_url = 'https://slow.test'", "mine.test/v1/models", list("a"), "slow.test/models", stall, "api.json", stall)
		r.wantRows("a")
		r.wantRows("a")
		if waited := time.Since(began); waited != firstPatience {
			t.Errorf("waited %s", waited)
		}
	})
}

func TestRowsFollowTheAddressAndTheKeys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, hosted+"key_env = 'K'", "mine.test/v1/models", list("a"))
		r.wantRows("a")
		r.serve("mine.test/v1/models", list("a", "unlocked"))
		r.configure(hosted + "key_env = 'K2'")
		after(0)
		r.wantRows("a unlocked")
		r.configure("providers.mine.base_url = 'https://moved.test'")
		r.wantRows("")
		r.configure(hosted + "allowed = false")
		asked := r.requests("/models")
		after(2 * time.Hour)
		if r.wantRows(""); r.requests("/models") != asked {
			t.Error("a provider that is switched off was contacted")
		}
	})
}

func TestNothingIsContactedUntilAProviderIsUsable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "")
		after(48 * time.Hour)
		if err := r.Refresh(t.Context(), "kilo"); err == nil || !strings.Contains(err.Error(), "provider allow kilo") || len(r.asked) > 0 {
			t.Errorf("got %v after asking %v", err, r.asked)
		}
	})
}

func TestFactsComeFromTheUserThenTheDirectoryThenModelsDevThenTheSnapshot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		settings := hosted + preset("opencode") + "models.zero.max_output = 5"
		r := newRig(t, settings, "mine.test/v1/models", list("a"), "zen/v1/models", `[{"id":"kimi-k3"},{"id":"zero","context_length":999}]`)
		offline := *r.model("opencode/kimi-k3")
		if offline.Window < 100_000 || offline.Price == nil || offline.Protocol != dialect.Chat {
			t.Fatalf("from the snapshot alone: %+v", offline)
		}
		r.serve("models.dev/api.json", modelsDevPage)
		after(2 * time.Hour)
		fetches := r.requests("api.json")
		r.start(settings)
		after(2 * time.Hour)
		if m := r.model("opencode/kimi-k3"); m.Window != 111 || m.Tools != Yes || m.Protocol != dialect.Messages || *m.Price != *offline.Price {
			t.Errorf("with models.dev: %+v", m)
		}
		for route, want := range map[string]string{
			"opencode/zero": "zero paid 999/5 tools= images= reasoning=", // a zero price there does not make it free
			"mine/a":        "a paid 333/0 tools= images= reasoning= $1/2/0",
		} {
			if got := summary(r.model(route)); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
		if r.requests("api.json") != fetches {
			t.Error("models.dev was fetched again within the day")
		}
	})
}

func TestARosterStandsInForADirectory(t *testing.T) {
	r := newRig(t, preset("zai")+preset("agnes")+"price = 'free'")
	for route, want := range map[string]Class{"zai/glm-4.7-flash": Free, "zai/glm-5.3": Paid, "agnes/agnes-2.0-flash": Free} {
		if m := r.model(route); m.Class != want || m.Window == 0 {
			t.Errorf("got %s", summary(m))
		}
	}
	if r.requests("paas/v4/models") > 0 {
		t.Error("asked for a directory that does not exist")
	}
}

func TestWhichRowsAreHidden(t *testing.T) {
	const metered = `[{"id":"x/free","isFree":true},{"id":"x/paid","isFree":false}]`
	for _, c := range []struct{ settings, page, want string }{
		{preset("kilo"), metered, "x/free (x/paid)"},
		{preset("kilo") + "models.'x/paid' = {}\nmodels.extra = {}", metered, "x/free x/paid extra"},
		{"models.show = ['kilo/*']\nmodels.hide = ['KILO/x/free']\n" + preset("kilo"), metered, "(x/free) x/paid"},
		{"models.hide = ['kilo/*']\nmodels.show = ['kilo/*/paid']\n" + preset("kilo"), metered, "(x/free) x/paid"},
		{preset("nvidia"), list("z-ai/glm-5.3", "unnamed"), "z-ai/glm-5.3 (unnamed)"},
		{hosted, metered, "x/free x/paid"},
	} {
		newRig(t, c.settings, "/models", c.page).wantRows(c.want)
	}
}

func TestAnUnlistedModelGetsItsProvidersDefaults(t *testing.T) {
	r := newRig(t, hosted+"protocol = 'messages'\ntrains = true")
	s := r.Snapshot(t.Context())
	if m, listed := s.Model("mine", "a/b"); listed || m.Route() != "mine/a/b" || m.Class != Paid || !m.Trains || m.Protocol != dialect.Messages {
		t.Errorf("got %+v, %v", m, listed)
	}
	if m, _ := s.Model("nobody", "a"); m != nil {
		t.Errorf("got %+v", m)
	}
	if r.configure(hosted); r.Snapshot(t.Context()) == s {
		t.Error("new settings did not make a new snapshot")
	}
}

func TestOneTrainingModelNeedsConsentThoughItsProviderDoesNot(t *testing.T) {
	r := newRig(t, "providers.opencode.key_env = 'K'", "/v1/models", list("a", "a-contributor"))
	r.wantRows("(a)")
	if m, _ := r.Snapshot(t.Context()).Model("opencode", "a-contributor"); !strings.Contains(m.Blocked, "provider allow opencode") {
		t.Errorf("got %+v", m)
	}
	r.configure(preset("opencode"))
	if m := r.model("opencode/a-contributor"); m.Blocked != "" || !m.Trains {
		t.Errorf("got %+v", m)
	}
}

func TestAModelListedAsTrainingNeedsConsentThoughItIsNamed(t *testing.T) {
	const team = "[providers.team]\nbase_url = 'https://team.test/v1'\nprice = 'free'\n"
	r := newRig(t, team, "/v1/models", `{"data":[{"id":"a"},{"id":"nosy","mayTrainOnYourPrompts":true}]}`)
	for _, stated := range []string{"", "models.nosy.tools = true"} {
		r.configure(team + stated)
		r.wantRows("a")
		if m, listed := r.Snapshot(t.Context()).Model("team", "nosy"); listed || !m.Trains || !strings.Contains(m.Blocked, "provider allow team") {
			t.Errorf("with %q, got %+v", stated, m)
		}
	}
}

func TestCachedTokensArePricedApart(t *testing.T) {
	price := Price{Input: 2, Output: 10, CacheRead: 0.5}
	if got := price.Of(llm.Usage{Input: 4e6, CacheRead: 2e6, CacheWrite: 1e6, Output: 1e6}); got != 15 {
		t.Errorf("got %v", got)
	}
}

// BenchmarkStart measures from opening the database to a snapshot of 5,000 rows.
func BenchmarkStart(b *testing.B) {
	var rows []string
	for i := range 5000 {
		rows = append(rows, fmt.Sprintf(`{"id":"vendor/model-%d-instruct","name":"Model %[1]d","context_length":131072,
			"supported_parameters":["tools"],"pricing":{"prompt":"0.000001","completion":"0.000002"}}`, i))
	}
	r := newRig(b, hosted, "/v1/models", "["+strings.Join(rows, ",")+"]")
	if err := r.Refresh(b.Context()); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		r.start(hosted)
		if n := len(r.Snapshot(b.Context()).Models); n != len(rows) {
			b.Fatalf("%d rows", n)
		}
	}
}
