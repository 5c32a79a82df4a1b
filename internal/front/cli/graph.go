package cli

import (
	"bufio"
	"fmt"
	"io"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"outrigger/internal/app"
	"outrigger/internal/workspace/graph"
	"outrigger/internal/workspace/graph/index"
)

func (p *program) graphCommands() []*cobra.Command {
	cmd := &cobra.Command{
		Use: "graph", Short: "Search the project's code, and follow its calls",
		Long: "Search the project's code, and follow its calls. Each question first brings the index up to date.\n\n" +
			"A SYMBOL is a name (Close, Server.Close), a file, or a file with a name or a line (server.go:Close, server.go:120).",
	}
	words, one := cobra.MinimumNArgs(1), cobra.ExactArgs(1)
	cmd.AddCommand(
		p.graphIndexCommand(), p.graphRefreshCommand(),
		p.question("search WORDS...", "Find declarations by their names, comments and paths", words, "limit"),
		p.question("explore WORDS...", "Show the source that bears on a question, with its neighbours", words, "tokens"),
		p.question("explain SYMBOL", "Show all that is known of a symbol", one, "limit"),
		p.question("callers SYMBOL", "List what calls or uses a symbol", one, "depth limit"),
		p.question("callees SYMBOL", "List what a symbol calls", one, "depth limit"),
		p.question("path FROM TO", "Show a shortest chain of calls between two symbols", cobra.ExactArgs(2), ""),
		p.question("affected [SYMBOL...]", "List what a change reaches, and the tests to run", cobra.ArbitraryArgs, "diff limit"),
		p.question("overview", "Show the project's modules, hubs and clusters", nil, "limit"),
		p.question("status", "Show what the index holds, and which files were skipped", nil, "limit"),
		p.graphExportCommand(),
	)
	return []*cobra.Command{cmd, p.question("map [FILE...]", "Outline the project, or what matters to some files", cobra.ArbitraryArgs, "tokens")}
}

// inProject gives a command its --folder, and runs it there.
func (p *program) inProject(cmd *cobra.Command, run func(l *app.Local, folder string, args []string) error) *cobra.Command {
	folder := cmd.Flags().String("folder", ".", "a folder of the project")
	cmd.RunE = p.withLocal(func(_ *cobra.Command, args []string, l *app.Local) error {
		// Nearly all that is allocated lives until the command ends, or dies with its file.
		defer debug.SetMemoryLimit(debug.SetMemoryLimit(700 << 20))
		defer debug.SetGCPercent(debug.SetGCPercent(300))
		absolute, err := filepath.Abs(*folder)
		if err != nil {
			return err
		}
		return run(l, absolute, args)
	})
	return cmd
}

// question makes the command of one kind of question, with the flags that it names.
func (p *program) question(use, short string, args cobra.PositionalArgs, flags string) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: args}
	q, diff := graph.Question{Kind: cmd.Name()}, ""
	for flag := range strings.FieldsSeq(flags) {
		switch {
		case flag == "limit":
			cmd.Flags().IntVar(&q.Limit, flag, graph.DefaultLimit, "the most items in a list")
		case flag == "depth":
			cmd.Flags().IntVar(&q.Depth, flag, 1, "how many calls to follow")
		case flag == "diff":
			cmd.Flags().StringVar(&diff, flag, "", "a file with a unified diff that has been applied, or - for standard input")
		case q.Kind == "map":
			cmd.Flags().IntVar(&q.Tokens, flag, graph.DefaultMapTokens, "the budget")
		default:
			cmd.Flags().IntVar(&q.Tokens, flag, graph.DefaultExploreTokens, "the budget")
		}
	}
	return p.inProject(p.jsonFlag(cmd), func(l *app.Local, folder string, args []string) (err error) {
		switch q.Kind {
		case "affected", "map":
			q.Targets = args
		case "path":
			q.Query, q.To = args[0], args[1]
		default:
			q.Query = strings.Join(args, " ")
		}
		switch {
		case min(q.Limit, q.Depth, q.Tokens) < 0:
			return usagef("a depth, a limit or a budget cannot be negative")
		case q.Kind == "affected" && (diff == "") == (len(args) == 0):
			return usagef("name symbols or files, or else give a diff, as in `git diff HEAD | outrigger graph affected --diff -`")
		case diff != "":
			if q.Diff, err = p.readText(diff, 64<<20); err != nil {
				return fmt.Errorf("reading the diff: %w", err)
			}
			q.Diff += "\n" // an empty diff is still one
		}
		g, err := l.Graph(cmd.Context(), folder, index.Options{Progress: p.progressBar()})
		if err != nil {
			return err
		}
		answer, err := g.Ask(cmd.Context(), folder, q)
		if err != nil {
			return err
		}
		return p.print(answer, func(w io.Writer) { writeCode(w, answer.String()) })
	})
}

