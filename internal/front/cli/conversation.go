package cli

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/spf13/cobra"

	"outrigger/internal/agent/run"
	"outrigger/internal/app"
)

func (p *program) conversationCommand() *cobra.Command {
	cmd := p.conversationListCommand("conversation", "List, read, resume and delete the conversations that ran on an engine")
	cmd.AddCommand(p.conversationListCommand("list", "List conversations, the latest first"),
		p.conversationShowCommand(), p.conversationResumeCommand(), p.conversationStopCommand(), p.conversationDeleteCommand())
	return cmd
}

func (p *program) conversationListCommand(use, short string) *cobra.Command {
	var f run.Filter
	var here bool
	cmd := &cobra.Command{
		Use: use, Short: short,
		RunE: p.withLocal(func(cmd *cobra.Command, _ []string, l *app.Local) (err error) {
			if here {
				if f.Folder, err = os.Getwd(); err != nil {
					return err
				}
			}
			all, err := l.ListRuns(cmd.Context(), f)
			if err != nil {
				return err
			}
			return p.print(all, func(w io.Writer) {
				rows := [][]string{{"ID", "WHEN", "ENGINE", "STATE", "FOLDER", "TITLE"}}
				for _, c := range all {
					state := string(c.State)
					if c.Activity == run.Waiting {
						state = "waits for you"
					}
					rows = append(rows, []string{c.ID, when(c.Updated), c.Engine, state, c.Folder, c.Title})
				}
				tableOr(w, rows, "There are no conversations: `outrigger run TASK` begins one.")
			})
		}),
	}
	cmd.Flags().IntVarP(&f.Most, "limit", "n", 50, "how many to list; 0 lists all")
	cmd.Flags().BoolVar(&here, "here", false, "only those in this folder")
	return p.jsonFlag(cmd)
}

func (p *program) conversationShowCommand() *cobra.Command {
	return p.jsonFlag(&cobra.Command{
		Use: "show ID", Short: "Print a conversation's transcript", Args: cobra.ExactArgs(1),
		RunE: p.withLocal(func(cmd *cobra.Command, args []string, l *app.Local) error {
			u, err := l.Transcript(cmd.Context(), idOf(args[0]), math.MaxInt32)
			if err != nil {
				return err
			}
			return p.print(u, func(w io.Writer) {
				c := u.Info
				fmt.Fprintf(w, "%s on %s in %s\nReach: %s, enforced by: %s\n\n", c.ID, c.Engine, plain(c.Folder), cmp.Or(c.Fence.Reach, "write"), c.EnforcedBy())
				p.printTranscript(w, u.Entries)
			})
		}),
	})
}

func (p *program) conversationResumeCommand() *cobra.Command {
	var o turnOptions
	cmd := &cobra.Command{
		Use: "resume ID TASK", Short: "Go on with a conversation, on its own engine and in its own folder", Args: cobra.MinimumNArgs(1),
		RunE: p.withLocal(func(cmd *cobra.Command, args []string, l *app.Local) (err error) {
			if o.ID = args[0]; idOf(o.ID) == "" {
				return usagef("give a conversation's id")
			} else if o.Prompt, err = p.task(args[1:]); err != nil {
				return err
			}
			return p.turn(cmd.Context(), l, o, nil)
		}),
	}
	p.turnFlags(cmd, &o)
	return cmd
}

func (p *program) conversationStopCommand() *cobra.Command {
	return p.jsonFlag(&cobra.Command{
		Use: "stop ID", Short: "Interrupt a conversation's turn, and end its engine", Args: cobra.ExactArgs(1),
		RunE: p.withLocal(func(cmd *cobra.Command, args []string, l *app.Local) error {
			info, err := l.StopRun(cmd.Context(), idOf(args[0]))
			if err != nil {
				return err
			}
			return p.print(info, func(w io.Writer) { fmt.Fprintf(w, "%s is not running. Its last turn: %s.\n", info.ID, info.State) })
		}),
	})
}

func (p *program) conversationDeleteCommand() *cobra.Command {
	return p.jsonFlag(&cobra.Command{
		Use: "delete ID...", Short: "Delete conversations, first stopping any that is live", Args: cobra.MinimumNArgs(1),
		RunE: p.withLocal(func(cmd *cobra.Command, args []string, l *app.Local) error {
			type deletion struct {
				ID      string `json:"id"`
				Deleted bool   `json:"deleted"`
			}
			var all []deletion
			for _, arg := range args {
				found, err := l.DeleteRun(cmd.Context(), idOf(arg))
				if err != nil {
					return err
				}
				all = append(all, deletion{idOf(arg), found})
			}
			return p.print(all, func(w io.Writer) {
				for _, d := range all {
					if d.Deleted {
						fmt.Fprintf(w, "Deleted %s.\n", d.ID)
					} else {
						fmt.Fprintf(w, "There is no conversation %s, so nothing was deleted.\n", plain(d.ID))
					}
				}
			})
		}),
	})
}
