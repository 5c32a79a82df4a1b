package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"outrigger/internal/front/admin"
	"outrigger/internal/front/daemon"
	"outrigger/internal/host"
)

// chosenToken returns OUTRIGGER_TOKEN, which replaces the generated agents' token.
func chosenToken() string { return strings.TrimSpace(os.Getenv("OUTRIGGER_TOKEN")) }

// access starts the server if need be, and returns what an agent needs to reach it.
func (p *program) access(ctx context.Context) (client *daemon.Client, access admin.Access, err error) {
	if client, err = p.server(ctx); err != nil {
		return nil, access, err
	}
	if err = client.Call(ctx, admin.OpAccess, nil, &access); err != nil {
		return nil, access, err
	}
	if token := chosenToken(); token != "" && token != access.Token {
		err = errors.New("the running server was started with a token other than this OUTRIGGER_TOKEN: run `outrigger stop`, then try again")
	}
	return client, access, err
}

func (p *program) tokenCommand() *cobra.Command {
	write := func(access admin.Access) error {
		return p.print(access, func(w io.Writer) { fmt.Fprintln(w, access.Token) })
	}
	show := func(cmd *cobra.Command, _ []string) error {
		_, access, err := p.access(cmd.Context())
		if err != nil {
			return err
		}
		return write(access)
	}
	rotate := func(cmd *cobra.Command, _ []string) error {
		var access admin.Access
		if err := p.ask(cmd.Context(), admin.OpRotate, nil, &access); err != nil {
			return err
		}
		p.notef("The old token no longer works. Launch your agents again.")
		return write(access)
	}
	cmd := p.jsonFlag(&cobra.Command{Use: "token", Short: "Print or replace the token that agents send as their API key", RunE: show})
	cmd.AddCommand(
		p.jsonFlag(&cobra.Command{Use: "show", Short: "Print the agents' token", RunE: show}),
		p.jsonFlag(&cobra.Command{Use: "rotate", Short: "Replace the agents' token, and print the new one", RunE: rotate}),
	)
	return cmd
}

func (p *program) envCommand() *cobra.Command {
	var shell string
	cmd := p.jsonFlag(&cobra.Command{
		Use:   "env",
		Short: "Print the variables that point any OpenAI or Anthropic client here",
		Example: `  eval "$(outrigger env)"
  outrigger env --shell fish | source
  outrigger env --shell powershell | Invoke-Expression`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			export := exporter(shell)
			if export == nil {
				return usagef("unknown shell %q: use sh, fish or powershell", shell)
			}
			_, access, err := p.access(cmd.Context())
			if err != nil {
				return err
			}
			env := host.Direct(access.URL, os.Getenv)
			maps.Copy(env, map[string]string{
				"OPENAI_BASE_URL": access.URL + "/v1", "OPENAI_API_KEY": access.Token,
				"ANTHROPIC_BASE_URL": access.URL, "ANTHROPIC_API_KEY": access.Token, "ANTHROPIC_AUTH_TOKEN": access.Token,
			})
			return p.print(env, func(w io.Writer) {
				for _, name := range slices.Sorted(maps.Keys(env)) {
					fmt.Fprintln(w, export(name, env[name]))
				}
			})
		},
	})
	cmd.Flags().StringVar(&shell, "shell", usualShell(), "sh, fish or powershell")
	return cmd
}

func usualShell() string {
	switch shell := os.Getenv("SHELL"); {
	case filepath.Base(shell) == "fish":
		return "fish"
	case filepath.Base(shell) == "pwsh", shell == "" && runtime.GOOS == "windows":
		return "powershell"
	}
	return "sh"
}

// exporter returns how a shell sets a variable, or nil for an unknown shell.
func exporter(shell string) func(name, value string) string {
	in := func(format string, escapes ...string) func(name, value string) string {
		return func(name, value string) string {
			return fmt.Sprintf(format, name, strings.NewReplacer(escapes...).Replace(value))
		}
	}
	switch strings.ToLower(shell) {
	case "sh", "bash", "zsh":
		return in("export %s='%s'", `'`, `'\''`)
	case "fish":
		return in("set -gx %s '%s';", `\`, `\\`, `'`, `\'`)
	case "powershell", "pwsh": // where typographic quotes end a string too
		return in("$env:%s = '%s'", `'`, `''`, `‘`, `‘‘`, `’`, `’’`, `‚`, `‚‚`, `‛`, `‛‛`)
	}
	return nil
}
