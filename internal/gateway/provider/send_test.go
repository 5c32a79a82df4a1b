package provider

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"outrigger/internal/base/dialect"
)

func TestEachProviderGetsItsAddressAndItsKindOfKey(t *testing.T) {
	network := &wire{}
	r := configured(t, Options{Transport: network}, `
		providers.kilo.allowed = true
		providers.moonshot.region = "cn"
		providers.relay = { base_url = "https://relay.test/v1/?api-version=2", protocol = "messages", key_env = "K" }
		providers.basic.base_url = "https://me:pw@basic.test"`,
		env{"K": "k", "ANTHROPIC_API_KEY": "k", "OPENAI_API_KEY": "k", "MOONSHOT_API_KEY": "k", "CLOUDFLARE_API_KEY": "k", "CLOUDFLARE_ACCOUNT_ID": "abc"})
	for name, want := range map[string]string{ // address, Authorization, x-api-key, anthropic-version
		"kilo":       "https://api.kilo.ai/api/gateway/chat/completions|||",
		"openai":     "https://api.openai.com/v1/responses|Bearer k||",
		"anthropic":  "https://api.anthropic.com/v1/messages||k|2023-06-01",
		"moonshot":   "https://api.moonshot.cn/v1/chat/completions|Bearer k||",
		"cloudflare": "https://api.cloudflare.com/client/v4/accounts/abc/ai/v1/chat/completions|Bearer k||",
		"relay":      "https://relay.test/v1/messages?api-version=2|Bearer k|k|2023-06-01",
		"basic":      "https://me:pw@basic.test/chat/completions|Basic bWU6cHc=||",
	} {
		mustSend(t, r, name)
		req := network.last()
		got := strings.Join([]string{req.URL.String(), req.Header.Get("Authorization"), req.Header.Get("X-Api-Key"), req.Header.Get("Anthropic-Version")}, "|")
		if got != want || req.UserAgent() != "outrigger/test" {
			t.Errorf("%s: got %s from %s", name, got, req.UserAgent())
		}
	}
}

func TestTheSessionHeaderIsStableAndOurOwn(t *testing.T) {
	network := &wire{}
	r := configured(t, Options{Transport: network}, "", env{"OPENCODE_GO_API_KEY": "k", "GROQ_API_KEY": "k"})
	session := func(name, conversation string) string {
		mustSend(t, r, name, func(c *Call) { c.Conversation, c.Protocol = conversation, dialect.Chat })
		return network.last().Header.Get("X-Opencode-Session")
	}
	a, again, b := session("opencode-go", "a\r\nX: 1"), session("opencode-go", "a\r\nX: 1"), session("opencode-go", "b")
	if a != again || a == b || !strings.HasPrefix(a, "outrigger-") || strings.Contains(a, "\n") || session("groq", "a") != "" {
		t.Errorf("got %q, %q and %q", a, again, b)
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the key followed a redirect") }))
	defer elsewhere.Close()
	server := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer server.Close()
	r := configured(t, Options{}, fmt.Sprintf("providers.groq.base_url = %q", server.URL), env{"GROQ_API_KEY": "k"})
	if status, err := send(t, r, "groq"); status != http.StatusTemporaryRedirect {
		t.Errorf("got %d, %v", status, err)
	}
	wantError(t, r.Directory(t.Context(), r.Get("groq"), new(any)), "307")
}

func TestTheProxyVariablesHandedOverApplyAtOnce(t *testing.T) {
	var asked []string
	proxy := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) { asked = append(asked, req.RequestURI) }))
	defer proxy.Close()
	r := NewRegistry(Options{})
	settings := parse(t, "providers.mine.base_url = 'http://models.test/v1'")
	for _, c := range []struct {
		variables env
		proxied   bool
	}{
		{env{"http_proxy": proxy.URL}, true},
		{env{"ALL_PROXY": proxy.URL}, true},
		{env{"HTTP_PROXY": proxy.URL, "no_proxy": ".test"}, false},
		{env{"HTTPS_PROXY": proxy.URL}, false},
	} {
		if err := r.Configure(settings, c.variables); err != nil {
			t.Fatal(err)
		}
		// Only a request known to go to the proxy is sent, so that no name is looked up.
		via, _ := r.transport.(*http.Transport).Proxy(&http.Request{URL: r.Get("mine").base})
		if (via != nil) != c.proxied {
			t.Fatalf("%v: via %v", c.variables, via)
		} else if c.proxied {
			mustSend(t, r, "mine")
		}
	}
	if want := slices.Repeat([]string{"http://models.test/v1/chat/completions"}, 2); !slices.Equal(asked, want) {
		t.Errorf("the proxy saw %v", asked)
	}
}