// writeCode writes lines as [plain] text, but for their tabs.
func writeCode(w io.Writer, text string) {
	for line := range strings.Lines(text) {
		cells := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		for i, cell := range cells {
			cells[i] = plain(cell)
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
}

// progressBar draws on a terminal, once the work has lasted long enough to be noticed.
func (p *program) progressBar() func(done, total int) {
	if !isTerminal(p.stderr) {
		return nil
	}
	const width = 30
	next, drawn := time.Now().Add(300*time.Millisecond), 0
	return func(done, total int) {
		if done >= total && drawn > 0 {
			fmt.Fprint(p.stderr, "\r", strings.Repeat(" ", drawn), "\r")
		} else if done < total && time.Now().After(next) {
			filled := width * done / total
			drawn, _ = fmt.Fprintf(p.stderr, "\rIndexing [%s%s] %2d%%", strings.Repeat("=", filled), strings.Repeat(" ", width-filled), 100*done/total)
			next = time.Now().Add(100 * time.Millisecond)
		}
	}
}

func (p *program) graphIndexCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "index", Short: "Bring the index up to date"}
	fresh := cmd.Flags().Bool("fresh", false, "build it anew")
	return p.inProject(p.jsonFlag(cmd), func(l *app.Local, folder string, _ []string) error {
		report, err := l.SyncGraph(cmd.Context(), folder, index.Options{Fresh: *fresh, Progress: p.progressBar()})
		if err != nil {
			return err
		}
		return p.print(report, func(w io.Writer) {
			fmt.Fprintf(w, "Files: %d; read %d, linked %d, removed %d.\n", report.Files, report.Read, report.Linked, report.Removed)
			for _, skip := range report.Skipped {
				fmt.Fprintf(w, "Skipped %s: %s\n", plain(skip.Path), skip.Reason)
			}
		})
	})
}

func (p *program) graphRefreshCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "refresh", Short: "Update the index and the next conversation's map, as hooks do", Hidden: true}
	return p.inProject(cmd, func(l *app.Local, folder string, _ []string) error {
		time.Sleep(200 * time.Millisecond) // the hook and its host go first
		return l.RefreshGraph(cmd.Context(), folder)
	})
}

func (p *program) graphExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "export [SYMBOL]", Short: "Draw the modules, or what is around a symbol", Args: cobra.MaximumNArgs(1),
		Long: "Draw the modules, or what is around a symbol.\n\nWith --json, print one edge a line: those around the symbol, or else all.",
	}
	var q graph.Question
	cmd.Flags().StringVar(&q.Format, "format", "mermaid", graph.Formats)
	cmd.Flags().IntVar(&q.Depth, "depth", 2, "how many edges to follow from the symbol")
	cmd.Flags().IntVar(&q.Limit, "limit", graph.DefaultViewNodes, "the most nodes")
	p.jsonFlag(cmd).MarkFlagsMutuallyExclusive("json", "format")
	return p.inProject(cmd, func(l *app.Local, folder string, args []string) error {
		if _, err := (graph.View{}).Draw(q.Format); err != nil {
			return usageError{err}
		}
		g, err := l.Graph(cmd.Context(), folder, index.Options{Progress: p.progressBar()})
		if err != nil {
			return err
		}
		edges := g.Edges()
		if q.Query = strings.Join(args, ""); q.Query != "" || !p.json {
			view, err := g.ViewOf(folder, q)
			if err != nil {
				return err
			}
			if edges = view.Edges(); !p.json {
				text, err := view.Draw(q.Format)
				writeCode(p.stdout, text)
				return err
			}
		}
		w := bufio.NewWriter(p.stdout)
		encoder := jsontext.NewEncoder(w, jsontext.AllowInvalidUTF8(true))
		for edge := range edges {
			if err := json.MarshalEncode(encoder, &edge); err != nil {
				return err
			}
		}
		return w.Flush()
	})
}
