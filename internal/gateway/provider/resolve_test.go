package provider

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"outrigger/internal/base/config"
	"outrigger/internal/base/dialect"
	"outrigger/internal/base/vault"
)

func TestEveryPresetIsCompleteAndDocumented(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/providers.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range Presets() {
		if p.Local == strings.HasPrefix(p.BaseURL, "https://") || !p.Local && (p.KeyPage == "" || len(p.KeyEnv) == 0) {
			t.Errorf("%s: a hosted preset needs https, a key page and a variable", p.Name)
		}
		if free := len(p.Free)+len(p.Plan) > 0; free != (p.Offer["en"] != "") || free != (p.Offer["zh"] != "") {
			t.Errorf("%s: what is free must be said in both languages", p.Name)
		}
		if !slices.Contains([]string{"", "always", "free", "plan"}, p.Trains) || !p.HasDirectory() && len(p.Roster) == 0 && !p.NoChat {
			t.Errorf("%s: trains is %q, roster %v", p.Name, p.Trains, p.Roster)
		}
		for _, l := range p.Limits {
			if _, err := time.LoadLocation(l.Zone); err != nil || l.Per.Duration == 0 || len(p.Plan) > 0 && !l.FreeOnly {
				t.Errorf("%s: limit %+v, %v", p.Name, l, err)
			}
		}
		for _, word := range append([]string{p.Name}, p.KeyEnv...) {
			if !strings.Contains(string(manual), "`"+word+"`") {
				t.Errorf("the manual lacks %s", word)
			}
		}
	}
}

func TestNothingIsUsableUntilTheUserActs(t *testing.T) {
	for _, p := range configured(t, Options{Transport: &wire{}}, "", nil).All() {
		if p.State == Ready || !strings.Contains(p.Blocked, "`outrigger provider ") {
			t.Errorf("%s is %s: %s", p.Name, p.State, p.Blocked)
		}
	}
}

func TestWhatAProviderNeedsBeforeUse(t *testing.T) {
	const loopback, hosted = "base_url = 'http://127.0.0.1:1/v1'\n", "base_url = 'https://models.test/v1'\n"
	keys := env{"NVIDIA_API_KEY": "k", "GEMINI_API_KEY": "k", "DEEPSEEK_API_KEY": "k", "CLOUDFLARE_API_KEY": "k"}
	for _, c := range []struct {
		name, table string
		offline     bool
		want        State
	}{
		{"kilo", "", false, NeedsConsent},
		{"kilo", "allowed = true", false, Ready},
		{"nvidia", "price = 'paid'", false, NeedsConsent},
		{"gemini", "", false, NeedsConsent},
		{"gemini", "price = 'free'", false, NeedsConsent},
		{"gemini", "price = 'paid'", false, Ready},
		{"deepseek", "", false, Ready},
		{"deepseek", "allowed = false", false, Refused},
		{"deepseek", "key_env = 'UNSET'", false, NeedsKey},
		{"groq", "allowed = true", false, NeedsKey},
		{"cloudflare", "", false, NeedsAccount},
		{"cloudflare", "account = 'abc'", false, Ready},
		{"ollama", "", false, NeedsConsent},
		{"ollama", "allowed = true", false, Ready},
		{"mine", hosted, false, Ready},
		{"mine", hosted + "trains = true", false, NeedsConsent},
		{"mine", hosted, true, Offline},
		{"mine", loopback, true, Ready},
		{"deepseek", "", true, Offline},
		{"deepseek", loopback, true, Ready},
		{"kilo", loopback, true, NeedsConsent},
		{"ollama", "allowed = true", true, Offline},
	} {
		settings := ""
		if c.table != "" {
			settings = "[providers." + c.name + "]\n" + c.table
		}
		network := &wire{}
		r := configured(t, Options{Transport: network, Offline: c.offline}, settings, keys)
		if got := r.Get(c.name).State; got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
		if _, err := send(t, r, c.name); (err == nil) != (c.want == Ready) || (len(network.seen) == 1) != (c.want == Ready) {
			t.Errorf("%+v: %d requests, %v", c, len(network.seen), err)
		}
	}
}

