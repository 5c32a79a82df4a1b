package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"outrigger/internal/base/config"
	"outrigger/internal/base/pattern"
	"outrigger/internal/front/admin"
	"outrigger/internal/front/manage"
	"outrigger/internal/gateway/catalog"
	"outrigger/internal/gateway/provider"
	"outrigger/internal/gateway/route"
)

// paidGroup is the group that the set-up offers to make.
const paidGroup = "daily"

// offerGroup proposes paid models as a fallback behind "auto", under a budget. A
// group of that name that exists already keeps its routes.
func (iv *interview) offerGroup(ctx context.Context, s *config.Settings, budget string) error {
	_, exists := s.Groups[paidGroup]
	if exists && budget == "" {
		return nil
	}
	var c manage.Changes
	if !exists {
		var models admin.Models
		if err := iv.ask(ctx, admin.OpModels, admin.Listing{}, &models); err != nil {
			return err
		}
		routes := flagships(models.Rows)
		if len(routes) == 0 {
			if budget != "" {
				return errors.New("--budget has nothing to pay for, as no key gives a model with a known price: add one with `outrigger provider add NAME`")
			}
			return nil
		}
		iv.notef("")
		iv.say(sayPaid, strings.Join(routes, ", "))
		c = c.With(append([]string{route.Auto}, routes...), "groups", paidGroup, "routes")
	}
	dollars, _ := parseDollars(budget)
	if budget == "" {
		dollars = iv.askBudget()
	}
	if dollars == 0 && !exists {
		iv.say(sayNoBudget)
		return nil
	}
	c = c.With(dollars, "groups", paidGroup, "budget", "daily")
	c = c.With(paidGroup, "default_model")
	if err := iv.save(ctx, c); err != nil {
		return err
	}
	iv.say(sayGroup, paidGroup, dollars)
	return nil
}

func (iv *interview) askBudget() float64 {
	for {
		reply := iv.line(iv.text(askBudget))
		if dollars, ok := parseDollars(reply); ok || reply == "" || reply == "n" || reply == "no" {
			return dollars
		}
		iv.say(sayBadBudget)
	}
}

func parseDollars(text string) (float64, bool) {
	n, err := strconv.ParseFloat(strings.Trim(text, "$ "), 64)
	if err != nil || n < 0 || n > 1e6 || strings.ContainsAny(text, "nNxX") { // nor NaN, nor hexadecimal
		return 0, false
	}
	return n, true
}

// flagships picks one good coding model of each provider, cheapest first. Only a
// model with a known price can be kept within a budget.
func flagships(rows []admin.Model) []string {
	byProvider := map[string][]admin.Model{}
	for _, m := range rows {
		if m.Class == catalog.Paid && m.Price != nil && m.Tools != catalog.No {
			byProvider[m.Provider] = append(byProvider[m.Provider], m)
		}
	}
	cheaper := func(a, b admin.Model) int {
		return cmp.Or(cmp.Compare(a.Price.Input+a.Price.Output, b.Price.Input+b.Price.Output), strings.Compare(a.Route, b.Route))
	}
	var picks []admin.Model
	for name, models := range byProvider {
		slices.SortFunc(models, cheaper)
		named := cmp.Or(provider.FindPreset(name), &provider.Preset{}).Flagship
		for _, wanted := range slices.Concat(named, route.Preference()) {
			if i := slices.IndexFunc(models, func(m admin.Model) bool { return pattern.Match(wanted, m.ID) }); i >= 0 {
				picks = append(picks, models[i])
				break
			}
		}
	}
	var routes []string
	for _, m := range slices.SortedFunc(slices.Values(picks), cheaper) {
		routes = append(routes, m.Route)
	}
	return routes
}