func TestOfflineNothingButLoopbackIsAsked(t *testing.T) {
	network := &wire{}
	r := configured(t, Options{Transport: network, Offline: true}, "", env{"GROQ_API_KEY": "k"})
	if resp, err := r.Client().Get("https://models.test/"); err == nil {
		resp.Body.Close()
	}
	wantError(t, r.Directory(t.Context(), r.Get("groq"), new(any)), "OUTRIGGER_OFFLINE")
	if sightings := r.Probe(t.Context(), func(*Provider) bool { return true }); len(sightings)+len(network.seen) != 0 {
		t.Errorf("saw %v after %d requests", sightings, len(network.seen))
	}
}

func TestProbingSendsNoKeyAndKnowsALocalServerByItsAnswer(t *testing.T) {
	network := &wire{handler: func(w http.ResponseWriter, req *http.Request) {
		switch req.URL.Host {
		case "127.0.0.1:11434":
			answering(200, `{"data":[{"id":"qwen3"}]}`)(w, req)
		case "127.0.0.1:8080":
			answering(200, "<html>somebody's web application")(w, req)
		default:
			w.WriteHeader(http.StatusUnauthorized)
		}
	}}
	r := configured(t, Options{Transport: network}, "providers.groq.allowed = false", env{"MOONSHOT_API_KEY": "k"})
	got := map[string]bool{}
	for _, s := range r.Probe(t.Context(), func(*Provider) bool { return true }) {
		if slices.Contains([]string{"ollama", "llamacpp", "moonshot", "groq"}, s.Provider) {
			got[s.Provider+s.Region] = s.Reachable
		}
	}
	if diff := cmp.Diff(map[string]bool{"ollama": true, "llamacpp": false, "moonshot": true, "moonshotcn": true}, got); diff != "" {
		t.Error(diff)
	}
	for _, req := range network.seen {
		if len(req.Header) != 1 || strings.Contains(req.URL.Host, "groq") {
			t.Errorf("%s was sent %v", req.URL, req.Header)
		}
	}
}

func TestNoKeyAppearsInAnErrorEvenFromAURL(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		// The padding puts the key across the point at which the answer is cut.
		http.Error(w, req.URL.String()+strings.Repeat(".", 150)+req.Header.Get("Authorization"), http.StatusForbidden)
	}))
	settings := fmt.Sprintf("providers.mine = {base_url = '%s/v1?key=TEST', key_env = 'K'}", strings.Replace(server.URL, "//", "//me:hunter22@", 1))
	r := configured(t, Options{}, settings, env{"K": "sk-0123456789abcdef0123456789", "HTTPS_PROXY": "http://me:proxypass@127.0.0.1:1"})
	refused := r.Directory(t.Context(), r.Get("mine"), new(any))
	server.Close()
	_, down := send(t, r, "mine")
	wantError(t, refused, "403 Forbidden: /v1/models?key="+Redacted)
	if down == nil {
		t.Error("a closed server answered")
	}
	for _, text := range []string{
		fmt.Sprint(refused), fmt.Sprint(down), r.Scrub(r.Get("mine").BaseURL), r.Scrub("proxypass TEST hunter22"),
		r.Scrub(`{"url":"https://u:unknown@a.test/?x=1\u0026api_key=unknown"}`),
	} {
		for _, secret := range []string{"TEST", "sk-0123", "hunter22", "proxypass", "unknown"} {
			if strings.Contains(text, secret) {
				t.Errorf("%s shows in %s", secret, text)
			}
		}
	}
	if want := []string{"sk-0123456789abcdef0123456789", "proxypass", "hunter22"}; !slices.Equal(r.Secrets(), want) {
		t.Errorf("the secrets to mask are %q", r.Secrets())
	}
}

