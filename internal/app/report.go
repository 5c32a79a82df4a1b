package app

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"outrigger/internal/base/config"
	"outrigger/internal/base/tool"
	"outrigger/internal/gateway"
	"outrigger/internal/gateway/catalog"
	"outrigger/internal/gateway/ledger"
	"outrigger/internal/gateway/route"
)

// mostLines bounds each list in a tool's answer, which the model pays to read.
const mostLines = 40

// survey returns what both tools word for a model.
func (l *Local) survey(ctx context.Context) (*config.Settings, Overview, error) {
	settings, err := l.Settings()
	if err != nil {
		return nil, Overview{}, err
	}
	o, err := onServer(ctx, l, (*App).overview, none{})
	if err != nil {
		err = fmt.Errorf("the gateway cannot be reached: %w", err)
	}
	return settings, o, err
}

func (l *Local) status(ctx context.Context, caller tool.Caller, _ struct{}) (string, error) {
	settings, o, err := l.survey(ctx)
	if err != nil {
		return "", err
	}
	var b strings.Builder
	features := settings.Features.All()
	on := slices.DeleteFunc(slices.Sorted(maps.Keys(features)), func(name string) bool { return !features[name] })
	fmt.Fprintf(&b, "Features on: %s\nConversation: %s\n", strings.Join(on, ", "), cmp.Or(caller.Conversation, "unknown"))
	classes := map[catalog.Class]int{}
	for _, e := range o.Menu {
		if e.Model != nil {
			classes[e.Model.Class]++
		}
	}
	fmt.Fprintf(&b, "Routes: %d free, %d local, %d paid\nSpent: $%.2f today, $%.2f this month\n",
		classes[catalog.Free], classes[catalog.Local], classes[catalog.Paid], o.Routing.SpentToday, o.Routing.SpentMonth)
	list(&b, "Cooling", o.Routing.Cooldowns, func(c route.Cooldown) string { return fmt.Sprintf("%s: %s, %s", c.Route, c.Cause, until(c.Until)) })
	list(&b, "Allowances", o.Routing.Allowances, func(a route.Allowance) string {
		return fmt.Sprintf("%s: %d %s left, %s", a.Route, a.Left, a.Unit, until(a.Reset))
	})
	list(&b, "Waiting for a route", o.Routing.Waiting, func(w route.Waiter) string { return w.Model + ", " + until(w.Until) })
	list(&b, "Largest calls without tools", o.Sides, func(s gateway.Side) string {
		if s.Window == 0 {
			return fmt.Sprintf("%s: about %d tokens, in an unknown window", s.Model, s.Tokens)
		}
		return fmt.Sprintf("%s: about %d tokens, %d%% of its window", s.Model, s.Tokens, 100*s.Tokens/s.Window)
	})
	ours := slices.DeleteFunc(o.Recent, func(a ledger.Attempt) bool { return a.Conversation != caller.Conversation })
	list(&b, "This conversation's latest attempts", ours[:min(len(ours), 8)], func(a ledger.Attempt) string {
		return fmt.Sprintf("%s: %s, %v ago", a.Route, a.Outcome, time.Since(a.Time).Round(time.Second))
	})
	return b.String(), nil
}

func until(t time.Time) string {
	if t.IsZero() {
		return "until the user acts"
	}
	return "for " + max(time.Until(t), 0).Round(time.Second).String()
}

func list[T any](b *strings.Builder, title string, items []T, line func(T) string) {
	if len(items) == 0 {
		fmt.Fprintf(b, "%s: none\n", title)
		return
	}
	fmt.Fprintf(b, "%s:\n", title)
	for _, item := range items[:min(len(items), mostLines)] {
		fmt.Fprintf(b, "- %s\n", strings.Join(strings.Fields(line(item)), " ")) // providers choose the names
	}
	if len(items) > mostLines {
		fmt.Fprintf(b, "(and %d more)\n", len(items)-mostLines)
	}
}

type modelsInput struct {
	Search string `json:"search,omitempty" jsonschema:"words in the name"`
}

func (l *Local) models(ctx context.Context, _ tool.Caller, in modelsInput) (string, error) {
	settings, o, err := l.survey(ctx)
	if err != nil {
		return "", err
	}
	words := strings.Fields(strings.ToLower(in.Search))
	offered := slices.DeleteFunc(o.Menu, func(e route.Entry) bool {
		return e.Model != nil && e.Model.Tools == catalog.No || !e.OpenToAgents(settings) ||
			slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(strings.ToLower(e.ID), word) })
	})
	var b strings.Builder
	list(&b, "Models", offered, describe)
	return b.String(), nil
}

func describe(e route.Entry) string {
	facts := []string{map[string]string{route.KindAuto: "picks a free or local model", route.KindGroup: "the user's group"}[e.Kind]}
	if e.Model != nil {
		facts[0] = string(e.Model.Class)
	}
	for _, fact := range []struct {
		text  string
		holds bool
	}{
		{fmt.Sprintf("%dk window", e.Window/1000), e.Window > 0},
		{"images", e.Images},
		{"reasoning", e.Reasoning},
		{"trains or logs", e.Model != nil && e.Model.Trains},
		{e.Health, e.Health == "degraded" || e.Health == "cooling"},
	} {
		if fact.holds {
			facts = append(facts, fact.text)
		}
	}
	return e.ID + ": " + strings.Join(facts, ", ")
}
