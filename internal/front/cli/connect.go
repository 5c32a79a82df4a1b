package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"outrigger/internal/app"
	"outrigger/internal/base/config"
	"outrigger/internal/gateway/provider"
	"outrigger/internal/host"
	"outrigger/internal/host/connect"
)

func connectable(h host.Host) bool { return h.Connect != nil }

type connectFlags struct {
	choice               app.Choice
	ownLogin, print, yes bool
}

// command returns the command line that these flags came from, for the user to read.
func (f connectFlags) command(h host.Host, args []string) string {
	words := []string{"outrigger", "connect", h.Command}
	for _, flag := range [][2]string{{"-m", f.choice.Main}, {"--small-model", f.choice.Small}, {"--subagent-model", f.choice.Subagent}} {
		if flag[1] != "" {
			words = append(words, flag[:]...)
		}
	}
	if f.ownLogin {
		words = append(words, "--own-login")
	}
	if len(args) > 0 {
		words = append(append(words, "--"), args...)
	}
	return strings.Join(words, " ")
}

func (p *program) connectCommand() *cobra.Command {
	var f connectFlags
	cmd := &cobra.Command{
		Use:   "connect HOST [-- ARGS]",
		Short: "Attach Outrigger to a host for good, by editing its settings",
		Long:  "Attach Outrigger to a host for good. It shows the change and asks, edits only its own\nkeys, and `outrigger disconnect HOST` undoes it.",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			h, err := findHost(args[0], connectable)
			if err != nil {
				return err
			}
			return p.connect(cmd.Context(), h, f, args[1:])
		},
	}
	modelFlags(cmd, &f.choice, &f.ownLogin)
	cmd.Flags().BoolVar(&f.print, "print", false, "change nothing, and print what could be set by hand")
	yesFlag(cmd, &f.yes)
	return p.jsonFlag(cmd)
}

func (p *program) connect(ctx context.Context, h host.Host, f connectFlags, args []string) error {
	request, err := p.hostRequest(ctx, h, f.choice, f.ownLogin)
	if err != nil {
		return err
	}
	request.Args, request.Dir = args, connect.Dir(request.Home, h.Command)
	c, err := h.Connect(request)
	if err != nil {
		return err
	}
	if f.print && c.Print != "" {
		return p.print(map[string]string{"text": c.Print}, func(w io.Writer) { fmt.Fprintln(w, strings.TrimSuffix(c.Print, "\n")) })
	}
	if _, err := hostProgram(h); err != nil && len(c.Commands) > 0 && !f.print {
		return err
	}
	plan, err := connect.NewPlan(request.Home, h.Command, &c)
	if err != nil {
		return err
	}
	if plan.Before != nil { // first undo what the last connection ran and this one does not
		dropped := slices.DeleteFunc(plan.Before.Undo, func(undo []string) bool {
			return slices.ContainsFunc(c.Undo, func(other []string) bool { return slices.Equal(undo, other) })
		})
		c.Commands = append(dropped, c.Commands...)
	}
	steps := append(describePlan(plan), describeCommands(c.Commands)...)
	for i := range steps {
		if request.Token != "" {
			steps[i].Value = strings.ReplaceAll(steps[i].Value, request.Token, provider.Redacted)
		}
	}
	if err := p.print(steps, func(w io.Writer) { writeSteps(w, steps) }); err != nil || f.print {
		return err
	}
	if builtByGoRun(request.Self) {
		return errors.New("`go run` does not keep this program, and without it the host would refuse every tool call: " +
			"run `go install ./cmd/outrigger`, and connect with that")
	}
	if err := p.agreed(f.yes, askConnect, h.Title); err != nil {
		return err
	}
	plan.After.Program, plan.After.Again = request.Self, f.command(h, args)
	if err := plan.Apply(request.Token); err != nil {
		return err
	}
	if err := p.runAll(ctx, c.Commands); err != nil {
		_ = p.runAll(ctx, c.Undo) // it may fail for the same reason
		undo, undoErr := connect.NewPlan(request.Home, h.Command, nil)
		if undoErr == nil {
			undoErr = undo.Apply("")
		}
		return errors.Join(fmt.Errorf("%w; %s is not connected", err, h.Title), undoErr)
	}
	p.notef("%s is connected. `outrigger disconnect %s` undoes it.", h.Title, h.Command)
	for _, note := range c.Notes {
		p.tell(note)
	}
	return nil
}

