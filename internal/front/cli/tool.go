package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"outrigger/internal/app"
	"outrigger/internal/base/config"
	"outrigger/internal/base/tool"
	"outrigger/internal/front/mcp"
)

func (p *program) toolCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "tool", Short: "List and call the tools that agents get"}
	cmd.AddCommand(p.toolListCommand(), p.toolCallCommand(), p.toolSurfaceCommand())
	return cmd
}

func (p *program) toolListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Short: "List the tools that are on",
		RunE: p.withLocal(func(_ *cobra.Command, _ []string, l *app.Local) error {
			tools, err := l.EnabledTools()
			if err != nil {
				return err
			}
			return p.print(tools.Listings(), func(w io.Writer) {
				rows := [][]string{{"TOOL", "EFFECT", "DESCRIPTION"}}
				for _, l := range tools.Listings() {
					rows = append(rows, []string{l.Name, string(l.Effect), l.Description})
				}
				table(w, rows)
			})
		}),
	}
	p.jsonFlag(cmd)
	homeFlag(cmd)
	return cmd
}

func (p *program) toolCallCommand() *cobra.Command {
	var caller tool.Caller
	cmd := &cobra.Command{
		Use: "call NAME [INPUT]", Short: "Call a tool with a JSON object, or with - to read that from standard input",
		Args: cobra.RangeArgs(1, 2),
		RunE: p.withLocal(func(cmd *cobra.Command, args []string, l *app.Local) error {
			tools, err := l.EnabledTools()
			if err != nil {
				return err
			}
			t, err := tools.Find(args[0])
			if err != nil {
				return err
			}
			input, err := p.words(args[1:], longestEvent)
			if err != nil {
				return err
			}
			result, err := t.Answer(cmd.Context(), caller, jsontext.Value(input))
			if err != nil {
				return err
			}
			return p.print(result, func(w io.Writer) {
				p.writeExact(w, strings.TrimSuffix(result.Text, "\n")+"\n")
				if len(result.Images) > 0 {
					p.notef("The result has images too, which --json prints.")
				}
			})
		}),
	}
	folder, _ := os.Getwd() // without one, a tool that needs a folder says so
	cmd.Flags().StringVar(&caller.Conversation, "conversation", "", "the conversation that makes the call")
	cmd.Flags().StringVar(&caller.Folder, "folder", folder, "the folder that it works in")
	cmd.Flags().Lookup("folder").DefValue = "."
	runFlag(cmd, &caller.Run)
	p.jsonFlag(cmd)
	homeFlag(cmd)
	return cmd
}

func (p *program) toolSurfaceCommand() *cobra.Command {
	return p.jsonFlag(&cobra.Command{
		Use: "surface", Short: "Show the bytes of schema and guidance that a model is sent",
		RunE: func(*cobra.Command, []string) error {
			_, settings, err := loadSettings()
			if err != nil {
				return err
			}
			surface, err := app.Surface(settings)
			if err != nil {
				return err
			}
			return p.print(surface, func(w io.Writer) {
				rows := [][]string{{"WHAT", "BYTES", "DIGEST"}}
				for _, in := range surface {
					rows = append(rows, []string{in.Name, fmt.Sprint(in.Bytes), in.Digest})
				}
				table(w, rows)
			})
		},
	})
}

func (p *program) mcpCommand() *cobra.Command {
	var run string
	cmd := &cobra.Command{
		Use: "mcp", Short: "Serve the tools over MCP on standard input and output",
		RunE: p.withLocal(func(cmd *cobra.Command, _ []string, l *app.Local) error {
			settings, err := l.Settings()
			if err != nil {
				return err
			}
			var mu sync.Mutex
			var parsed []byte
			l.Settings = func() (*config.Settings, error) { // a mistake in the file leaves the last good settings
				mu.Lock()
				defer mu.Unlock()
				// It is parsed only if it has changed, since every relayed call comes by here.
				text, err := os.ReadFile(config.Path(l.Home))
				if (err == nil || errors.Is(err, fs.ErrNotExist)) && (parsed == nil || !bytes.Equal(text, parsed)) {
					if fresh, err := config.Parse(config.Path(l.Home), text); err == nil {
						settings, parsed = fresh, text
					}
				}
				return settings, nil
			}
			l.Ask = p.lastingAsk()
			folder, _ := os.Getwd() // without one, a tool that needs a folder says so
			return mcp.New(mcp.Options{Version: p.version, Folder: folder, Run: run, Local: l, Tools: l.EnabledTools}).Stdio(cmd.Context(), p.stdin, p.stdout)
		}),
	}
	runFlag(cmd, &run)
	homeFlag(cmd)
	return cmd
}