func TestMistakesThatTakeThePresetsToSeeKeepTheLastGoodState(t *testing.T) {
	r := configured(t, Options{}, "providers.mine.base_url = 'http://127.0.0.1:1'", nil)
	for text, want := range map[string]string{
		"\n[providers.deepsek]":                         "config.toml:2: providers.deepsek: needs a base_url, since there is no preset of this name; or did you mean deepseek?",
		"[providers.groq]\nregion = 'cn'":               "config.toml:2: providers.groq.region: there is no region",
		"[providers.openai]\nprice = 'free'":            "config.toml:2: providers.openai.price: OpenAI has no free plan",
		"[groups.g]\nroutes = ['auto',\n'nvida/model']": `config.toml:3: groups.g.routes[1]: there is no provider "nvida": did you mean nvidia?`,
	} {
		wantError(t, r.Configure(parse(t, text), nil), want)
	}
	if r.Get("mine") == nil {
		t.Error("the last good state is gone")
	}
}

func TestThePoolHoldsEachKeyOnceInOrder(t *testing.T) {
	v := vaultWith(t, "groq", vault.Credential{ID: KeyID("stored"), Secret: "stored"})
	r := configured(t, Options{Vault: v}, "providers.groq.key_command = 'x'", env{"GROQ_API_KEY": ` "one" , stored,Bearer two` + "\r\n"})
	want := []Key{{KeyID("command x"), "key_command"}, {KeyID("stored"), StoredKey}, {KeyID("one"), "$GROQ_API_KEY"}, {KeyID("two"), "$GROQ_API_KEY"}}
	if diff := cmp.Diff(want, r.Get("groq").Keys); diff != "" {
		t.Error(diff)
	}
}

func TestAKeyMeantForAnotherServerIsNotNoticed(t *testing.T) {
	for base, want := range map[string]bool{"": true, "https://api.openai.com/v1/": true, "https://relay.test/v1": false} {
		r := configured(t, Options{}, "", env{"OPENAI_API_KEY": "sk-1", "OPENAI_BASE_URL": base})
		if got := r.Get("openai").HasKey(); got != want {
			t.Errorf("with OPENAI_BASE_URL=%s, has a key: %v", base, got)
		}
	}
}

func TestVariablesAreThoseThatAreRead(t *testing.T) {
	got := Variables(parse(t, "providers.mine.key_env = 'MINE'"))
	for name, want := range map[string]bool{"MINE": true, "HF_TOKEN": true, "https_proxy": true, "CLOUDFLARE_ACCOUNT_ID": true, "OPENAI_BASE_URL": true, "": false} {
		if slices.Contains(got, name) != want {
			t.Errorf("%q listed: %v", name, !want)
		}
	}
}

func terms(t *testing.T, route, table string, claims Claims) Terms {
	name, id, _ := strings.Cut(route, "/")
	return configured(t, Options{}, "[providers."+name+"]\n"+table, nil).Get(name).Terms(id, claims)
}

func TestAModelIsPaidUntilItIsKnownToBeFree(t *testing.T) {
	const custom, free = "base_url = 'http://127.0.0.1:1'\n", "price = 'free'\n"
	zero, priced := Claims{Free: true}, Claims{Priced: true}
	for _, c := range []struct {
		route, table string
		claims       Claims
		want         string
	}{
		{"mine/m", custom, zero, "paid"},
		{"mine/m", custom + free, Claims{}, "free"},
		{"mine/m", custom + "models.m = {input_price = 0, output_price = 0}", Claims{}, "free"},
		{"mine/m", custom + free + "models.m = {input_price = 0, output_price = 1}", Claims{}, "paid"},
		{"kilo/stealth", "", zero, "free trains"},
		{"kilo/a:free", "", Claims{}, "free trains"},
		{"kilo/a:free", "", priced, "paid"},
		{"kilo/a", "", Claims{Priced: true, Trains: true}, "paid trains"},
		{"openrouter/a", free, priced, "paid"},
		{"openrouter/unlisted", free, Claims{}, "paid trains"},
		{"groq/m", "", zero, "paid"},
		{"groq/m", free, Claims{}, "free"},
		{"gemini/gemini-3.5-flash", free, Claims{}, "free trains"},
		{"gemini/gemini-3.1-pro", free, Claims{}, "paid trains"},
		{"gemini/gemini-3.5-flash", "price = 'paid'", Claims{}, "paid"},
		{"zai/glm-4.7-flash", "", Claims{}, "free"},
		{"zai/glm-5.3", free, Claims{}, "paid"},
		{"opencode/muse-spark-1.2", "", zero, "paid"},
		{"ollama/qwen3:8b", "", Claims{}, "free local"},
		{"ollama/kimi-k3:cloud", "", Claims{}, "paid"},
		{"ollama/renamed", "", priced, "paid"},
		{"ollama/qwen3:8b", "base_url = 'https://ollama.test/v1'", Claims{}, "paid"},
	} {
		got := terms(t, c.route, c.table, c.claims)
		words := map[bool]string{true: "free", false: "paid"}[got.Free] + map[bool]string{true: " local"}[got.Local] + map[bool]string{true: " trains"}[got.Trains]
		if words != c.want {
			t.Errorf("%s with %q: got %s, want %s", c.route, c.table, words, c.want)
		}
	}
}

