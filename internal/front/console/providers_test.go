package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"outrigger/internal/gateway/provider"
	"outrigger/internal/scripted"
)

func TestFromNothingToAFirstAnswer(t *testing.T) {
	p := scripted.Start(t, "m:free")
	b := open(t, fmt.Sprintf("[providers.kilo]\nbase_url = %q", p.URL))
	b.get("").want(http.StatusOK, "Welcome", "may train on", "Allow Kilo", "outrigger claude").lacks("say hello")
	b.post("models/try", "model", "kilo/m:free", "prompt", "hi").want(refused, "may train")

	b.post("providers/allow", "name", "kilo", "answer", "yes").want(http.StatusOK, "Ready", "m:free", "Ask auto to say hello")
	p.Queue(scripted.Reply{Text: "Ahoy."})
	b.post("models/try", "model", "auto", "prompt", "hi").want(http.StatusOK, "Ahoy.", "kilo/m:free")
	b.get("").want(http.StatusOK, "Welcome") // until an agent has been

	p.Queue(scripted.Reply{Text: "ok", Usage: &scripted.Usage{Input: 20e6, Cached: 10e6, Output: 1e6}})
	b.ask("auto", "c", "hi")
	b.get("").want(http.StatusOK, "Answers today 2", "21M", "≈ $4.50", "198 of 200 requests left", "Next reset in 6") // 60 or 61 minutes

	b.post("providers/allow", "name", "kilo", "answer", "no").want(http.StatusOK, "Off")
	b.post("providers/allow", "name", "kilo", "answer", "ask").want(http.StatusOK, "Needs your yes")
}

func TestKeysWithTheirCooldownsAndBalance(t *testing.T) {
	p := &scripted.Provider{Models: []string{"m"}, Answer: func(r scripted.Request) scripted.Reply {
		if r.Header.Get("Authorization") == "Bearer first-key" {
			return scripted.Reply{Status: http.StatusUnauthorized}
		}
		return scripted.Reply{Text: "ok"}
	}}
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/user/balance") {
			fmt.Fprint(w, `{"is_available":true,"balance_infos":[{"currency":"USD","total_balance":"12.50"}]}`)
		} else {
			p.ServeHTTP(w, r)
		}
	}))
	defer upstream.Close()
	b := open(t, fmt.Sprintf("[providers.deepseek]\nbase_url = '%s/v1'", upstream.URL))
	first, second := provider.KeyID("first-key"), provider.KeyID("second-key")
	b.get("providers").want(http.StatusOK, "DeepSeek", "Needs a key", "Get a key", "Top up", "Open only to their own programs", "--engine qoder")
	b.post("providers/add", "name", "deepseek").want(refused, "the key is empty")
	b.post("providers/add", "name", "deepseek", "key", "first-key")
	b.post("providers/add", "name", " DeepSeek ", "key", "Bearer second-key")
	b.ask("deepseek/m", "c", "hi").want(http.StatusOK)

	b.get("providers").want(http.StatusOK, "Key "+first, "Bad key", "back in", "Key "+second)
	b.post("providers/balance", "name", "deepseek", "id", second).want(http.StatusOK, "$12.50 left")
	b.post("providers/add", "name", "deepseek", "url", upstream.URL+"/other").want(refused, "named deepseek already")
	b.post("providers/remove-key", "name", "deepseek", "id", first).want(http.StatusOK, "Key "+second).lacks(first)
	b.post("providers/remove", "name", "deepseek").want(http.StatusOK, "Removed").lacks(second)
}

func TestACustomServerCountsAsPaidUntilTheUserSays(t *testing.T) {
	p, b := scripted.Start(t, "m"), open(t)
	b.post("providers/add", "name", "my server", "url", p.URL).want(refused, "a name has")
	b.post("providers/add", "name", "mine", "url", p.URL+"/chat/completions", "protocol", "chat").want(http.StatusOK, "Is this account free").lacks("say hello")
	b.post("providers/plan", "name", "mine", "price", "free").want(http.StatusOK, "say hello")
	b.post("providers/test", "name", "mine").want(http.StatusOK, "OK directory", "OK reply")
}

