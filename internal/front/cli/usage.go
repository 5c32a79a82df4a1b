package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"outrigger/internal/base/config"
	"outrigger/internal/front/admin"
	"outrigger/internal/gateway/ledger"
)

func (p *program) usageCommand() *cobra.Command {
	var by, since string
	var misses bool
	cmd := &cobra.Command{
		Use:   "usage",
		Short: "Show tokens and cost by day, model, provider or conversation",
		Example: "  outrigger usage --by model --since 7d\n" +
			"  outrigger usage --by conversation --since today --json",
		RunE: func(cmd *cobra.Command, _ []string) error {
			grouping := ledger.Grouping(idOf(by))
			if !slices.Contains([]ledger.Grouping{ledger.ByDay, ledger.ByModel, ledger.ByProvider, ledger.ByConversation}, grouping) {
				return usagef("--by takes day, model, provider or conversation, not %q", by)
			}
			first, err := firstDay(since, time.Now())
			if err != nil {
				return err
			}
			if misses {
				totals, err := readLedger(cmd.Context(), p, func(l *ledger.Ledger) ([]ledger.MissTotal, error) { return l.Misses(cmd.Context(), first) })
				if err != nil {
					return err
				}
				return p.print(totals, func(w io.Writer) { writeMisses(w, totals) })
			}
			totals, err := readLedger(cmd.Context(), p, func(l *ledger.Ledger) ([]ledger.Total, error) { return l.Totals(cmd.Context(), grouping, first) })
			if err != nil {
				return err
			}
			return p.print(totals, func(w io.Writer) { writeUsage(w, grouping, totals) })
		},
	}
	cmd.Flags().StringVar(&by, "by", "day", "day, model, provider or conversation")
	cmd.Flags().StringVar(&since, "since", "30d", "the first day: a date such as 2027-01-31, a number of days such as 7d, today, month or all")
	cmd.Flags().BoolVar(&misses, "misses", false, "show what cache misses have wasted, by cause")
	cmd.MarkFlagsMutuallyExclusive("by", "misses")
	return p.jsonFlag(cmd)
}

// firstDay reads --since. A number of days includes today.
func firstDay(text string, now time.Time) (time.Time, error) {
	word := idOf(text)
	switch word {
	case "all":
		return time.Time{}, nil
	case "today":
		return now, nil
	case "month":
		return now.AddDate(0, 0, 1-now.Day()), nil
	}
	number, isDays := strings.CutSuffix(word, "d")
	if days, err := strconv.ParseUint(number, 10, 16); isDays && err == nil && days > 0 {
		return now.AddDate(0, 0, 1-int(days)), nil
	}
	date, err := time.ParseInLocation(time.DateOnly, word, time.Local)
	if err != nil {
		return date, usagef("--since takes a date such as 2027-01-31, a number of days such as 7d, today, month or all, not %q", text)
	}
	return date, nil
}

// readLedger reads the file itself, so it needs no server and starts none.
func readLedger[T any](ctx context.Context, p *program, read func(*ledger.Ledger) ([]T, error)) ([]T, error) {
	home, err := config.Home()
	if err != nil {
		return nil, err
	}
	path := filepath.Join(home, "ledger.db")
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	server, err := p.running(ctx)
	if server != nil && err == nil {
		err = server.Call(ctx, admin.OpFlush, struct{}{}, &struct{}{})
	}
	if err != nil {
		p.notef("The latest requests may be missing: %v", err)
	}
	l, err := ledger.Open(path, nil)
	if err != nil {
		return nil, err
	}
	totals, err := read(l)
	return totals, errors.Join(err, l.Close())
}

func writeUsage(w io.Writer, by ledger.Grouping, totals []ledger.Total) {
	rows := [][]string{{strings.ToUpper(string(by)), "ANSWERED", "FAILED", "INPUT", "CACHED", "OUTPUT", "COST", "FIRST OUTPUT"}}
	for _, t := range totals {
		rows = append(rows, usageRow(t))
	}
	sum := ledger.Sum(totals)
	if sum.Name = "total"; len(totals) > 1 {
		rows = append(rows, usageRow(sum))
	}
	tableOr(w, rows, "No requests in this period.")
	if sum.Estimated > 0 {
		fmt.Fprintln(w, "~ includes estimates, where a provider gave no count")
	}
	if sum.Unpriced > 0 {
		fmt.Fprintln(w, "+ leaves out paid models whose price is unknown; set input_price and output_price in config.toml")
	}
}

func usageRow(t ledger.Total) []string {
	var about, more, latency string
	if t.Estimated > 0 {
		about = "~"
	}
	if t.Unpriced > 0 {
		more = "+"
	}
	if t.FirstOutputMS > 0 {
		latency = fmt.Sprintf("%.2fs", float64(t.FirstOutputMS)/1000)
	}
	return []string{
		cmp.Or(t.Name, "(none)"), fmt.Sprint(t.Answered), fmt.Sprint(t.Failed),
		about + fmt.Sprint(t.Input), fmt.Sprintf("%d%%", 100*t.CacheRead/max(t.Input, 1)), about + fmt.Sprint(t.Output),
		fmt.Sprintf("$%.4f%s", t.Cost, more), latency,
	}
}

func writeMisses(w io.Writer, totals []ledger.MissTotal) {
	rows := [][]string{{"CAUSE", "REQUESTS", "TOKENS PAID AGAIN", "WASTED"}}
	for _, t := range totals {
		rows = append(rows, []string{t.Cause, fmt.Sprint(t.Requests), fmt.Sprint(t.Tokens), fmt.Sprintf("$%.4f", t.Cost)})
	}
	tableOr(w, rows, "No cache misses in this period.")
}