func TestAFamilysQuirksFollowItsModelsWhereTheyDoNoHarm(t *testing.T) {
	const chat, messages = "base_url = 'http://127.0.0.1:1'\n", "base_url = 'http://127.0.0.1:1'\nprotocol = 'messages'\n"
	for _, c := range []struct {
		route, table string
		has, lacks   dialect.Quirk
	}{
		{"mine/Qwen/Qwen3-8B", chat, dialect.ThinkTags | dialect.ToolMarkup, dialect.ReasoningRequired},
		{"mine/deepseek-ai/DeepSeek-V4", chat, dialect.ReasoningRequired, 0},
		{"groq/moonshotai/kimi-k2", "", dialect.ReasoningField, dialect.ReasoningRequired},
		{"mine/google/gemini-3-flash", chat, dialect.ThoughtSignatures | dialect.SubsetSchemas, dialect.ThinkTags},
		{"mine/gpt-5.4", chat, dialect.NoSampling, dialect.ThinkTags},
		{"mine/gpt-oss-120b", chat, 0, dialect.NoSampling},
		{"openrouter/anthropic/claude-sonnet-4.5", "", dialect.CacheMarks | dialect.EffortObject, dialect.NoSampling},
		{"anthropic/claude-sonnet-4-5-20250929", "", dialect.BudgetThinking, dialect.AdaptiveThinking | dialect.PlainTools},
		{"anthropic/claude-opus-4-20250514", "", dialect.BudgetThinking, dialect.AdaptiveThinking},
		{"anthropic/claude-opus-4-6", "", dialect.AdaptiveThinking, dialect.BudgetThinking | dialect.NoSampling},
		{"mine/claude-sonnet-5", messages, dialect.AdaptiveThinking | dialect.NoSampling, dialect.PlainTools},
		{"mine/claude-sonnet-5", messages + "quirks = ['budget-thinking']", dialect.BudgetThinking, dialect.AdaptiveThinking},
		{"mine/glm-5", messages, dialect.PlainTools, dialect.AdaptiveThinking},
		{"sensenova/sensenova-6.8-flash-lite", "", dialect.NoReasoningReplay, 0},
		{"sensenova/deepseek-v4-pro", "", dialect.ReasoningRequired, dialect.NoReasoningReplay},
		{"mine/llama-4", chat + "models.llama-4.quirks = ['text-only']", dialect.TextOnly, ^dialect.TextOnly},
	} {
		if got := terms(t, c.route, c.table, Claims{}).Quirks; got&c.has != c.has || got.Has(c.lacks) {
			t.Errorf("%s with %q: got %s", c.route, c.table, got)
		}
	}
}

func TestZensProtocolDependsOnTheModel(t *testing.T) {
	for _, c := range []struct {
		route       string
		claim, want dialect.Protocol
	}{
		{"opencode/gpt-5.4", "", dialect.Responses},
		{"opencode/claude-opus-5", "", dialect.Messages},
		{"opencode/glm-5.2", "", dialect.Chat},
		{"opencode/grok-4.6", dialect.Responses, dialect.Responses},
		{"openrouter/openai/gpt-5.4", dialect.Responses, dialect.Chat},
	} {
		if got := terms(t, c.route, "", Claims{Protocol: c.claim}).Protocol; got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestTheUsersLimitsReplaceThePresets(t *testing.T) {
	r := configured(t, Options{}, "providers.kilo.limits = []\nproviders.nvidia.limits = [{requests = 9, per = '1s'}]", nil)
	want := []config.Limit{{Requests: 9, Per: config.Duration{Duration: time.Second}}}
	if got := r.Get("nvidia").Limits; !slices.Equal(got, want) || len(r.Get("kilo").Limits) != 0 {
		t.Errorf("got %v and %v", got, r.Get("kilo").Limits)
	}
}