var askConnect = phrase{"Connect %s? [y/N]", "要连接 %s 吗？[y/N]"}

func builtByGoRun(program string) bool { return strings.Contains(program, "go-build") }

func (p *program) disconnectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "disconnect HOST", Short: "Undo `connect`, keeping whatever you have changed since", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			h, err := findHost(args[0], connectable)
			if err != nil {
				return err
			}
			return p.disconnect(cmd.Context(), h)
		},
	}
	cmd.Flags().BoolP("yes", "y", false, "accepted for scripts: this command does not ask")
	return p.jsonFlag(cmd)
}

func (p *program) disconnect(ctx context.Context, h host.Host) error {
	home, err := config.Home()
	if err != nil {
		return err
	}
	plan, err := connect.NewPlan(home, h.Command, nil)
	if err != nil {
		return err
	}
	if plan.Before == nil {
		p.notef("%s is not connected.", h.Title)
		return p.print([]step{}, func(io.Writer) {})
	}
	// A host that has been uninstalled has nothing left to undo.
	if err := p.runAll(ctx, plan.Before.Undo); err != nil && !errors.Is(err, exec.ErrNotFound) {
		return fmt.Errorf("%w; nothing else was changed", err)
	}
	if err := plan.Apply(""); err != nil {
		return err
	}
	steps := append(describeCommands(plan.Before.Undo), describePlan(plan)...)
	defer p.notef("%s is disconnected.", h.Title)
	return p.print(steps, func(w io.Writer) { writeSteps(w, steps) })
}

func (p *program) runAll(ctx context.Context, commands [][]string) error {
	for _, words := range commands {
		cmd := exec.CommandContext(ctx, words[0], words[1:]...)
		cmd.Stdout, cmd.Stderr = p.stderr, p.stderr
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("running %s: %w", words[0], err)
		}
	}
	return nil
}

// A step is one thing that connecting or disconnecting does. It holds no value
// of the user's, which may be a key, except the name of a model.
type step struct {
	Action string `json:"action"` // set, replace, add, restore, keep, write, remove or run
	File   string `json:"file,omitzero"`
	Key    string `json:"key,omitzero"`
	Value  string `json:"value,omitzero"`
}

func describePlan(plan *connect.Plan) (steps []step) {
	record, connecting := plan.After, plan.After != nil
	if !connecting {
		record = plan.Before
	}
	for _, edited := range record.Edited {
		for _, c := range edited.Changes {
			s := step{Action: "remove", File: edited.File, Key: strings.Join(c.Path, ".")}
			switch {
			case connecting:
				value, _ := host.Encode(c.Value) // it has been JSON before
				if s.Action, s.Value = "set", string(value); c.Replaced {
					s.Action = "replace"
				} else if c.Item {
					s.Action = "add"
				}
			case slices.Contains(plan.Kept, s.File+": "+s.Key):
				s.Action, s.Value = "keep", "(you have changed it; check that it works without Outrigger)"
				if was, ok := c.Was.(string); ok && strings.HasSuffix(strings.ToLower(s.Key), "model") {
					s.Value = fmt.Sprintf("(you have changed it; if to one of Outrigger's models, set it back to %q)", was)
				}
			case c.Replaced:
				s.Action = "restore"
			}
			steps = append(steps, s)
		}
	}
	for _, file := range record.Files {
		steps = append(steps, step{Action: map[bool]string{true: "write", false: "remove"}[connecting], File: file})
	}
	return steps
}

func describeCommands(commands [][]string) (steps []step) {
	for _, words := range commands {
		steps = append(steps, step{Action: "run", Value: strings.Join(words, " ")})
	}
	return steps
}

func writeSteps(w io.Writer, steps []step) {
	file := ""
	for _, s := range steps {
		if s.Key == "" {
			fmt.Fprintln(w, s.Action, plain(s.File+s.Value))
			continue
		}
		if s.File != file {
			file = s.File
			fmt.Fprintf(w, "In %s:\n", plain(file))
		}
		fmt.Fprintln(w, " ", strings.TrimSpace(fmt.Sprintf("%-7s %s %s", s.Action, plain(s.Key), plain(s.Value))))
	}
}
