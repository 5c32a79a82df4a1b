package persona

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"outrigger/internal/base/config"
)

const sample = "description = \"Triages\"\ninstructions = \"\"\"\nOne\nTwo\"\"\"\nreach = \"read\"\n[[outputs]]\nname = \"root_cause\"\nrequired = true\n"

func shelved(name, text string) (Persona, error) {
	all, err := List(nil, Shelf{FS: fstest.MapFS{"p/" + name: {Data: []byte(text)}}, Dir: "p"})
	if err != nil {
		return Persona{}, err
	}
	return Find(all, " Triager")
}

func TestAFileAsPeopleSaveItReadsLikeACleanOne(t *testing.T) {
	clean, err := shelved("triager.toml", sample)
	if err != nil || clean.Reach != "read" {
		t.Fatal(clean, err)
	}
	saved := "\uFEFF" + strings.NewReplacer("\n", "\r\n", "reach = \"read\"", "  Reach = \" READ \"  ").Replace(sample)
	if got, err := shelved("Triager.TOML", saved); err != nil || !reflect.DeepEqual(got.Persona, clean.Persona) {
		t.Errorf("%+v, %v", got, err)
	}
	if _, err := shelved("triager.toml", "raech = \"read\""); err == nil || !strings.Contains(err.Error(), "triager.toml:1: raech") {
		t.Errorf("a mistyped limit gave %v", err)
	}
}

func TestWhatIsBundledCanBeUsed(t *testing.T) {
	all, err := List(nil)
	if err != nil || len(all) != 5 || slices.ContainsFunc(all, func(p Persona) bool { return p.Problem != nil || p.Reach == "" }) {
		t.Errorf("%+v, %v", all, err)
	}
}

func TestAnOutputIsAHeadingOrALabel(t *testing.T) {
	p := Persona{Persona: config.Persona{Outputs: []config.Term{{Name: "root_cause", Required: true}, {Name: "notes"}}}}
	for report, lacks := range map[string]bool{
		"## Root cause\r\nx": false, "**Root cause:** x": false, "1. root_cause: x": false, "- Root-cause (likely)": false, "I found no root cause.": true, "": true,
	} {
		if got := p.Lacks(report); (got != nil) != lacks {
			t.Errorf("%q lacks %v", report, got)
		}
	}
}
