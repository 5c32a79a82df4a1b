package cli

import (
	"cmp"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"outrigger/internal/app"
	"outrigger/internal/base/config"
)

func (p *program) personaCommand() *cobra.Command {
	const short = "List the personas that a task or a subagent can have here"
	cmd := p.personaListCommand("persona", short)
	cmd.AddCommand(p.personaListCommand("list", short))
	return cmd
}

func (p *program) personaListCommand(use, short string) *cobra.Command {
	type row struct {
		Name        string   `json:"name"`
		Description string   `json:"description"`
		Source      string   `json:"source"`
		Reach       string   `json:"reach"`
		Isolation   string   `json:"isolation"`
		Inputs      []string `json:"required_inputs"`
		Outputs     []string `json:"required_outputs"`
		Problem     string   `json:"problem,omitempty"`
	}
	required := func(terms []config.Term) (names []string) {
		for _, term := range terms {
			if term.Required {
				names = append(names, term.Name)
			}
		}
		return names
	}
	return p.jsonFlag(&cobra.Command{
		Use: use, Short: short,
		RunE: p.withLocal(func(_ *cobra.Command, _ []string, l *app.Local) error {
			folder, _ := os.Getwd() // without one, there is no project
			all, err := l.Personas(folder)
			if err != nil {
				return err
			}
			if root, files, _ := l.Skipped(folder); strings.Contains(strings.Join(files, " "), "personas") {
				p.notef("The personas in %s are not read until you run `outrigger trust` there.", root)
			}
			rows, cells := []row{}, [][]string{{"NAME", "MAY", "ISOLATION", "FROM", "DESCRIPTION"}}
			for _, one := range all {
				r := row{one.Name, one.Description, one.Source, cmp.Or(one.Reach, "write"), cmp.Or(one.DefaultIsolation, "none"), required(one.Inputs), required(one.Outputs), ""}
				if one.Problem != nil {
					r.Reach, r.Isolation, r.Problem = "", "", one.Problem.Error()
					p.notef("%s", r.Problem)
				}
				rows, cells = append(rows, r), append(cells, []string{r.Name, cmp.Or(r.Reach, "(broken)"), r.Isolation, r.Source, r.Description})
			}
			return p.print(rows, func(w io.Writer) { table(w, cells) })
		}),
	})
}
