package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"outrigger/internal/gateway/search"
)

func (p *program) searchCommand() *cobra.Command {
	var q search.Query
	var optional bool
	cmd := p.projectCommand("search QUERY", "Search the web with the service in search.service", cobra.MinimumNArgs(1), func(c projectCall) error {
		settings, err := c.local.Settings()
		if err != nil {
			return err
		} else if err := search.Unavailable(settings); err != nil && optional {
			return c.say(map[string]string{"unavailable": err.Error()}, nil, err.Error())
		}
		q.Text = strings.Join(c.args, " ")
		found, err := c.local.SearchWeb(c.ctx, q)
		return c.say(found, err, found.Text())
	})
	cmd.Flags().IntVar(&q.Most, "most", 0, "how many sources, up to 20")
	cmd.Flags().StringArrayVar(&q.Only, "site", nil, "keep to this domain; may be repeated")
	cmd.Flags().BoolVar(&optional, "optional", false, "succeed if no service is set up, and say so")
	return cmd
}
