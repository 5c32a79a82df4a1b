package cli

import "github.com/spf13/cobra"

func (p *program) documentCommand() *cobra.Command {
	var page int
	cmd := p.projectCommand("document FILE", "Print a PDF, docx, xlsx, pptx, notebook or HTML file as text", cobra.ExactArgs(1), func(c projectCall) error {
		e, err := c.local.ReadDocument(c.ctx, c.folder, c.args[0], page, page == 0)
		if err = c.say(e, err, e.Text); err == nil && page != 0 && !c.json {
			c.tell(e.Footer())
		}
		return err
	})
	cmd.Flags().IntVar(&page, "page", 0, "print only what an agent gets when it asks for this page")
	return cmd
}
