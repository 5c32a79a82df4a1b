package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"outrigger/internal/agent/run"
	"outrigger/internal/app"
	"outrigger/internal/base/hook"
)

func (p *program) runCommands() []*cobra.Command {
	return []*cobra.Command{p.runCommand(), p.conversationCommand(), p.personaCommand(), p.jobsCommand()}
}

// turnOptions are what every command that begins a turn takes.
type turnOptions struct {
	run.Request
	yes, readOnly bool
}

func (p *program) turnFlags(cmd *cobra.Command, o *turnOptions) {
	flags := cmd.Flags()
	flags.StringVarP(&o.Model, "model", "m", "", "auto, a group or provider/model (default: the default_model setting)")
	flags.BoolVar(&o.readOnly, "read-only", false, "allow no change and no shell")
	flags.BoolVar(&o.Fence.AskFirst, "ask", false, "ask before anything that may change files, and not only before what is risky")
	flags.BoolVarP(&o.yes, "yes", "y", false, "approve whatever would be asked; what is forbidden stays so")
	p.jsonFlag(cmd)
}

func (p *program) runCommand() *cobra.Command {
	var o turnOptions
	var latest bool
	var casting app.Casting
	cmd := &cobra.Command{
		Use:   "run [flags] TASK",
		Short: "Do one task on an engine, the built-in one by default",
		Long: "Do one task on an engine, the built-in one by default. With - or no TASK, it is read from standard input.\n" +
			"On a terminal it asks for approvals, and a line that you type steers the turn. Elsewhere what needs approval is refused.",
		Example: "  outrigger run \"fix the failing test\"\n  outrigger run --engine codex -m daily \"add a --verbose flag\"\n  outrigger run -c \"now document it\"",
		Args:    cobra.ArbitraryArgs,
		RunE: p.withLocal(func(cmd *cobra.Command, args []string, l *app.Local) (err error) {
			if o.Prompt, err = p.task(args); err != nil {
				return err
			}
			if o.Folder, err = os.Getwd(); err != nil {
				return err
			}
			if latest {
				if o.ID, err = latestIn(cmd.Context(), l, o.Folder); err != nil {
					return err
				}
			} else if cmd.Flags().Changed("resume") && idOf(o.ID) == "" {
				return usagef("--resume needs a conversation's id")
			}
			if casting.Persona == "" && casting.Inputs == nil && casting.Isolation == "" {
				return p.turn(cmd.Context(), l, o, nil)
			} else if o.ID != "" {
				return usagef("a conversation keeps its persona and its folder, so they cannot be given again")
			}
			cast, err := l.Cast(cmd.Context(), o.Request, casting)
			if err != nil {
				return err
			}
			o.Request = cast.Request
			for _, notice := range cast.Notices {
				p.tell(notice)
			}
			return p.turn(cmd.Context(), l, o, func(ctx context.Context, out run.Outcome) []string { return l.Conclude(ctx, cast, out) })
		}),
	}
	flags := cmd.Flags()
	flags.StringVarP(&o.Engine, "engine", "e", "", "one of those in 'outrigger engine list' (default: the engines.default setting)")
	flags.BoolVar(&o.OwnLogin, "own-login", false, "use the engine's own sign-in and models")
	flags.StringVar(&o.ID, "resume", "", "go on with the conversation of that `id`, or steer its turn if one is under way")
	flags.BoolVarP(&latest, "continue", "c", false, "go on with the latest conversation in this folder")
	flags.StringVar(&casting.Persona, "persona", "", "one of those in 'outrigger persona list'")
	flags.Func("input", "one of the persona's inputs, as `NAME=VALUE`", func(pair string) error {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return errors.New("write it as NAME=VALUE")
		} else if casting.Inputs == nil {
			casting.Inputs = map[string]string{}
		}
		casting.Inputs[name] = value
		return nil
	})
	flags.StringVar(&casting.Isolation, "isolation", "", "worktree, to work in a git worktree of its own, or none (default: the persona's)")
	p.turnFlags(cmd, &o)
	cmd.MarkFlagsMutuallyExclusive("resume", "continue")
	return cmd
}

// task returns the words of a command line, or else standard input.
func (p *program) task(args []string) (string, error) {
	task := strings.Join(args, " ")
	if task == "-" || task == "" && !isTerminal(p.stdin) {
		var err error
		if task, err = p.readText("-", run.LongestPrompt); err != nil {
			return "", fmt.Errorf("reading the task: %w", err)
		}
	}
	if task = strings.TrimSpace(task); task == "" {
		return "", usagef("say what the task is, in quotes or on standard input")
	}
	return task, nil
}

func latestIn(ctx context.Context, l *app.Local, folder string) (string, error) {
	all, err := l.ListRuns(ctx, run.Filter{Folder: folder})
	for _, info := range all {
		if info.Parent == "" && !info.Delegated {
			return info.ID, nil
		}
	}
	return "", cmp.Or(err, errors.New("no conversation has run in this folder: `outrigger conversation list` shows them all"))
}

// turn runs one turn in the foreground, and prints how it went. conclude, if any, has more to say of that.
func (p *program) turn(ctx context.Context, l *app.Local, o turnOptions, conclude func(context.Context, run.Outcome) []string) error {
	if o.ID, o.Env = idOf(o.ID), os.Environ(); o.readOnly {
		o.Fence.Reach = hook.Reading
	}
	if o.yes {
		o.Approvals = run.Allowing
	} else if isTerminal(p.stdin) && isTerminal(p.stderr) {
		o.Approvals = run.Asking
	}
	interrupted, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	l.Ask = p.lastingAsk()
	screen := &turnScreen{program: p, local: l, live: !p.json && isTerminal(p.stdout), asks: o.Approvals == run.Asking}
	var out run.Outcome
	receipt, err := l.Send(ctx, o.Request)
	if err == nil && receipt.Steered {
		return p.print(map[string]any{"id": receipt.ID, "steered": true}, func(io.Writer) { p.notef("That was added to the turn under way.") })
	} else if err == nil {
		out, err = screen.follow(ctx, receipt.Cursor, interrupted.Done(), stop)
	}
	if conclude != nil {
		for _, notice := range conclude(ctx, out) {
			p.tell(notice)
			out.Notices = append(out.Notices, notice)
		}
	}
	if err != nil {
		return err
	}
	err = p.print(out, func(w io.Writer) {
		if !screen.live && out.Text != "" {
			p.writeExact(w, out.Text+"\n")
		}
	})
	if out.State != run.Failed || out.Input+out.Calls > 0 { // one that never began has nothing to go on from
		p.tell(footer(out))
	}
	return cmp.Or(err, out.Err())
}

func footer(out run.Outcome) string {
	on := out.Engine
	if out.Route != "" {
		on += ", " + out.Route
	}
	if out.EnforcedBy != "guards" && out.EnforcedBy != "both" && out.Calls > 0 {
		on += "; the guards saw only the calls that it asked about"
	}
	return fmt.Sprintf("[%s; %d tokens in, %d out. Go on with: outrigger run --resume %s TASK]", on, out.Input, out.Output, out.ID)
}
