package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"outrigger/internal/app"
	"outrigger/internal/workspace/checkpoint"
)

var askTakeBack = phrase{
	"Make these changes? The present state is saved first. [y/N]",
	"要进行这些更改吗？当前状态会先被保存。[y/N]",
}

// A takingBack is one of the commands that preview a plan, ask, and apply it.
type takingBack struct {
	plan  func(*checkpoint.Project, context.Context, string, checkpoint.Options) (*checkpoint.Plan, error)
	title func(*checkpoint.Plan) string
	force string // what --force does, if there is one

	yes, preview bool
	options      checkpoint.Options
}

func (p *program) checkpointRestore() *cobra.Command {
	return p.takeBackCommand(&cobra.Command{
		Use: "restore ID [PATH...]", Short: "Put the files back as they were at a checkpoint", Args: cobra.MinimumNArgs(1),
		Long: "Put the files back as they were at a checkpoint, whoever has changed them since.\n" +
			"The present state is saved first. Git's HEAD, index and branches stay as they are.",
	}, &takingBack{
		plan: (*checkpoint.Project).PlanRestore, force: "restore the whole project, and not only the folder that the checkpoint was made for",
		title: func(plan *checkpoint.Plan) string { return "Restore checkpoint " + describeCheckpoint(plan.Checkpoint) },
	})
}

func (p *program) undoCommand() *cobra.Command {
	return p.takeBackCommand(&cobra.Command{
		Use: "undo [ID [PATH...]]", Short: "Take back what an agent changed in its last turn", Args: cobra.ArbitraryArgs,
		Long: "Take back what an agent changed in its last turn, or in the turn with that checkpoint's id.\n" +
			"Your own edits are kept, and the present state is saved first. Run it again for the turn before.",
	}, &takingBack{
		plan: (*checkpoint.Project).PlanUndo, force: "also put back the turn's files that someone else has, or may have, changed",
		title: func(plan *checkpoint.Plan) string { return "Undo turn " + describeCheckpoint(plan.Checkpoint) },
	})
}

func (p *program) hunkRevert() *cobra.Command {
	return p.takeBackCommand(&cobra.Command{
		Use: "revert ID", Short: "Take back one hunk, and keep the rest of its file", Args: cobra.ExactArgs(1),
	}, &takingBack{
		plan: (*checkpoint.Project).PlanRevert,
		title: func(plan *checkpoint.Plan) string {
			return "Revert a hunk of turn " + describeCheckpoint(plan.Checkpoint)
		},
	})
}

func (p *program) takeBackCommand(cmd *cobra.Command, t *takingBack) *cobra.Command {
	cmd.RunE = p.withLocal(func(cmd *cobra.Command, args []string, l *app.Local) error {
		return p.takeBack(cmd.Context(), l, t, args)
	})
	yesFlag(cmd, &t.yes)
	cmd.Flags().BoolVar(&t.preview, "preview", false, "only show what would change")
	if t.force != "" {
		cmd.Flags().BoolVar(&t.options.Force, "force", false, t.force)
	}
	return p.jsonFlag(cmd)
}

func (p *program) takeBack(ctx context.Context, l *app.Local, t *takingBack, args []string) error {
	var plan *checkpoint.Plan
	err := l.WithCheckpoints(ctx, ".", func(project *checkpoint.Project) (err error) {
		var name string
		if name, t.options.Paths, err = nameAndPaths(project, args); err == nil {
			plan, err = t.plan(project, ctx, name, t.options)
		}
		return err
	})
	if err != nil {
		return err
	}
	write := func(w io.Writer) {
		fmt.Fprintln(w, plain(t.title(plan)))
		writeChanges(w, plan.Changes)
		writeSkips(w, "Left alone:", plan.Kept)
		if len(plan.Changes) == 0 {
			fmt.Fprintln(w, "There is nothing to change.")
		}
		if plan.Forcible {
			fmt.Fprintf(w, "To put back more of these, give the id %s and --force.\n", plan.Checkpoint.ID)
		}
	}
	if t.preview {
		return p.print(plan, write)
	}
	previewed := !t.yes && len(plan.Changes) > 0
	if previewed {
		write(p.stderr)
		if err := p.agreed(false, askTakeBack); err != nil {
			return err
		}
	}
	kept := len(plan.Kept)
	err = l.WithCheckpoints(ctx, ".", func(project *checkpoint.Project) error { return project.Apply(ctx, plan) })
	if err != nil && plan.Saved == "" {
		return err
	}
	return errors.Join(err, p.print(plan, func(w io.Writer) {
		if !previewed || len(plan.Kept) != kept {
			write(w)
		}
		if plan.Saved != "" {
			fmt.Fprintf(w, "To take this back: outrigger checkpoint restore %s\n", plan.Saved)
		}
	}))
}

func describeCheckpoint(c checkpoint.Checkpoint) string {
	return strings.TrimSuffix(fmt.Sprintf("%s (%s): %s", c.ID, strings.TrimSuffix(c.Time.Format(checkpointTime)+", "+c.Host, ", "), c.Label), ": ")
}
