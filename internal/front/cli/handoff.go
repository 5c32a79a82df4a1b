package cli

import (
	"errors"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"outrigger/internal/agent/handoff"
	"outrigger/internal/app"
	"outrigger/internal/host"
)

func (p *program) handoffCommand() *cobra.Command {
	var o turnOptions
	var hostName string
	cmd := &cobra.Command{
		Use:   "handoff [CONVERSATION] [--engine E | --host H [-- ARGS]]",
		Short: "Continue a conversation in another agent: by default, the latest in this folder",
		Long: "Make a brief of a conversation: its goal, decisions, changed files, open work and checkpoint.\n" +
			"Alone, this prints the brief. --engine runs it here, and --host opens that agent with it.",
		Example: "  outrigger handoff --engine codex --own-login\n  outrigger handoff --host claude",
		Args:    cobra.ArbitraryArgs,
		RunE: p.inFolder(func(cmd *cobra.Command, args []string, l *app.Local, folder string) error {
			var hostArgs []string
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args, hostArgs = args[:dash], args[dash:]
			}
			switch {
			case len(args) > 1 || len(hostArgs) > 0 && hostName == "":
				return usagef("name one conversation at most; arguments after -- are for a --host")
			case hostName != "" && (o.readOnly || o.yes || o.Fence.AskFirst):
				return usagef("--read-only, --ask and --yes are for an --engine; a host has its own, after --")
			case hostName == "" && o.Engine == "" && (o.OwnLogin || o.Model != ""):
				return usagef("say where to continue, with --engine or --host")
			}
			b, err := l.Handoff(cmd.Context(), strings.TrimSpace(strings.Join(args, "")), folder)
			switch {
			case err != nil:
				return err
			case o.Engine != "":
				o.Folder, o.Title, o.Prompt = b.Folder, handoff.Clip("Hand-off: "+b.Goal, 80), b.String()
				return p.turn(cmd.Context(), l, o, nil)
			case hostName == "":
				return p.print(b, func(w io.Writer) { p.writeExact(w, b.String()) })
			}
			h, err := findHost(hostName, func(h host.Host) bool { return h.Attach != nil })
			if err != nil {
				return err
			}
			tray := handoff.Tray{Home: l.Home, Host: h.Command, Folder: b.Folder}
			if err := errors.Join(os.Chdir(b.Folder), os.Setenv("PWD", b.Folder), tray.Leave(b)); err != nil {
				return err
			}
			p.notef("The next conversation in %s begins with the brief: tell it to continue.", h.Title)
			err = p.launch(cmd.Context(), h, app.Choice{Main: o.Model}, o.OwnLogin, hostArgs)
			_, tidying := tray.Take() // it did not start, or has ended
			return errors.Join(err, tidying)
		}),
	}
	cmd.Flags().StringVarP(&o.Engine, "engine", "e", "", "continue here, on one of those in 'outrigger engine list'")
	cmd.Flags().StringVar(&hostName, "host", "", "continue in that agent's own interface")
	cmd.Flags().BoolVar(&o.OwnLogin, "own-login", false, "use its own sign-in and models, as when our routes have run out")
	cmd.MarkFlagsMutuallyExclusive("engine", "host")
	p.turnFlags(cmd, &o)
	return cmd
}
