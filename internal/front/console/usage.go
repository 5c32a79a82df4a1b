package console

import (
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/a-h/templ"

	"outrigger/internal/gateway/ledger"
	"outrigger/internal/gateway/route"
)

// usageRows bounds the table. The export has every row.
const usageRows = 25

func (c *Console) usagePage() *page {
	return &page{
		path: "usage", en: "Usage", zh: "用量", icon: "M5 20v-8M12 20V4M19 20V9",
		view: c.usageView, files: map[string]http.HandlerFunc{"export.csv": c.exportUsage},
	}
}

// A usage is the ledger over some days.
type usage struct {
	days    int
	by      ledger.Grouping
	measure string         // what the bars show: "tokens", "cost" or "answers"
	daily   []ledger.Total // one for every day, the oldest first
	rows    []ledger.Total
	misses  []ledger.MissTotal
	budgets []route.Budget
}

func usageAsked(r *http.Request) (u usage, since time.Time) {
	oneOf := func(name string, choices ...string) string {
		return choices[max(slices.Index(choices, field(r, name)), 0)]
	}
	u.days, _ = strconv.Atoi(oneOf("days", "30", "7", "90", "365"))
	u.by = ledger.Grouping(oneOf("by", "model", "provider", "conversation", "day"))
	u.measure = oneOf("measure", "tokens", "cost", "answers")
	return u, time.Now().AddDate(0, 0, 1-u.days)
}

func (c *Console) usageView(r *http.Request) (templ.Component, error) {
	ctx := r.Context()
	u, since := usageAsked(r)
	used, err := c.app.Ledger.Totals(ctx, ledger.ByDay, since)
	if err != nil {
		return nil, err
	}
	if u.misses, err = c.app.Ledger.Misses(ctx, since); err != nil {
		return nil, err
	}
	switch u.by {
	case ledger.ByDay:
		u.rows = slices.Clone(used)
		slices.Reverse(u.rows)
	case ledger.ByConversation:
		u.rows, err = c.app.Ledger.LatestConversations(ctx, since, usageRows)
	default:
		u.rows, err = c.app.Ledger.Totals(ctx, u.by, since)
		slices.SortStableFunc(u.rows, func(a, b ledger.Total) int { return cmp.Compare(u.size(b), u.size(a)) })
	}
	for i := range u.days {
		day := ledger.Total{Name: since.AddDate(0, 0, i).Format(time.DateOnly)}
		if len(used) > 0 && used[0].Name == day.Name {
			day, used = used[0], used[1:]
		}
		u.daily = append(u.daily, day)
	}
	u.budgets = c.app.Router.Status().Budgets
	return usageView(u), err
}

func (u usage) size(t ledger.Total) float64 {
	switch u.measure {
	case "cost":
		return t.Cost
	case "answers":
		return float64(t.Answered)
	}
	return float64(t.Input + t.Output)
}

func (u usage) figure(size float64) string {
	if u.measure == "cost" {
		return money(size)
	}
	return count(int64(size))
}

func (u usage) largest(totals []ledger.Total) (most float64) {
	for _, t := range totals {
		most = max(most, u.size(t))
	}
	return most
}

// roundedUp returns a top for a chart's scale that is round, as its half is.
func roundedUp(most float64) float64 {
	if most == 0 {
		return 2
	}
	step := 2 * math.Pow(10, math.Floor(math.Log10(most/2)))
	return math.Ceil(most/step) * step
}

func budgetName(ctx context.Context, b route.Budget) string {
	period := gloss{"daily": {"Today", "今日"}, "monthly": {"This month", "本月"}}.of(ctx, b.Period)
	if b.Group == "" {
		return period
	}
	return t(ctx, "%s, in the group %s", "%s，分组 %s", period, b.Group)
}

func (c *Console) exportUsage(w http.ResponseWriter, r *http.Request) {
	u, since := usageAsked(r)
	totals, err := c.app.Ledger.Totals(r.Context(), u.by, since)
	if err != nil {
		http.Error(w, c.app.Scrub(err.Error()), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="outrigger-usage-by-%s.csv"`, u.by))
	fmt.Fprint(w, "\uFEFF") // without it, Excel misreads whatever is not ASCII
	out := csv.NewWriter(w)
	defer out.Flush()
	_ = out.Write([]string{ // an error means that the browser has gone
		string(u.by), "attempts", "answered", "failed", "input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens",
		"estimated_attempts", "unpriced_attempts", "cost_usd",
	})
	for _, t := range totals {
		row := []string{inert(c.withoutSecrets(t.Name))}
		for _, n := range []int64{t.Attempts, t.Answered, t.Failed, t.Input, t.CacheRead, t.CacheWrite, t.Output, t.Estimated, t.Unpriced} {
			row = append(row, strconv.FormatInt(n, 10))
		}
		_ = out.Write(append(row, strconv.FormatFloat(t.Cost, 'f', 6, 64)))
	}
}

// inert keeps a spreadsheet from taking text for a formula. Where the list
// separator is a semicolon or a tab, a cell can also begin inside the text.
func inert(text string) string {
	var b strings.Builder
	begins := true
	for _, r := range text {
		if begins && strings.ContainsRune("=+-@＝＋－＠", r) {
			b.WriteByte('\'')
		}
		b.WriteRune(r)
		begins = strings.ContainsRune(";\t\r\n", r) || begins && (r == ' ' || r == '"')
	}
	return b.String()
}
