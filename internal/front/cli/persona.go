package cli

import (
	"cmp"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"outrigger/internal/agent/persona"
	"outrigger/internal/base/config"
)

func (p *program) personaCommand() *cobra.Command {
	const short = "List the personas that a task or a subagent can have here"
	list := func(c projectCall) error {
		c.noteUntrusted("personas")
		return p.printPersonas(c.local.Personas(c.folder))
	}
	cmd := p.projectCommand("persona", short, nil, list)
	cmd.AddCommand(p.projectCommand("list", short, nil, list))
	return cmd
}

// noteUntrusted says so if the project has files of some kind, which their names give, that are not read.
func (c projectCall) noteUntrusted(kind string) {
	if root, files, _ := c.local.Skipped(c.folder); strings.Contains(strings.Join(files, " "), kind) {
		c.notef("The %s in %s are not read until you run `outrigger trust` there.", kind, root)
	}
}

func (p *program) printPersonas(all []persona.Persona, err error) error {
	if err != nil {
		return err
	}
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
	rows, cells := []row{}, [][]string{{"NAME", "MAY", "ISOLATION", "FROM", "DESCRIPTION"}}
	for _, one := range all {
		r := row{one.Name, one.Description, one.Source, cmp.Or(one.Reach, "write"), cmp.Or(one.DefaultIsolation, "none"), required(one.Inputs), required(one.Outputs), ""}
		if one.Problem != nil {
			r.Reach, r.Isolation, r.Problem = "", "", one.Problem.Error()
			p.tell(r.Problem)
		}
		rows, cells = append(rows, r), append(cells, []string{r.Name, cmp.Or(r.Reach, "(broken)"), r.Isolation, r.Source, r.Description})
	}
	return p.print(rows, func(w io.Writer) { table(w, cells) })
}

func required(terms []config.Term) (names []string) {
	for _, term := range terms {
		if term.Required {
			names = append(names, term.Name)
		}
	}
	return names
}
