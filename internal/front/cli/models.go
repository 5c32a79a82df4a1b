package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"outrigger/internal/base/pattern"
	"outrigger/internal/front/admin"
	"outrigger/internal/front/manage"
	"outrigger/internal/gateway/catalog"
)

func (p *program) modelsCommand() *cobra.Command {
	var filter admin.Filter
	var all, refresh, markdown bool
	cmd := &cobra.Command{
		Use: "models [WORD...]", Short: "List and search the models that can be used", Args: cobra.ArbitraryArgs,
		Long: `List the models of every usable provider whose names hold all the words.

A preset's paid models are hidden until you show them. A hidden model stays out of
agents' menus and of "auto", but can always be used by its name.`,
		Example: "  outrigger models --free --tools --min-window 128000\n  outrigger models --all kimi",
		RunE: func(cmd *cobra.Command, args []string) error {
			filter.Words, filter.Free = args, filter.Free || markdown
			return p.listModels(cmd.Context(), &filter, all, refresh, markdown)
		},
	}
	flags := cmd.Flags()
	flags.BoolVarP(&all, "all", "a", false, "include hidden models")
	flags.StringSliceVarP(&filter.Providers, "provider", "p", nil, "only those of these `providers`")
	flags.BoolVar(&filter.Free, "free", false, "only free and local models")
	flags.BoolVar(&filter.Tools, "tools", false, "only those known to call tools")
	flags.BoolVar(&filter.Images, "images", false, "only those known to read images")
	flags.BoolVar(&filter.Reasoning, "reasoning", false, "only those known to reason")
	flags.BoolVar(&filter.Private, "no-training", false, "leave out those that may train on or log prompts")
	flags.IntVar(&filter.Window, "min-window", 0, "only those known to hold so many `tokens`")
	flags.BoolVar(&refresh, "refresh", false, "ask every provider for its list first")
	flags.BoolVar(&markdown, "markdown", false, "print the table of free models as Markdown")
	p.jsonFlag(cmd).MarkFlagsMutuallyExclusive("json", "markdown")
	cmd.AddCommand(
		p.visibilityCommand("hide", `Keep models out of menus and of "auto"`),
		p.visibilityCommand("show", "Put models into agents' menus"),
	)
	return cmd
}

func (p *program) listModels(ctx context.Context, filter *admin.Filter, all, refresh, markdown bool) error {
	var models admin.Models
	if err := p.ask(ctx, admin.OpModels, admin.Listing{Refresh: refresh}, &models); err != nil {
		return err
	}
	var rows []admin.Model
	hidden := 0
	for _, m := range models.Rows {
		switch {
		case !filter.Admits(m):
		case m.Hidden && !all:
			hidden++
		default:
			rows = append(rows, m)
		}
	}
	slices.SortFunc(rows, func(a, b admin.Model) int { return strings.Compare(a.Route, b.Route) })
	err := p.print(rows, func(w io.Writer) {
		if markdown {
			writeFreeTable(w, rows, models.Rows)
		} else if len(rows) > 0 {
			writeModels(w, rows)
		}
	})
	for _, problem := range models.Problems {
		p.notef("Warning: %s", problem)
	}
	switch {
	case hidden > 0:
		p.notef("Hidden: %d more. --all lists them, and `outrigger models show ROUTE` puts one into menus.", hidden)
	case len(models.Rows) == 0:
		p.notef("No provider has listed a model: `outrigger provider list` says why, and `outrigger setup` adds providers.")
	case len(rows) == 0:
		p.notef("No model matches.")
	}
	return err
}