func TestAKeyCommandRunsOnceWhenFirstNeeded(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are for sh")
	}
	log := filepath.Join(t.TempDir(), "runs")
	runs := func() int { data, _ := os.ReadFile(log); return len(data) }
	network := &wire{}
	settings := fmt.Sprintf(`providers.groq.key_command = '''echo >> "%s"; printf 'from-command\r\nurl: notes\n' '''
		providers.cerebras.key_command = "echo the vault is locked >&2; exit 3"
		providers.deepseek.key_command = "true"`, log)
	r := configured(t, Options{Transport: network}, settings, nil)
	if runs() != 0 {
		t.Error("it ran before it was needed")
	}
	var wg sync.WaitGroup
	for range 10 {
		wg.Go(func() { mustSend(t, r, "groq") })
	}
	wg.Wait()
	if err := r.Configure(parse(t, settings), nil); err != nil {
		t.Fatal(err)
	}
	mustSend(t, r, "groq")
	if got := network.last().Header.Get("Authorization"); runs() != 1 || got != "Bearer from-command" || r.Scrub("from-command") != Redacted {
		t.Errorf("%d runs gave %q; secrets %q", runs(), got, r.Secrets())
	}
	r.Get("groq").Forget()
	if mustSend(t, r, "groq"); runs() != 2 {
		t.Errorf("%d runs after forgetting", runs())
	}
	for name, want := range map[string]string{"cerebras": `exit status 3, "the vault is locked"`, "deepseek": "must print the key"} {
		_, err := send(t, r, name)
		if wantError(t, err, want); !errors.Is(err, ErrNoKey) {
			t.Errorf("%v is not ErrNoKey", err)
		}
	}
}

func TestTheDirectoryIsAskedWithTheNextKeyIfOneIsRefused(t *testing.T) {
	network := &wire{handler: func(w http.ResponseWriter, req *http.Request) {
		if req.Header.Get("X-Goog-Api-Key") != "good" {
			w.WriteHeader(http.StatusBadRequest)
		}
		fmt.Fprint(w, `"listed"`)
	}}
	r := configured(t, Options{Transport: network}, "", env{"GEMINI_API_KEY": "bad,good"})
	var got string
	err := r.Directory(t.Context(), r.Get("gemini"), &got)
	if url := network.last().URL.String(); err != nil || got != "listed" || url != "https://generativelanguage.googleapis.com/v1beta/models?pageSize=1000" {
		t.Errorf("%s gave %q, %v", url, got, err)
	}
}

func TestBalance(t *testing.T) {
	wallet := func(usable bool, currency, total string) string {
		return fmt.Sprintf(`{"is_available":%v,"balance_infos":[{"currency":%q,"total_balance":%q}]}`, usable, currency, total)
	}
	for _, c := range []struct{ name, table, body, want string }{
		{"deepseek", "", wallet(true, "USD", "1.50"), "/user/balance 1.5 true"},
		{"deepseek", "", wallet(true, "CNY", "10.00"), "/user/balance 0 false"},
		{"deepseek", "", wallet(false, "CNY", "-0.01"), "/user/balance 0 true"},
		{"deepseek", "", `{}`, "/user/balance 0 false"},
		{"openrouter", "", `{"data":{"limit_remaining":4}}`, "/api/v1/key 4 true"},
		{"openrouter", "", `{"data":{"limit_remaining":null}}`, "/api/v1/key 0 false"},
		{"moonshot", "", `{"data":{"available_balance":2}}`, "/v1/users/me/balance 2 true"},
		{"moonshot", "region = 'cn'", `{"data":{"available_balance":2}}`, "/v1/users/me/balance 0 false"},
		{"groq", "", "", " 0 false"},
	} {
		network := &wire{handler: answering(200, c.body)}
		r := configured(t, Options{Transport: network}, "[providers."+c.name+"]\nkey_env = 'K'\n"+c.table, env{"K": "k"})
		dollars, known, err := r.Balance(t.Context(), r.Get(c.name), r.Get(c.name).Keys[0])
		path := ""
		if len(network.seen) > 0 {
			path = network.last().URL.Path
		}
		if got := fmt.Sprint(path, " ", dollars, " ", known); err != nil || got != c.want {
			t.Errorf("%+v: got %s, %v", c, got, err)
		}
	}
}