func TestANewServerInheritsNothingFromAnotherOfItsName(t *testing.T) {
	p, table := free(t, "mine", "m")
	b := open(t, table)
	b.post("providers/add", "name", "openai", "key", "given-for-openai").want(http.StatusOK)
	before := b.settings()
	for _, name := range []string{"OpenAI", "mine"} {
		b.post("providers/add", "name", name, "url", p.URL+"/paid", "protocol", "chat").want(refused, "already", "another name")
	}
	if after := b.settings(); after != before {
		t.Errorf("the settings became:\n%s", after)
	}
}

func TestAPlaceholderKeyLeavesThePagesWhole(t *testing.T) {
	_, table := free(t, "a", "m")
	b := open(t, table)
	b.get("providers")
	for _, word := range []string{"password", "placeholder", "providers", "outrigger"} {
		b.post("providers/add", "name", "a", "key", word).want(http.StatusOK, "Key "+provider.KeyID(word)).lacks(provider.Redacted)
	}
}

func TestAPriceKeepsItsPlaces(t *testing.T) {
	p := scripted.Start(t, "m")
	b := open(t, fmt.Sprintf("[providers.a]\nbase_url = %q\nmodels.m = {input_price = 0.014, output_price = 30}", p.URL))
	b.eventually("models", says("a/ m")).want(http.StatusOK, "$0.014 / $30.00")
}

// eventually reloads a page, as its polling does.
func (b *browser) eventually(page string, holds func(text string) bool) reply {
	b.t.Helper()
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		if r := b.get(page); holds(r.text()) {
			return r
		} else if time.Now().After(deadline) {
			b.t.Fatalf("%s still says: %s", page, r.text())
		}
	}
}

func says(part string) func(string) bool {
	return func(text string) bool { return strings.Contains(text, part) }
}

func TestSigningIn(t *testing.T) {
	var confirmed atomic.Bool
	models, _ := url.Parse(strings.TrimSuffix(scripted.Start(t, "m").URL, "/v1"))
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Path == "/device":
			fmt.Fprint(w, `{"device_code":"d","user_code":"WDJB-MJHT","verification_uri":"javascript:alert(1)","interval":1}`)
		case r.URL.Path == "/token" && !confirmed.Load():
			http.Error(w, `{"error":"authorization_pending"}`, http.StatusBadRequest)
		case r.URL.Path == "/token" || r.URL.Path == "/v1/auth/keys":
			fmt.Fprint(w, `{"access_token":"granted-token","token_type":"bearer","key":"granted-key"}`)
		default:
			httputil.NewSingleHostReverseProxy(models).ServeHTTP(w, r)
		}
	}))
	defer upstream.Close()
	b := open(t, fmt.Sprintf(`
[providers.openrouter]
base_url = "%[1]s/v1"
[providers.corp]
base_url = "%[1]s/v1"
device = {client_id = "c", device_url = "%[1]s/device", token_url = "%[1]s/token"}`, upstream.URL))

	b.get("providers")
	b.post("providers/login", "name", "corp").want(http.StatusOK, "WDJB-MJHT", "Cancel")
	b.post("providers/end-login", "name", "corp").want(http.StatusOK).lacks("WDJB-MJHT")
	b.post("providers/login", "name", "corp").want(http.StatusOK, "to finish signing in", "WDJB-MJHT").lacks("javascript:")
	confirmed.Store(true)
	b.eventually("providers", says("Signed in")).lacks("WDJB-MJHT", "granted-token")

	page := b.post("providers/login", "name", "openrouter").body
	callback, err := url.QueryUnescape(regexp.MustCompile(`callback_url=([^&]*)`).FindStringSubmatch(page)[1])
	must(t, err)
	returning := b.stranger()
	returning.url = callback
	returning.send("GET", "?code=c", "").want(http.StatusOK)
	b.eventually("providers", says("Key "+provider.KeyID("granted-key"))).want(http.StatusOK, "Allow OpenRouter")

	b.post("providers/login", "name", "openrouter").want(http.StatusOK, "to finish signing in")
	b.post("providers/remove", "name", "openrouter").want(http.StatusOK).lacks("to finish signing in")

	b.post("providers/login", "name", "groq").want(http.StatusOK, "Groq is not used while")
}
