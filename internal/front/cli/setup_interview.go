package cli

import (
	"fmt"
	"slices"
	"strings"

	"outrigger/internal/front/admin"
	"outrigger/internal/front/manage"
	"outrigger/internal/gateway/provider"
)

// keysToSuggest keeps the advice short enough to be followed.
const keysToSuggest = 5

// An interview gathers the decisions about providers that only a person can make.
type interview struct {
	*dialogue
	joinLocal bool // the user has said yes to any local server
	changes   manage.Changes
}

// A finding is a provider, and whether its sites answered.
type finding struct {
	admin.Provider
	preset        *provider.Preset
	global, china *provider.Sighting // nil if not tried
}

func newFinding(view admin.Provider) finding {
	return finding{Provider: view, preset: view.Preset()}
}

func reached(s *provider.Sighting) bool { return s != nil && s.Reachable }

func (f finding) reachable() bool { return reached(f.global) || reached(f.china) }

func (iv *interview) conduct(views []admin.Provider, sightings []provider.Sighting) {
	var findings []finding
	for _, view := range views {
		f := newFinding(view)
		for i, s := range sightings {
			if s.Provider == f.Name && s.Region == provider.China {
				f.china = &sightings[i]
			} else if s.Provider == f.Name {
				f.global = &sightings[i]
			}
		}
		if f.global != nil && (f.reachable() || !f.Local || f.Configured) { // few run every local server
			findings = append(findings, f)
		}
	}
	iv.report(findings)
	for _, f := range findings {
		if f.reachable() {
			iv.settle(f)
		}
	}
	iv.suggestKeys(findings)
}

func (iv *interview) report(findings []finding) {
	rows := [][]string{strings.Split(iv.text(sayHeadings), "|")}
	outcome := func(s *provider.Sighting) string {
		if s.Reachable {
			return fmt.Sprintf("%s (%d ms)", iv.text(sayYes), s.Millis)
		}
		return iv.text(sayNo)
	}
	for _, f := range findings {
		reach, key, offer := outcome(f.global), keyLabels(f.Keys), f.preset.Offer[iv.language()]
		if f.china != nil {
			reach += ", .cn " + outcome(f.china)
		}
		if len(f.Keys) == 0 && f.State != provider.NeedsKey {
			key = iv.text(sayNoKey)
		}
		if f.Local {
			offer = iv.text(sayLocal)
		}
		rows = append(rows, []string{f.Name, reach, key, offer})
	}
	if iv.notef(""); len(findings) > 0 {
		table(iv.stderr, rows)
		iv.notef("")
	}
	if !slices.ContainsFunc(findings, finding.reachable) && !offline() {
		iv.say(sayNothing)
	}
}

// settle asks whatever is still open about a provider that could be used.
func (iv *interview) settle(f finding) {
	set := func(key string, value any) { iv.changes = iv.changes.With(value, "providers", f.Name, key) }
	if len(f.Keys) > 0 && f.Region == "" && reached(f.china) {
		switch iv.yesOrNo(askRegion, f.Title, f.preset.China.KeyPage) {
		case answerYes:
			set("region", provider.China)
		case answerNo:
			set("region", "global")
		case unanswered:
		}
	}
	if f.PlanUnknown() {
		question, advice := askPlan, sayPlanUnknown
		if f.preset.Name == "" {
			question, advice = askFree, sayFreeUnknown
		}
		switch iv.yesOrNo(question, f.Title) {
		case answerYes:
			set("price", "free")
		case answerNo:
			if set("price", "paid"); f.preset.Trains == "plan" {
				return // only its free plan trains
			}
		case unanswered:
			iv.say(advice, f.Title, f.Name)
		}
	}
	switch {
	case f.State != provider.NeedsConsent:
	case f.Trains && iv.yesOrNo(askConsent, f.Title) == answerYes:
		set("allowed", true)
	case f.Trains:
		iv.say(sayNoConsent, f.Title, f.Name)
	case iv.joinLocal || iv.yesOrNo(askLocal, f.Title, f.URL) == answerYes:
		set("allowed", true)
	default:
		iv.say(sayNoLocal, f.Title, f.Name)
	}
}

// suggestKeys points to the best free offers that only lack a key, on the site
// that suits the user.
func (iv *interview) suggestKeys(findings []finding) {
	var rows [][]string
	for _, f := range findings {
		offer := f.preset.Offer[iv.language()]
		if f.State != provider.NeedsKey || offer == "" || !f.reachable() || len(rows) == keysToSuggest {
			continue
		}
		page, command := f.KeyPage, "outrigger provider add "+f.Name
		switch {
		case reached(f.china) && (iv.chinese || !reached(f.global)):
			page, command = f.preset.China.KeyPage, command+" --region cn"
		case f.preset.SignIn != "":
			command = "outrigger provider login " + f.Name
		}
		rows = append(rows, []string{"  " + f.Title, page, command})
	}
	if len(rows) > 0 {
		iv.notef("")
		iv.say(sayFreeKeys)
		table(iv.stderr, rows)
	}
}
