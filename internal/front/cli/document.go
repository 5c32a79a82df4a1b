package cli

import (
	"github.com/spf13/cobra"

	"outrigger/internal/workspace/document"
)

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

// pdfCommand is the helper in which a PDF is read.
func (p *program) pdfCommand() *cobra.Command {
	return &cobra.Command{
		Use: document.HelperCommand + " ORDER", Short: "Read the PDF on standard input", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return document.Help(cmd.Context(), args[0], cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
}
