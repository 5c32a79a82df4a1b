package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"outrigger/internal/app"
)

// A projectCall is one run of a command that is about the project in the current folder.
type projectCall struct {
	*program
	ctx    context.Context
	local  *app.Local
	folder string
	args   []string
}

func (p *program) projectCommand(use, short string, args cobra.PositionalArgs, run func(projectCall) error) *cobra.Command {
	return p.jsonFlag(&cobra.Command{Use: use, Short: short, Args: args, RunE: p.inFolder(func(cmd *cobra.Command, args []string, l *app.Local, folder string) error {
		return run(projectCall{p, cmd.Context(), l, folder, args})
	})})
}

func (c projectCall) say(data any, err error, text string) error {
	if err != nil {
		return err
	}
	return c.print(data, func(w io.Writer) { c.writeExact(w, text+"\n") })
}
