package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"outrigger/internal/app"
	"outrigger/internal/base/conversation"
	"outrigger/internal/base/hook"
	"outrigger/internal/host"
)

// longestEvent bounds a hook's input, which may hold a whole file or tool result.
const longestEvent = 64 << 20

func (p *program) hookCommand() *cobra.Command {
	var serve bool
	var run string
	cmd := &cobra.Command{
		Use:   "hook HOST",
		Short: "Decide one event of a host's, read from standard input",
		Long:  "Decide one event of a host's, read from standard input. Hosts run this.\nIf the event cannot be read, the exit code is 2, which makes a host refuse the call.",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			h, err := findHost(args[0], func(h host.Host) bool { return h.Hooks.Decode != nil })
			if err != nil {
				return err
			}
			if err := p.hook(cmd.Context(), h, serve, run); err != nil {
				p.tell(hook.Failure("hook", err, true).Reason)
				return exitCode(2)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&serve, "serve", false, "also start the server, when a conversation or a turn begins")
	homeFlag(cmd)
	runFlag(cmd, &run)
	return cmd
}

// findHost returns the host of that name, among those that fit.
func findHost(name string, fits func(host.Host) bool) (host.Host, error) {
	var names []string
	for _, h := range slices.DeleteFunc(app.Hosts(), func(h host.Host) bool { return !fits(h) }) {
		if strings.EqualFold(h.Command, name) {
			return h, nil
		}
		names = append(names, h.Command)
	}
	return host.Host{}, usagef("unknown host %q: use %s", name, strings.Join(names, ", "))
}

// homeFlag is for commands that hosts run, since hosts strip the environment.
func homeFlag(cmd *cobra.Command) {
	cmd.Flags().Func("home", "the `folder` where state lives, in place of OUTRIGGER_HOME", func(home string) error {
		return os.Setenv("OUTRIGGER_HOME", home)
	})
}

// runFlag is for commands that an engine of ours runs.
func runFlag(cmd *cobra.Command, run *string) {
	cmd.Flags().StringVar(run, "run", "", "the `id` of the conversation, if Outrigger runs it on an engine")
}

func (p *program) hook(ctx context.Context, h host.Host, serve bool, run string) error {
	debug.SetGCPercent(800) // the process ends before most garbage would matter
	input, err := io.ReadAll(io.LimitReader(p.stdin, longestEvent+1))
	if err != nil {
		return err
	} else if len(input) > longestEvent {
		return fmt.Errorf("the event is larger than %d MiB", longestEvent>>20)
	}
	input = bytes.TrimPrefix(input, []byte("\uFEFF")) // PowerShell's pipes add one
	e, err := h.Hooks.Decode(input)
	if err != nil || e.Kind == "" {
		return err
	}
	l, err := p.local()
	if err != nil {
		return err
	}
	defer l.Close() //nolint:errcheck // every write has been committed
	l.Brief = true
	var store *conversation.Store
	l.Conversations = sync.OnceValues(func() (_ *conversation.Store, err error) {
		store, err = conversation.Open(l.Home)
		return store, err
	})
	defer func() {
		if store != nil {
			_ = store.Leave() // likewise
		}
	}()
	folder, _ := os.Getwd()
	e.Host, e.Run, e.Folder = h.Command, run, cmp.Or(e.Folder, folder)
	d := l.Pipeline().Decide(ctx, &e)
	if serve && (e.Kind == hook.Start || e.Kind == hook.Prompt) {
		if _, err := p.server(ctx); err != nil {
			d.Warning = strings.TrimSpace(d.Warning + "\n" + hook.Failure("server", err, false).Warning)
		}
	}
	output, err := h.Hooks.Encode(input, e, d)
	if err == nil {
		_, err = p.stdout.Write(output)
	}
	return err
}
