package console

import (
	"net/http"
	"slices"
	"time"

	"github.com/a-h/templ"

	"outrigger/internal/base/config"
	"outrigger/internal/front/admin"
	"outrigger/internal/gateway/ledger"
	"outrigger/internal/gateway/provider"
)

const (
	offersShown   = 3
	troublesShown = 5
	homeDays      = 30
)

func (c *Console) homePage() *page {
	return &page{en: "Home", zh: "首页", icon: "M4 11l8-7 8 7v9h-5v-6H9v6H4z", view: c.homeView}
}

// A summary is what Home shows once agents are at work.
type summary struct {
	admin.Status
	providers           []providerCard
	today, period, free ledger.Total
	troubled            [][]ledger.Attempt
}

func (c *Console) homeView(r *http.Request) (templ.Component, error) {
	ctx, now := r.Context(), time.Now()
	cards := c.providerCards(ctx)
	s := summary{Status: c.admin.Status(ctx), providers: only(cards, providerCard.begun)}
	// Of the latest two conversations, one can be the user's own tests.
	latest, err := c.app.Ledger.LatestConversations(ctx, time.Time{}, 2)
	if err != nil {
		return nil, err
	}
	if len(s.Providers) == 0 || !slices.ContainsFunc(latest, func(t ledger.Total) bool { return t.Name != admin.TrialConversation }) {
		return guide(s.Status, firstChoices(cards)), nil
	}
	today, err := c.app.Ledger.Totals(ctx, ledger.ByDay, now)
	if err != nil {
		return nil, err
	}
	routes, err := c.app.Ledger.Totals(ctx, ledger.ByModel, now.AddDate(0, 0, 1-homeDays))
	if err != nil {
		return nil, err
	}
	s.today, s.period = ledger.Sum(today), ledger.Sum(routes)
	s.free = ledger.Sum(only(routes, func(t ledger.Total) bool { return t.Cost == 0 && t.Unpriced == 0 }))
	s.troubled, err = c.app.Ledger.Requests(ctx, ledger.Selection{Most: troublesShown, Troubled: true})
	s.troubled = only(s.troubled, func(attempts []ledger.Attempt) bool { return now.Sub(attempts[0].Time) < 24*time.Hour })
	return dashboard(s), err
}

// firstChoices are the providers that the user has begun on, or else the easiest to begin on.
func firstChoices(cards []providerCard) []providerCard {
	begun := only(cards, providerCard.begun)
	offers := only(cards, func(p providerCard) bool {
		return !p.begun() && (p.keyless() || p.State == provider.NeedsKey && len(p.Preset().Offer) > 0)
	})
	return append(begun, atMost(max(offersShown-len(begun), 0), offers)...)
}

// worth values the use of free routes at the prices in the settings.
func worth(free ledger.Total, prices config.Console) float64 {
	input := float64(free.Input-free.CacheRead) + float64(free.CacheRead)/10
	return (input*prices.InputWorth + float64(free.Output)*prices.OutputWorth) / 1e6
}
