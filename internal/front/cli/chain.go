package cli

import (
	"cmp"
	"io"
	"time"

	"github.com/spf13/cobra"

	"outrigger/internal/agent/chain"
)

func (p *program) chainCommand() *cobra.Command {
	const short = "List the hook chains in force here"
	cmd := p.projectCommand("chain", short, nil, projectCall.listChains)
	cmd.AddCommand(
		p.projectCommand("list", short, nil, projectCall.listChains),
		p.projectCommand("log", "Show when chains last fired, and what came of it", nil, projectCall.logChains),
	)
	return cmd
}

func (c projectCall) listChains() error {
	c.noteUntrusted("chains")
	rules, err := c.local.Chains(c.folder)
	if err != nil {
		return err
	}
	cells := [][]string{{"NAME", "FROM", "ON", "MATCH", "OUTPUT", "RUN", "TELL"}}
	for _, r := range rules {
		cells = append(cells, []string{r.Name, cmp.Or(r.Project, "user"), r.On, r.Match, r.Output, r.Run, r.Tell})
	}
	return c.print(rules, func(w io.Writer) { table(w, cells) })
}

func (c projectCall) logChains() error {
	firings, err := chain.Log{Home: c.local.Home}.Firings()
	if err != nil {
		return err
	}
	cells := [][]string{{"TIME", "CHAIN", "OUTCOME", "FOLDER", "DETAIL"}}
	for _, f := range firings {
		cells = append(cells, []string{f.Time.Local().Format(time.DateTime), f.Chain, string(f.Outcome), f.Folder, f.Detail})
	}
	return c.print(firings, func(w io.Writer) { table(w, cells) })
}
