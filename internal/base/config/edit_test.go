package config

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestAnEditChangesAsLittleAsItCan(t *testing.T) {
	for _, c := range []struct {
		name, before, key string
		value             any // nil deletes
		after             string
	}{
		{"replaces a value", "mask  =  'all' # why\n", "mask", "training", "mask  =  \"training\" # why\n"},
		{"starts a file", "", "budget.daily", 2.5, "[budget]\ndaily = 2.5\n"},
		{"joins its table", "[budget]\ndaily = 1\n\n# next\n[timeouts]\n", "budget.monthly", 9, "[budget]\ndaily = 1\nmonthly = 9\n\n# next\n[timeouts]\n"},
		{"goes above the tables", "# top\n\n# money\n[budget]\n", "mask", "all", "# top\n\nmask = \"all\"\n\n# money\n[budget]\n"},
		{"follows dotted keys", "budget.daily = 1", "budget.monthly", 9, "budget.daily = 1\nbudget.monthly = 9\n"},
		{"enters an inline table", "budget = { Daily = 1 } # x\n", "budget.daily", 2, "budget = {Daily = 2} # x\n"},
		{"keeps line ends", "mask = 'all'\r\n", "budget.daily", 1, "mask = 'all'\r\n\r\n[budget]\r\ndaily = 1\r\n"},
		{"keeps letter case", "[Providers.A]\n", "providers.b.price", "free", "[Providers.A]\n\n[Providers.b]\nprice = \"free\"\n"},
		{"quotes keys and text", "", `providers.p.models."a.b".protocol`, "x\"\n[y]", "[providers.p.models.\"a.b\"]\nprotocol = \"x\\\"\\u000A[y]\"\n"},
		{
			"replaces a list of tables", "[providers.p]\n[[providers.p.limits]]\ntokens = 1\n", "providers.p.limits",
			[]any{map[string]any{"requests": 1, "per": "day"}}, "[providers.p]\nlimits = [{per = \"day\", requests = 1}]\n",
		},
		{"deletes a list", "[groups.g]\nroutes = [\n 'a/b',\n]\n# stays\n", "groups.g.routes", nil, "[groups.g]\n# stays\n"},
		{"deletes a table", "[providers.a]\nx = 1\n[providers.ab]\n[providers.a.device]\ny = 1\n", "providers.a", nil, "[providers.ab]\n"},
		{"deletes from an inline table", "budget = {daily = 1, monthly = 2}\n", "budget.daily", nil, "budget = {monthly = 2}\n"},
		{"deletes nothing", "budget = { daily = 1 }\n", "budget.monthly", nil, "budget = { daily = 1 }\n"},
	} {
		d, err := parseDocument("c", []byte(c.before))
		if err != nil {
			t.Fatal(err)
		}
		path, err := ParseKey(c.key)
		if err == nil {
			err = apply(d, c.value, path)
		}
		if diff := cmp.Diff(c.after, d.text); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", c.name, err, diff)
		}
	}
}

func apply(d *Document, value any, path []string) error {
	if value == nil {
		return d.Delete(path...)
	}
	return d.Set(value, path...)
}

