package console_test

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"outrigger/internal/base/config"
)

const refused = http.StatusUnprocessableEntity

// was returns what a page's form for a setting would send along.
func (r reply) was(key string) string {
	r.t.Helper()
	match := regexp.MustCompile(`value="` + regexp.QuoteMeta(key) + `">\s*<input type="hidden" name="was" value="([^"]*)"`).FindStringSubmatch(r.body)
	if match == nil {
		r.t.Fatalf("there is no form for %s", key)
	}
	return match[1]
}

func TestTwoTabsAndAnEditorLoseNoChange(t *testing.T) {
	b := open(t, "# mine\r\n[budget]\r\ndaily = 1 # small\r\n")
	tab := b.get("settings") // and another, opened at the same time
	set := func(from reply, key, value string) reply {
		return b.post("settings/set", "key", key, "was", from.was(key), "value", value)
	}

	set(tab, "budget.daily", " 2 ").want(http.StatusOK, "Saved")
	must(t, os.WriteFile(config.Path(b.home), []byte(b.settings()+"monthly = 9 # by hand\r\n"), 0o600))
	set(tab, "routing.prefer", "a/*\r\n\r\n *b c* ").want(http.StatusOK)
	set(tab, "budget.daily", "3").want(refused, "Refused", `changed elsewhere, to "2"`)
	again := set(tab, "budget.monthly", "").want(refused, `changed elsewhere, to "9"`)
	set(again, "budget.daily", "lots").want(refused, "must be a number")
	set(again, "budget.daily", "4").want(http.StatusOK)

	want := "# mine\r\n[budget]\r\ndaily = 4 # small\r\nmonthly = 9 # by hand\r\n\r\n[routing]\r\nprefer = [\"a/*\", \"*b c*\"]\r\n"
	if diff := cmp.Diff(want, b.settings()); diff != "" {
		t.Error(diff)
	}
	b.get("usage").want(http.StatusOK, "$0.00 / $4.00", "$0.00 / $9.00")
}

func TestAnotherServerInheritsNeitherKeysNorAnswers(t *testing.T) {
	const keyed = "[providers.a]\nbase_url = 'http://me:hunter22@127.0.0.1:1/v1'\nkey_command = 'echo key-of-a'\n"
	b := open(t, keyed, "[providers.b]\nbase_url = 'http://127.0.0.1:1/v1'\nprice = 'free'\nallowed = true",
		"[providers.c]\nbase_url = 'https://127.0.0.1:1/v1'\nkey_command = 'echo key-of-c'", "[servers.s]\nurl = 'http://127.0.0.1:1/mcp'\nheaders = {Authorization = 'Bearer ${secret:token}'}\noff = true")
	move := func(name, address string) reply {
		return b.post("settings/set", "key", "providers."+name+".base_url", "value", address)
	}
	move("a", " http://127.0.0.1:2/v1").want(refused, "must not go to another server")
	b.post("settings/set", "key", "servers.s.url", "value", "http://127.0.0.1:2/mcp").want(refused, "must not go to another server")
	move("c", "http://127.0.0.1:1/v1").want(refused, "must not go to another server")
	move("b", "http://127.0.0.1:2/v1").want(http.StatusOK)
	if got := b.settings(); !strings.Contains(got, keyed) || strings.Contains(got, "price") || strings.Contains(got, "allowed") {
		t.Errorf("the file is now %s", got)
	}
	move("a", "http://127.0.0.1:1/v2").want(http.StatusOK)
}

func TestChangesAtOnceAllLand(t *testing.T) {
	_, table := free(t, "a", "m")
	b := open(t, table, "[groups.g]\nroutes = ['auto']")
	var tabs sync.WaitGroup
	for i := range 8 {
		tabs.Go(func() { b.post("models/group", "group", "g", "step", "add", "route", fmt.Sprint("a/m", i)) })
	}
	tabs.Wait()
	if got := strings.Count(b.settings(), `"a/m`); got != 8 {
		t.Errorf("%d of 8 routes were kept: %s", got, b.settings())
	}
}

func TestAMistakeInTheFileIsShownAndLeftAlone(t *testing.T) {
	b := open(t)
	const text = "[timeouts]\nstal = '1m'\n"
	must(t, os.WriteFile(config.Path(b.home), []byte(text), 0o600))
	b.post("settings/set", "key", "mask", "value", "all").want(refused, "last good settings", "config.toml:2", "Refused", "did you mean stall")
	if b.settings() != text {
		t.Errorf("the file is now %q", b.settings())
	}
}

func TestEverySettingHasHelpAndSurvivesBeingSavedAsShown(t *testing.T) {
	b := open(t, `
[timeouts]
wait = "0s"
[console]
input_worth = 0
[budget]
daily = 0
[providers.a]
base_url = "http://127.0.0.1:1/v1"
allowed = false
quirks = ["no-effort"]
limits = [{requests = 2, per = "day", zone = "UTC"}]
models = {"q:8b" = {window = 9, tools = false}}
device = {client_id = "c", device_url = "http://127.0.0.1:1/d", token_url = "http://127.0.0.1:1/t"}
[groups."v1.5"]
routes = ["a/m", "auto"]`)
	before, err := config.Load(b.home)
	must(t, err)
	chinese := before.Form("zh")
	page := b.get("settings").want(http.StatusOK)
	for i, section := range before.Form("en") {
		for j, f := range section.Fields {
			if zh := chinese[i].Fields[j]; f.Help == "" || zh.Help == "" || zh.Label == f.Label {
				t.Errorf("%s lacks a label or help in one language", f.Key())
			}
			page.want(http.StatusOK, f.Label, f.Help, f.Key())
			if f.Value != "" {
				b.post("settings/set", "key", f.Key(), "value", f.Value).want(http.StatusOK)
			}
		}
	}
	after, err := config.Load(b.home)
	must(t, err)
	if diff := cmp.Diff(before.Get(), after.Get()); diff != "" {
		t.Error(diff)
	}
}

func TestTheLanguageFollowsTheBrowserUntilItIsChosen(t *testing.T) {
	b := open(t)
	inChinese := func() reply { return b.send("GET", "/console/usage", "", "Accept-Language", "zh-CN,zh;q=0.9") }
	inChinese().want(http.StatusOK, "用量")
	b.get("usage").want(http.StatusOK, "Usage")
	b.post("settings/language", "language", "zh").want(http.StatusOK, "这段时间没有请求")
	b.post("settings/language", "language", "en")
	inChinese().want(http.StatusOK, "Usage")
}
