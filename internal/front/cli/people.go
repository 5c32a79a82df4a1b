package cli

import (
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"outrigger/internal/base/config"
	"outrigger/internal/front/admin"
)

func (p *program) peopleCommand() *cobra.Command {
	cmd := p.peopleListCommand("people", "Give out and revoke the tokens of a shared gateway")
	cmd.AddCommand(p.peopleListCommand("list", "Show each person's budget and use this month"), p.peopleAddCommand(), &cobra.Command{
		Use: "revoke NAME", Short: "Remove a person, whose token then stops working", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return p.changeSettings(cmd.Context(), func(d *config.Document) error {
				if !d.Has("people", idOf(args[0])) {
					return fmt.Errorf("nobody has the name %q: `outrigger people` lists them", args[0])
				}
				return d.Delete("people", idOf(args[0]))
			})
		},
	})
	return cmd
}

func (p *program) peopleAddCommand() *cobra.Command {
	var daily, monthly float64
	var metrics, replace bool
	cmd := &cobra.Command{
		Use: "add NAME", Short: "Add a person, and print their token, which is not kept", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name, token := idOf(args[0]), "outrigger-person-"+strings.ToLower(rand.Text())
			if !config.ValidPerson(name) {
				return usagef("a name has up to 40 letters, digits, dots, - and _")
			}
			err := p.changeSettings(cmd.Context(), func(d *config.Document) error {
				if d.Has("people", name) && !replace {
					return fmt.Errorf("%s has a token already: pass --replace for a new one", name)
				}
				err := d.Set(config.TokenDigest(token), "people", name, "token_sha256")
				for _, s := range []struct {
					value any
					path  []string
				}{{metrics, []string{"metrics"}}, {daily, []string{"budget", "daily"}}, {monthly, []string{"budget", "monthly"}}} {
					if err == nil && cmd.Flags().Changed(s.path[len(s.path)-1]) {
						err = d.Set(s.value, append([]string{"people", name}, s.path...)...)
					}
				}
				return err
			})
			if err != nil {
				return err
			}
			return p.print(map[string]string{"name": name, "token": token}, func(w io.Writer) { fmt.Fprintln(w, token) })
		},
	}
	cmd.Flags().Float64Var(&daily, "daily", 0, "their budget for a day, in US `dollars`")
	cmd.Flags().Float64Var(&monthly, "monthly", 0, "their budget for a month, in US `dollars`")
	cmd.Flags().BoolVar(&metrics, "metrics", false, "make a token that reads /metrics, and no model")
	cmd.Flags().BoolVar(&replace, "replace", false, "replace the token that they have")
	return p.jsonFlag(cmd)
}

func (p *program) peopleListCommand(use, short string) *cobra.Command {
	return p.jsonFlag(&cobra.Command{
		Use: use, Short: short,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var status admin.Status
			if err := p.ask(cmd.Context(), admin.OpStatus, nil, &status); err != nil {
				return err
			}
			if _, settings, err := loadSettings(); err == nil { // or else the server has said what is wrong
				for _, name := range slices.Sorted(maps.Keys(settings.People)) {
					if settings.People[name].Metrics {
						p.notef("%s has a token that reads only /metrics.", name)
					}
				}
			}
			of := func(spent float64, most *float64) string {
				if most == nil {
					return fmt.Sprintf("$%.2f", spent)
				}
				return fmt.Sprintf("$%.2f of $%.2f", spent, *most)
			}
			return p.print(status.Routing.People, func(w io.Writer) {
				rows := [][]string{{"NAME", "REQUESTS", "TOKENS", "TODAY", "THIS MONTH"}}
				for _, u := range status.Routing.People {
					rows = append(rows, []string{u.Name, fmt.Sprint(u.Requests), fmt.Sprint(u.Tokens), of(u.Today, u.Daily), of(u.Month, u.Monthly)})
				}
				tableOr(w, rows, "Nobody may use the models: `outrigger people add NAME` gives out a token.")
			})
		},
	})
}
