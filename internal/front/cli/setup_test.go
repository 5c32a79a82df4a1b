package cli

import (
	"bufio"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"slices"
	"strings"
	"testing"

	"outrigger/internal/front/admin"
	"outrigger/internal/gateway/provider"
)

// These cover what an offline server never reports: local servers and regions.
func TestTheInterviewDecidesOnlyWhatItWasTold(t *testing.T) {
	key := []provider.Key{{Label: "$KEY"}}
	ollama := admin.Provider{Name: "ollama", Title: "Ollama", Local: true, State: provider.NeedsConsent}
	gemini := admin.Provider{Name: "gemini", Trains: true, Keys: key, State: provider.NeedsConsent}
	zai := admin.Provider{Name: "zai", Keys: key, State: provider.Ready}
	for _, c := range []struct {
		name          string
		view          admin.Provider
		global, china bool
		yes           bool
		typed         string
		want, says    string
	}{
		{"a local server joins after a yes", ollama, true, false, false, "y\n", "allowed=true", "runs on this machine"},
		{"or after --yes", ollama, true, false, true, "", "allowed=true", ""},
		{"but not after Enter", ollama, true, false, false, "\n", "", "provider allow ollama"},
		{"nor at the end of input", ollama, true, false, false, "y", "", "provider allow ollama"},
		{"nor if it is not running", ollama, false, false, true, "y\n", "", ""},
		{"--yes is no consent to training", gemini, true, false, true, "", "", "provider allow gemini"},
		{"a free plan needs consent too", gemini, true, false, false, "y\ny\n", "price=free allowed=true", "may train"},
		{"so does an unknown plan", gemini, true, false, false, "\nn\n", "", "counts as paid"},
		{"a paid plan does not", gemini, true, false, false, "n\ny\n", "price=paid", ""},
		{"a key may be from the .cn site", zai, true, true, false, "是\n", "region=cn", ".cn yes"},
		{"only .cn answers", admin.Provider{Name: "zai", State: provider.NeedsKey}, false, true, false, "", "", "provider add zai --region cn"},
	} {
		var said strings.Builder
		iv := &interview{joinLocal: c.yes, dialogue: &dialogue{program: &program{stderr: &said}, replies: bufio.NewReader(strings.NewReader(c.typed))}}
		sightings := []provider.Sighting{{Provider: c.view.Name, Reachable: c.global}}
		if c.china {
			sightings = append(sightings, provider.Sighting{Provider: c.view.Name, Region: provider.China, Reachable: true})
		}
		iv.conduct([]admin.Provider{c.view}, sightings)
		var got []string
		for _, change := range iv.changes {
			got = append(got, fmt.Sprint(change.Path[2], "=", change.Value))
		}
		if strings.Join(got, " ") != c.want || !strings.Contains(said.String(), c.says) {
			t.Errorf("%s: changed %v, and said\n%s", c.name, got, &said)
		}
	}
}

func TestBothLanguagesTakeTheSameArguments(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "setup_words.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	verbs, phrases := regexp.MustCompile(`%[.\d]*\w`), 0
	for node := range ast.Preorder(file) {
		if literal, ok := node.(*ast.CompositeLit); ok {
			en, zh := literal.Elts[0].(*ast.BasicLit).Value, literal.Elts[1].(*ast.BasicLit).Value
			if phrases++; !slices.Equal(verbs.FindAllString(en, -1), verbs.FindAllString(zh, -1)) {
				t.Errorf("%s\n%s", en, zh)
			}
		}
	}
	if phrases == 0 {
		t.Error("found no phrase")
	}
}
