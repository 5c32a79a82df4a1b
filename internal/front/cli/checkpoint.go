package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"outrigger/internal/app"
	"outrigger/internal/workspace/checkpoint"
	"outrigger/internal/workspace/tree"
)

func (p *program) checkpointCommands() []*cobra.Command {
	checkpoints := &cobra.Command{Use: "checkpoint", Short: "Save this project's files, compare them and put them back"}
	checkpoints.AddCommand(p.checkpointCreate(), p.checkpointList(), p.checkpointDiff(), p.checkpointPin(), p.checkpointRestore(), p.checkpointPrepare())
	hunks := &cobra.Command{Use: "hunk", Short: "See which lines each call of an agent's changed, and revert them"}
	hunks.AddCommand(p.hunkList(), p.hunkRevert())
	return []*cobra.Command{checkpoints, p.undoCommand(), hunks}
}

func (p *program) checkpointCreate() *cobra.Command {
	var pin bool
	cmd := p.jsonFlag(&cobra.Command{
		Use: "create [LABEL]", Short: "Save the project as it is now", Args: cobra.ArbitraryArgs,
		RunE: p.withLocal(func(cmd *cobra.Command, args []string, l *app.Local) error {
			s, err := l.Checkpoints()
			if err != nil {
				return err
			}
			s.Brief = true
			var made struct {
				checkpoint.Checkpoint
				Skipped []tree.Skip `json:"skipped"`
			}
			err = s.With(cmd.Context(), ".", func(project *checkpoint.Project) (err error) {
				if made.Checkpoint, err = project.Create(cmd.Context(), checkpoint.Checkpoint{Label: strings.Join(args, " "), Pinned: pin}); err != nil {
					return err
				}
				if err := project.Tidy(cmd.Context(), time.Now(), false); err != nil {
					p.notef("Old checkpoints could not be removed: %v", err)
				}
				made.Skipped, err = project.Skipped(made.Checkpoint)
				return err
			})
			if err != nil {
				return err
			}
			return p.print(made, func(w io.Writer) {
				fmt.Fprintf(w, "Saved checkpoint %s.\n", made.ID)
				writeSkips(w, "Not saved:", made.Skipped)
			})
		}),
	})
	cmd.Flags().BoolVar(&pin, "pin", false, "keep it for good")
	return cmd
}

func (p *program) checkpointList() *cobra.Command {
	var most int
	cmd := p.jsonFlag(&cobra.Command{
		Use: "list", Short: "List this project's checkpoints, newest first",
		RunE: p.withLocal(func(cmd *cobra.Command, _ []string, l *app.Local) error {
			var found []checkpoint.Checkpoint
			err := l.WithCheckpoints(cmd.Context(), ".", func(project *checkpoint.Project) (err error) {
				found, err = project.List(most)
				return err
			})
			if err != nil && !errors.Is(err, checkpoint.ErrNone) {
				return err
			}
			return p.print(found, func(w io.Writer) { writeCheckpoints(w, found) })
		}),
	})
	cmd.Flags().IntVarP(&most, "limit", "n", 0, "list only so many")
	return cmd
}

func (p *program) checkpointDiff() *cobra.Command {
	var to string
	var names bool
	cmd := p.jsonFlag(&cobra.Command{
		Use: "diff [ID [PATH...]]", Short: "Show what has changed since a checkpoint, by default the newest", Args: cobra.ArbitraryArgs,
		RunE: p.withLocal(func(cmd *cobra.Command, args []string, l *app.Local) error {
			var diff *checkpoint.Diff
			err := l.WithCheckpoints(cmd.Context(), ".", func(project *checkpoint.Project) error {
				name, paths, err := nameAndPaths(project, args)
				if err != nil {
					return err
				}
				if diff, err = project.Diff(cmd.Context(), name, to, paths); err != nil || names {
					return err
				}
				show, err := l.Showable(project.Root)
				if err != nil {
					return err
				}
				return project.Patch(diff.Changes, show, 0)
			})
			if err != nil {
				return err
			}
			return p.print(diff, func(w io.Writer) { p.writeDiff(w, diff) })
		}),
	})
	cmd.Flags().StringVar(&to, "to", "", "compare with the checkpoint of this `id`, and not with the present")
	cmd.Flags().BoolVar(&names, "names", false, "list the files without their lines")
	return cmd
}

// nameAndPaths reads the arguments [ID [PATH...]].
func nameAndPaths(project *checkpoint.Project, args []string) (name string, paths []string, err error) {
	if len(args) == 0 {
		return "", nil, nil
	}
	paths, err = project.Inside(args[1:]...)
	return args[0], paths, err
}

func (p *program) checkpointPin() *cobra.Command {
	var remove bool
	cmd := p.jsonFlag(&cobra.Command{
		Use: "pin ID", Short: "Keep a checkpoint for good", Args: cobra.ExactArgs(1),
		RunE: p.withLocal(func(cmd *cobra.Command, args []string, l *app.Local) error {
			var c checkpoint.Checkpoint
			err := l.WithCheckpoints(cmd.Context(), ".", func(project *checkpoint.Project) (err error) {
				c, err = project.Pin(args[0], !remove)
				return err
			})
			if err != nil {
				return err
			}
			return p.print(c, func(w io.Writer) { writeCheckpoints(w, []checkpoint.Checkpoint{c}) })
		}),
	})
	cmd.Flags().BoolVar(&remove, "remove", false, "take the pin off again")
	return cmd
}

// checkpointPrepare is what a hook starts in the background.
func (p *program) checkpointPrepare() *cobra.Command {
	return &cobra.Command{
		Use: "prepare FOLDER", Short: "Make a conversation's first checkpoint, and remove old ones", Args: cobra.ExactArgs(1), Hidden: true,
		RunE: p.withLocal(func(cmd *cobra.Command, args []string, l *app.Local) error {
			s, err := l.Checkpoints()
			if err != nil {
				return err
			}
			return s.Prepare(cmd.Context(), args[0])
		}),
	}
}

func (p *program) hunkList() *cobra.Command {
	var f checkpoint.Filter
	var lines bool
	cmd := p.jsonFlag(&cobra.Command{
		Use: "list [PATH...]", Short: "List the runs of lines that calls changed, the latest call first", Args: cobra.ArbitraryArgs,
		RunE: p.withLocal(func(cmd *cobra.Command, args []string, l *app.Local) error {
			var found []checkpoint.Hunk
			err := l.WithCheckpoints(cmd.Context(), ".", func(project *checkpoint.Project) (err error) {
				if f.Paths, err = project.Inside(args...); err == nil && lines {
					f.Show, err = l.Showable(project.Root)
				}
				if err == nil {
					found, err = project.Hunks(cmd.Context(), f)
				}
				return err
			})
			if err != nil && !errors.Is(err, checkpoint.ErrNone) {
				return err
			}
			if f.Most > 0 && len(found) == f.Most {
				p.notef("There may be earlier hunks: --limit 0 lists all.")
			}
			return p.print(found, func(w io.Writer) { p.writeHunks(w, found, lines) })
		}),
	})
	cmd.Flags().StringVar(&f.Call, "call", "", "only those of the tool call with this `id`")
	cmd.Flags().StringVar(&f.Turn, "turn", "", "only those of the turn with this checkpoint's `id`")
	cmd.Flags().IntVarP(&f.Most, "limit", "n", 100, "list only so many")
	cmd.Flags().BoolVarP(&lines, "patch", "p", false, "show the lines too")
	return cmd
}
