package config

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"outrigger/internal/base/dialect"
)

func sample(t testing.TB) string {
	data, err := os.ReadFile("testdata/full.toml")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func sampleSettings() *Settings {
	s := Default()
	s.Listen, s.Mask, s.Timeouts.Stall, s.Budget.Daily = "127.0.0.1:9000", "all", Duration{2 * time.Minute}, new(2.5)
	s.Providers = map[string]Provider{"local": {
		BaseURL: "http://127.0.0.1:8080/v1", Protocol: dialect.Messages, KeyEnv: "LOCAL_KEY", Price: "free",
		Quirks: []dialect.Quirk{dialect.ThinkTags},
		Limits: []Limit{{Requests: 50, Per: Duration{day}, Zone: "Asia/Shanghai"}},
		Models: map[string]Model{"Qwen3.5:4b": {Window: 32768, Tools: new(true)}},
	}}
	s.Groups = map[string]Group{"daily": {Routes: []string{"auto", "local/Qwen3.5:4b"}, Budget: Budget{Monthly: new(20.0)}}}
	return s
}

func TestAFileAsPeopleSaveItReadsLikeACleanOne(t *testing.T) {
	clean := sample(t)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean":    clean,
		"BOM CRLF": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":   utf16,
		"case": strings.NewReplacer("listen", "Listen", "[providers.local", "[Providers.LOCAL", `"free"`, `"Free"`, `"messages"`, `"MESSAGES"`,
			`"all"`, `"All"`, `"2m"`, `"2M"`, `"auto"`, `"Auto"`, `"local/`, `"Local/`).Replace(clean),
		"spaces":   strings.NewReplacer(`= "`, `= " `, "\"\n", " \"  \n", "2m", "2 m", "local/", "local / ").Replace(clean),
		"pasted":   strings.NewReplacer("/v1", "/v1/chat/completions/", "LOCAL_KEY", "$LOCAL_KEY", "32768", "32768.0").Replace(clean),
		"no break": strings.TrimSpace(clean),
	} {
		got, err := Parse("config.toml", []byte(text))
		if diff := cmp.Diff(sampleSettings(), got, cmpopts.IgnoreUnexported(Settings{})); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestAMissingFileGivesTheDefaults(t *testing.T) {
	got, err := Load(t.TempDir())
	if diff := cmp.Diff(Default(), got, cmpopts.IgnoreUnexported(Settings{})); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestAMistakeNamesFileLineAndKey(t *testing.T) {
	const p = "[providers.p]\n"
	for text, want := range map[string]string{
		"\nlisen = 'x'":                            "2: lisen: unknown setting: did you mean listen?",
		"[timeouts]\nstal = '1s'":                  "2: timeouts.stal: unknown setting: did you mean stall?",
		"[provider.p]\nprice = 'free'":             "1: provider: unknown setting: did you mean providers?",
		"[budget]\nzzz = 1":                        "2: budget.zzz: unknown setting: the ones here are daily, monthly",
		"\nmask = all":                             "2: mask: invalid TOML",
		"mask = 'all'\nmask = 'all'":               "2: mask: invalid TOML",
		"mask = 'all'\nMask = 'all'":               "1: mask: is written in two ways",
		"\n\n[budget":                              "3: invalid TOML",
		"mask\u00a0= 'all'":                        "1: mask: invalid TOML: U+00A0",
		"mask = “all”":                             "1: mask: invalid TOML: U+201C",
		"\n[" + strings.Repeat("a", 2000) + "]":    "2: past the limit",
		strings.Repeat("[[a]]\nb=1\n", 5001):       "10001: past the limit",
		"mask = 'none'":                            `1: mask: must be "training" or "all", not "none"`,
		"listen = '0.0.0.0:80'":                    "1: listen: must be a loopback address",
		"listen = 8941":                            "1: listen: must be text in quotes",
		"version = 2\nnovelty = 1":                 "1: version: a newer release",
		"timeouts.stall = 90":                      `1: timeouts.stall: must be a length of time in quotes`,
		"timeouts.stall = 'soon'":                  `1: timeouts.stall: "soon" is not a length of time`,
		"timeouts.stall = '0s'":                    "1: timeouts.stall: must be longer than zero",
		"budget = 5":                               "1: budget: must be a table",
		"budget.daily = '5'":                       "1: budget.daily: must be a number",
		"budget.daily = -1":                        "1: budget.daily: must be zero or more",
		"budget.daily = nan":                       "1: budget.daily: must be zero or more",
		p + "base_url = 'localhost:80?key=SECRET'": "2: providers.p.base_url: must be a full address",
		p + "key_env = 'sk-SECRET'":                "2: providers.p.key_env: must be the name of a variable",
		p + "api_key = 'SECRET'":                   "2: providers.p.api_key: keys do not belong in this file",
		p + "protocol = 'grpc'":                    `2: providers.p.protocol: unknown protocol "grpc"`,
		p + "trains = 'no'":                        "2: providers.p.trains: must be true or false",
		p + "quirks = [\n'think-tags',\n'odd']":    `4: providers.p.quirks[1]: unknown quirk "odd"`,
		p + "limits = [\n{requests = 1}]":          "3: providers.p.limits[0].per: needs a period",
		p + "models.'a.b'.input_price = 0":         `2: providers.p.models."a.b": needs both`,
		"[providers.'a/b']":                        `1: providers."a/b": a name has`,
		"[groups.auto]\nroutes = ['a/b']":          "1: groups.auto: this name is built in",
		"[groups.g]":                               "1: groups.g.routes: needs at least one route",
		"[groups.g]\nroutes = 'a/b'":               "2: groups.g.routes: must be a list",
		"[groups.g]\nroutes = [\n'a/b',\n'gpt-5']": `4: groups.g.routes[1]: "gpt-5" is not a route`,

		strings.Repeat("[[providers.p.limits]]\nrequests = 1\nper = 'day'\n", 2) + "zone = 'Mars'": `7: providers.p.limits[1].zone: "Mars" is not a time zone`,
	} {
		_, err := Parse("config.toml", []byte(text))
		if err == nil || !strings.HasPrefix(err.Error(), "config.toml:"+want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%q\n got %v\nwant config.toml:%s", text, err, want)
		}
	}
}

func TestMistakesComeInOrderAndBounded(t *testing.T) {
	var text strings.Builder
	for i := range 30 {
		fmt.Fprintf(&text, "wrong%d = 1\n", i)
	}
	_, err := Parse("c", []byte(text.String()))
	lines := strings.Split(fmt.Sprint(err), "\n")
	if len(lines) != 21 || !strings.HasPrefix(lines[10], "c:11: wrong10:") || lines[20] != "and 10 more mistakes" {
		t.Errorf("got %v", err)
	}
	if _, err := Parse("c", make([]byte, maxSize+1)); err == nil || !strings.Contains(err.Error(), "limit of 1 MiB") {
		t.Errorf("a huge file: %v", err)
	}
}

func TestDurationsReadBackAsWritten(t *testing.T) {
	for text, want := range map[string]string{"90s": "1m30s", "10m": "10m", "Hour": "1h", "70m": "1h10m", "7d": "168h", "250ms": "250ms", "0s": "0s"} {
		var d Duration
		if err := d.UnmarshalText([]byte(text)); err != nil || d.String() != want {
			t.Errorf("%s: got %v, %v", text, d, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample(f))
	f.Add("a = [[1], [], {b.c = [{}]}]\n[[x.y]]\n\"\" = '''\n'''")
	f.Fuzz(func(t *testing.T, text string) {
		_, err := Parse("c", []byte(text))
		if m, ok := errors.AsType[*Mistake](err); err != nil && len(text) <= maxSize && (!ok || m.Line == 0) {
			t.Errorf("a mistake without a line: %v", err)
		}
	})
}

func TestTheManualNamesEverySettingAndItsExamplesAreValid(t *testing.T) {
	data, err := os.ReadFile("../../../docs/settings.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, feature := range []string{"guards", "checkpoints", "graph", "context", "long-conversations", "engines", "conversations", "review", "advisor", "memory",
		"council", "verify", "team", "servers", "skills", "chains", "media", "search", "shared", "install"} { // whose pages hold their own settings
		page, _ := os.ReadFile("../../../docs/" + feature + ".md")
		data = append(data, page...)
	}
	manual := strings.ReplaceAll(string(data), "\r\n", "\n")
	var walk func(reflect.Type)
	walk = func(typ reflect.Type) {
		switch {
		case textual(typ):
		case typ.Kind() == reflect.Struct:
			for i, key := range keys(typ) {
				if !regexp.MustCompile("[`.[]" + key + "[]`.]|[\n ]" + key + " += ").MatchString(manual) {
					t.Errorf("the manual lacks %s", key)
				}
				walk(typ.Field(i).Type)
			}
		case typ.Kind() == reflect.Map || typ.Kind() == reflect.Slice || typ.Kind() == reflect.Pointer:
			walk(typ.Elem())
		}
	}
	walk(reflect.TypeFor[Settings]())
	for _, block := range strings.Split(manual, "```toml")[1:] {
		example, _, _ := strings.Cut(block, "```")
		if _, err := Parse("example", []byte(example)); err != nil {
			t.Error(err)
		}
	}
}

func FuzzParsePersona(f *testing.F) {
	f.Add("reach = \"read\"\n[[inputs]]\nname = \"a\"\nother = 1\n", true)
	f.Fuzz(func(t *testing.T, text string, foreign bool) {
		if p, _, err := ParsePersona("p.toml", []byte(text), foreign); err == nil && !slices.Contains([]string{"", "read", "check", "write"}, p.Reach) {
			t.Errorf("the reach %q was accepted", p.Reach)
		}
	})
}
