package app_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"outrigger/internal/app"
	"outrigger/internal/base/config"
)

var update = flag.Bool("update", false, "rewrite surface.lock and the tool reference")

func golden(t *testing.T, path, text string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	kept, _ := os.ReadFile(path)
	if diff := cmp.Diff(strings.ReplaceAll(string(kept), "\r\n", "\n"), text); diff != "" {
		t.Errorf("%s is out of date. If the change is meant, run `go test ./internal/app -update`:\n%s", path, diff)
	}
}

func TestWhatWeInjectHasBeenReviewed(t *testing.T) {
	surface, err := app.Surface(config.Default())
	if err != nil {
		t.Fatal(err)
	}
	text := "# What Outrigger puts before a model, by default: name, bytes, digest.\n"
	for _, in := range surface {
		text += fmt.Sprintln(in.Name, in.Bytes, in.Digest)
	}
	golden(t, "surface.lock", text)
}

func TestAllToolsTogetherTakeAtMost10KB(t *testing.T) {
	settings := config.Default()
	settings.Context.DeferTools = false
	surface, err := app.Surface(settings)
	if err != nil {
		t.Fatal(err)
	}
	total := 0
	for _, in := range surface {
		if strings.HasPrefix(in.Name, "tool/") {
			total += in.Bytes
		}
	}
	if total < 5_000 || total > 10_000 {
		t.Errorf("the schemas take %d bytes", total)
	}
}

func TestTheToolReferenceIsCurrent(t *testing.T) {
	const path, marker = "../../docs/tools.md", "<!-- The rest is generated from the tool table by `go test ./internal/app -update`. -->\n"
	page, _ := os.ReadFile(path)
	text, _, _ := strings.Cut(strings.ReplaceAll(string(page), "\r\n", "\n"), marker)
	text += marker
	for _, tool := range app.NewLocal(t.TempDir()).Tools() {
		if _, known := config.Default().Features.All()[tool.Feature]; !known {
			t.Errorf("%s is gated by %q, which is no feature", tool.Name, tool.Feature)
		}
		l := tool.Listing()
		text += fmt.Sprintf("\n### `%s`\n\n%s\n\nEffect: %s. Switch: `features.%s`.%s\n", l.Name, l.Description, l.Effect, tool.Feature,
			map[bool]string{true: " [Deferred](long-conversations.md#deferred-tools)."}[tool.Rare])
		if len(l.Schema.Properties) > 0 {
			text += "\n| Input | Type | Required | Meaning |\n|---|---|---|---|\n"
		}
		for _, name := range slices.Sorted(maps.Keys(l.Schema.Properties)) {
			p, required := l.Schema.Properties[name], map[bool]string{true: "yes", false: "no"}[slices.Contains(l.Schema.Required, name)]
			text += fmt.Sprintf("| `%s` | %s | %s | %s |\n", name, p.Type, required, p.Description)
		}
	}
	golden(t, path, text)
}