func writeModels(w io.Writer, models []admin.Model) {
	rows := [][]string{{"ROUTE", "CLASS", "$/M IN/OUT", "WINDOW", "ABILITIES", "HEALTH", "LATENCY", "TRAINS"}}
	for _, m := range models {
		price, window, latency, health, hidden := "-", "?", "-", m.Health, ""
		if m.Price != nil {
			price = fmt.Sprintf("%.4g/%.4g", m.Price.Input, m.Price.Output)
		} else if m.Class == catalog.Paid {
			price = "?"
		}
		if m.Window > 0 {
			window = strconv.Itoa(m.Window)
		}
		if m.Latency > 0 {
			latency = m.Latency.Round(time.Millisecond).String()
		}
		if !m.Until.IsZero() {
			health += " " + time.Until(m.Until).Round(time.Second).String()
		}
		if m.Hidden {
			hidden = "(hidden)"
		}
		rows = append(rows, []string{m.Route, string(m.Class), price, window, abilities(m), health, latency, trainingLabel(m.Trains), hidden})
	}
	table(w, rows)
}

// abilities lists what a model can do. Not knowing about tools matters to an
// agent, so it is shown.
func abilities(m admin.Model) string {
	var words []string
	if m.Tools != catalog.No {
		words = append(words, map[catalog.Ability]string{catalog.Yes: "tools", catalog.Unknown: "tools?"}[m.Tools])
	}
	if m.Images == catalog.Yes {
		words = append(words, "images")
	}
	if m.Reasoning == catalog.Yes {
		words = append(words, "reasoning")
	}
	return cmp.Or(strings.Join(words, ","), "-")
}

// writeFreeTable takes the free rows in order of route, and every row.
func writeFreeTable(w io.Writer, free, all []admin.Model) {
	listed := map[string]int{}
	for _, m := range all {
		listed[m.Provider]++
	}
	fmt.Fprint(w, "| Provider | Free models | Rows | Train on or log prompts |\n|---|---|---|---|\n")
	for len(free) > 0 {
		name, training := free[0].Provider, 0
		var ids []string
		for ; len(free) > 0 && free[0].Provider == name; free = free[1:] {
			if ids = append(ids, markdownText(free[0].ID)); free[0].Trains {
				training++
			}
		}
		fmt.Fprintf(w, "| %s | %s | %d of %d | %d |\n", markdownText(name), strings.Join(ids, ", "), len(ids), listed[name], training)
	}
}

// markdownText keeps a name from being read as markup or as a cell's end. Renderers
// disagree about escapes in a table's code span, so an odd name gets entities.
func markdownText(name string) string {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	if !strings.ContainsAny(name, "`|\\<") {
		return "`" + plain(name) + "`"
	}
	var b strings.Builder
	for _, r := range plain(name) {
		if strings.ContainsRune(alphanumeric, r) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "&#%d;", r)
		}
	}
	return b.String()
}

func (p *program) visibilityCommand(verb, short string) *cobra.Command {
	return &cobra.Command{
		Use: verb + " PATTERN...", Short: short, Args: cobra.MinimumNArgs(1),
		Long:    short + ".\n\nA pattern is a provider's name, or a route in which * stands for any text.",
		Example: fmt.Sprintf("  outrigger models %s deepseek 'openrouter/*kimi*'", verb),
		RunE:    func(cmd *cobra.Command, args []string) error { return p.setVisibility(cmd.Context(), verb, args) },
	}
}

func (p *program) setVisibility(ctx context.Context, verb string, patterns []string) error {
	_, settings, err := loadSettings()
	if err != nil {
		return err
	}
	for i, typed := range patterns {
		name, rest, _ := strings.Cut(typed, "/")
		if !strings.Contains(name, "*") {
			if name, err = knownProvider(settings, name); err != nil {
				return err
			}
			patterns[i] = name + "/" + cmp.Or(rest, "*")
		}
	}
	if err := p.manage(ctx, func(home manage.Home) error { return home.SetVisibility(verb, patterns) }); err != nil {
		return err
	}
	var models admin.Models
	if err := p.ask(ctx, admin.OpModels, admin.Listing{}, &models); err != nil {
		return err
	}
	count := map[bool]int{}
	for _, m := range models.Rows {
		if pattern.Any(patterns, m.Route) {
			count[m.Hidden]++
		}
	}
	p.notef("Models that match: %d shown, %d hidden.", count[false], count[true])
	return nil
}