func TestAnEditThatLeavesAMistakeSavesNothing(t *testing.T) {
	home := t.TempDir()
	if err := os.WriteFile(Path(home), []byte("mask = 'wrong'\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := Edit(home, func(d *Document) error { return d.Set(1, "budget", "daily") }); err == nil {
		t.Error("the mistake was not reported")
	}
	if got, _ := os.ReadFile(Path(home)); string(got) != "mask = 'wrong'\n" {
		t.Errorf("the file became %q", got)
	}
	if err := Edit(home, func(d *Document) error { return d.Set("all", "mask") }); err != nil {
		t.Errorf("mending it: %v", err)
	}
}

func TestAnEditKeepsAByteOrderMark(t *testing.T) {
	home := t.TempDir()
	if err := os.WriteFile(Path(home), []byte("\uFEFF[budget]\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	err := Edit(home, func(d *Document) error { return d.Set("all", "mask") })
	if got, _ := os.ReadFile(Path(home)); err != nil || string(got) != "\uFEFFmask = \"all\"\n\n[budget]\n" {
		t.Errorf("the file became %q: %v", got, err)
	}
}

func TestFalseAndZeroAreValuesToo(t *testing.T) {
	s, err := Parse("c", []byte("features.status = false\ntimeouts.wait = '0s'\nconsole.input_worth = 0\nbudget.daily = 0"))
	if err != nil {
		t.Fatal(err)
	}
	for key, want := range map[string]any{
		"features.status": false, "console.capture": false, "timeouts.wait": "0s", "console.input_worth": 0.0, "budget.daily": 0.0,
		"budget.monthly": nil, "language": nil, "routing": nil,
	} {
		if got := s.Get(strings.Split(key, ".")...); got != want {
			t.Errorf("%s is %#v, want %#v", key, got, want)
		}
	}
}

func TestRacingEditsAllSurvive(t *testing.T) {
	home := t.TempDir()
	var wg sync.WaitGroup
	for i := range 10 {
		wg.Go(func() {
			if err := Edit(home, func(d *Document) error { return d.Set(true, "providers", fmt.Sprint("p", i), "allowed") }); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if s, err := Load(home); err != nil || len(s.Providers) != 10 {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestTypedValuesTakeTheirSettingsType(t *testing.T) {
	for _, c := range []struct {
		key, typed string
		want       any
	}{
		{"default_model", "true", "true"},
		{"timeouts.stall", "2m", "2m"},
		{"budget.daily", "0.5", 0.5},
		{"providers.p.trains", "true", true},
		{"models.hide", "a/*, b/*", []string{"a/*", "b/*"}},
		{"guard.read_only", "bazel query,make -n", []string{"bazel query", "make -n"}},
		{"guard.read_only", "bazel query", []string{"bazel query"}},
		{"guard.credentials", "vault.txt keys", nil},
		{"engines.commands.mine", "agent --acp", nil},
		{"models.hide", `["a b"]`, []any{"a b"}},
		{"budget.daily", "1\nmask = 'all'", nil},
	} {
		path, _ := ParseKey(c.key)
		got, err := ParseValue(path, c.typed)
		if !cmp.Equal(got, c.want) || (err != nil) != (c.want == nil) {
			t.Errorf("%s %q: got %#v, %v", c.key, c.typed, got, err)
		}
	}
}

// leaves flattens a document into its values, by canonical path.
func leaves(d *Document) map[string]any {
	found := map[string]any{}
	var walk func(path []string, value any)
	walk = func(path []string, value any) {
		table, ok := value.(map[string]any)
		if !ok {
			found[written(canonical(path))] = value
		}
		for key, inner := range table {
			walk(under(path, key), inner)
		}
	}
	walk(nil, d.tree)
	return found
}

// Whatever the file's layout, edits act as they would on a map, and comments stay.
func TestEditsAgreeWithAMap(t *testing.T) {
	layouts := []string{
		"",
		"# one\n[providers.a]\nprice = 'x'\n\n# two\n[providers.a.models.'m.1']\nwindow = 1\n",
		"# one\r\nproviders.a.price = 'x'\r\n# two\r\nbudget.daily = 1",
		"# one\nproviders = { a = { price = 'x', models = { 'm.1' = { window = 1 } } } }\n",
		"[Providers]\n# one\nA.Price = '''\n[budget]\n'''\nb = {}\n",
		"[providers.a.models.'m.1']\n# one\n[[providers.a.limits]]\ntokens = 1\n# two\n[budget]",
	}
	settings := []string{"mask", "budget.daily", "providers.a.price", "providers.b.price", "providers.a.limits", `providers.a.models."m.1".window`}
	tables := []string{"budget", "providers", "providers.a", "providers.a.models"}
	values := rapid.OneOf(rapid.String().AsAny(), rapid.Int64().AsAny(), rapid.Bool().AsAny(), rapid.Just[any]([]any{"a", int64(1)}))

	rapid.Check(t, func(t *rapid.T) {
		before := rapid.SampledFrom(layouts).Draw(t, "layout")
		d, err := parseDocument("c", []byte(before))
		if err != nil {
			t.Fatal(err)
		}
		want := leaves(d)
		for range rapid.IntRange(1, 8).Draw(t, "edits") {
			key := rapid.SampledFrom(slices.Concat(settings, tables)).Draw(t, "key")
			maps.DeleteFunc(want, func(k string, _ any) bool { return k == key || strings.HasPrefix(k, key+".") })
			var value any
			if slices.Contains(settings, key) && rapid.IntRange(0, 3).Draw(t, "set") > 0 {
				value = values.Draw(t, "value")
				want[key] = value
			}
			path, _ := ParseKey(key)
			err := apply(d, value, path)
			if diff := cmp.Diff(want, leaves(d)); err != nil || diff != "" {
				t.Fatalf("%v\n%s\n%s", err, diff, d.text)
			}
		}
		for _, comment := range []string{"# one", "# two"} {
			if strings.Contains(before, comment) && !strings.Contains(d.text, comment) {
				t.Fatalf("%s is lost:\n%s", comment, d.text)
			}
		}
	})
}

// FuzzEdit checks that one edit of any valid file changes that setting and no other.
func FuzzEdit(f *testing.F) {
	f.Add(sample(f), "echo \"$KEY\"")
	f.Add("providers = {LOCAL = {}}", "")
	f.Add("[providers]\nlocal.device = {client_id='a', device_url='http://a', token_url='http://a'}", "\x7f")
	f.Fuzz(func(t *testing.T, text, value string) {
		if _, err := Parse("c", []byte(text)); err != nil {
			return
		}
		d, _ := parseDocument("c", []byte(text))
		value = string([]rune(value))
		want := leaves(d)
		want["providers.local.key_command"] = value
		err := d.Set(value, "providers", "local", "key_command")
		if diff := cmp.Diff(want, leaves(d)); err != nil || diff != "" {
			t.Fatalf("setting: %v\n%s\n%s", err, diff, d.text)
		}
		maps.DeleteFunc(want, func(key string, _ any) bool { return strings.HasPrefix(key, "providers.local.") })
		err = d.Delete("providers", "local")
		if diff := cmp.Diff(want, leaves(d)); err != nil || diff != "" {
			t.Fatalf("deleting: %v\n%s\n%s", err, diff, d.text)
		}
	})
}
