package cli

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"outrigger/internal/app"
)

func (p *program) trustCommand() *cobra.Command {
	cmd := p.changeTrust("trust [FOLDER]", "Trust a project, so that its own settings are read", true, (*app.Local).Trust)
	cmd.AddCommand(p.changeTrust("remove [FOLDER]", "Stop trusting a project", false, (*app.Local).Distrust), p.jsonFlag(&cobra.Command{
		Use: "list", Short: "List the trusted projects",
		RunE: p.withLocal(func(_ *cobra.Command, _ []string, l *app.Local) error {
			folders, err := l.TrustedFolders()
			if err != nil {
				return err
			}
			return p.print(folders, func(w io.Writer) {
				rows := [][]string{{"FOLDER", "SINCE"}}
				for _, f := range folders {
					rows = append(rows, []string{f.Path, f.Since.Local().Format(time.DateOnly)})
				}
				tableOr(w, rows, "No project is trusted. `outrigger trust` trusts the one that you are in.")
			})
		}),
	}))
	return cmd
}

func (p *program) changeTrust(use, short string, trusted bool, change func(*app.Local, string) (string, error)) *cobra.Command {
	return p.jsonFlag(&cobra.Command{
		Use: use, Short: short, Args: cobra.MaximumNArgs(1),
		RunE: p.inFolder(func(_ *cobra.Command, args []string, l *app.Local, folder string) error {
			if len(args) > 0 {
				folder = args[0]
			}
			root, err := change(l, folder)
			if err != nil {
				return err
			}
			return p.print(map[string]any{"path": root, "trusted": trusted}, func(w io.Writer) {
				fmt.Fprintln(w, plain(root), map[bool]string{true: "is trusted.", false: "is no longer trusted."}[trusted])
			})
		}),
	})
}

// noteSkipped explains an answer in which a project's own rules had no part.
func (p *program) noteSkipped(l *app.Local, folder string) {
	if root, files, _ := l.Skipped(folder); files != nil { // the list of trusted folders has just been read
		p.notef("Skipped %s, because %s is not trusted: see `outrigger trust`.", strings.Join(files, ", "), root)
	}
}
