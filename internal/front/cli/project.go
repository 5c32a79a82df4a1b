package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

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
	return p.jsonFlag(&cobra.Command{Use: use, Short: short, Args: args, RunE: p.withLocal(func(cmd *cobra.Command, args []string, l *app.Local) error {
		folder, err := os.Getwd()
		if err != nil {
			return err
		}
		return run(projectCall{p, cmd.Context(), l, folder, args})
	})})
}

func (c projectCall) say(data any, err error, text string) error {
	if err != nil {
		return err
	}
	return c.print(data, func(w io.Writer) { c.writeExact(w, text+"\n") })
}

// readText returns a file, or for "-" standard input, however it was saved.
func (p *program) readText(name string, most int64) (string, error) {
	in := p.stdin
	if name != "-" {
		f, err := os.Open(name)
		if err != nil {
			return "", err
		}
		defer f.Close() //nolint:errcheck // nothing was written
		in = f
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), most+1))
	if err == nil && int64(len(text)) > most {
		err = fmt.Errorf("the text is longer than %d MiB", most>>20)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n"), err
}
