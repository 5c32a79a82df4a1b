// Package cli is the command line. Data goes to standard output, and progress and
// questions to standard error. Exit code 0 is success, 1 a failure and 2 a usage
// error.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"outrigger/internal/app"
)

// A program is one run of the command line.
type program struct {
	version        string
	stdin          io.Reader
	stdout, stderr io.Writer
	json           bool // --json was given; see [program.jsonFlag]
}

// Main runs the process's command line and returns its exit code.
func Main(version string) int {
	p := &program{version: version, stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	return p.run(context.Background(), os.Args[1:])
}

func (p *program) commands() []*cobra.Command {
	var launchers []*cobra.Command
	for _, h := range app.Hosts() {
		if h.Attach != nil {
			launchers = append(launchers, p.launchCommand(h))
		}
	}
	return slices.Concat(launchers, p.guardCommands(), p.checkpointCommands(), p.graphCommands(),
		p.runCommands(), p.engineCommands(), p.reviewCommands(), p.memoryCommands(),
		p.councilCommands(), p.teamCommands(), p.mcpServerCommands(), p.skillCommands(), p.mediaCommands(), []*cobra.Command{
			p.connectCommand(),
			p.disconnectCommand(),
			p.envCommand(),
			p.tokenCommand(),
			p.peopleCommand(),
			p.updateCommand(),
			p.evalCommand(),
			p.importCommand(),
			p.serveCommand(),
			p.stopCommand(),
			p.statusCommand(),
			p.consoleCommand(),
			p.doctorCommand(),
			p.conflictsCommand(),
			p.setupCommand(),
			p.providerCommand(),
			p.modelsCommand(),
			p.configCommand(),
			p.usageCommand(),
			p.toolCommand(),
			p.mcpCommand(),
			p.hookCommand(),
			p.approveCommand(),
		})
}

func (p *program) run(ctx context.Context, args []string) int {
	root := p.rootCommand()
	root.Version = p.version // no template is set here: running one makes the linker keep every method of every library
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetArgs(append([]string{}, args...))
	root.SetIn(p.stdin)
	root.SetOut(p.stdout)
	root.SetErr(p.stderr)
	root.AddCommand(p.commands()...)

	// Whatever fails before a command's own code runs is a mistake in its usage.
	began := false
	prepare(root, &began)
	cmd, err := root.ExecuteContextC(ctx)

	if code, ok := errors.AsType[exitCode](err); ok || err == nil {
		return int(code)
	}
	p.notef("outrigger: %v", err)
	if _, ok := errors.AsType[usageError](err); ok || !began {
		p.notef("Run `%s --help` for usage.", cmd.CommandPath())
		return 2
	}
	return 1
}

// prepare gives every command the same manners: it takes no arguments unless it
// says so, and a mistyped subcommand is a usage error with a suggestion.
func prepare(cmd *cobra.Command, began *bool) {
	if cmd.Args == nil {
		cmd.Args = noArguments
	}
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if run == nil {
			return cmd.Help()
		}
		*began = true
		return run(cmd, args)
	}
	cmd.SuggestionsMinimumDistance = 2
	for _, sub := range cmd.Commands() {
		prepare(sub, began)
	}
}

func noArguments(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return nil
	case !cmd.HasSubCommands():
		return usagef("unexpected argument %q", args[0])
	}
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return usagef("unknown command %q; did you mean %s?", args[0], strings.Join(near, " or "))
	}
	return usagef("unknown command %q", args[0])
}

// A usageError is a mistake in the command line itself.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// An exitCode ends the program with that code. The reason has been shown already.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit code ", int(c)) }
