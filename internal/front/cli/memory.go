package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"outrigger/internal/app"
	"outrigger/internal/workspace/memory"
)

func (p *program) memoryCommands() []*cobra.Command {
	cmd := p.memoryStatus()
	cmd.Use, cmd.Short = "memory", "Review and search what agents know about this project"
	cmd.AddCommand(p.memoryAdd(), p.memorySearch(), p.memoryShow(), p.memoryList(), p.memoryReview(),
		p.memoryVerdict("approve", memory.Approved, "Let agents recall drafts, or confirm that stale memories still hold"),
		p.memoryVerdict("reject", memory.Rejected, "Keep memories from agents, and their words from coming back as drafts"),
		p.memoryEdit(), p.memoryDelete(), p.memoryForget(), p.memoryPurge(), p.memorySweep(),
		p.memoryExport(), p.memoryImport(), p.memoryBackup(), p.memoryRestore(), p.memoryProjects(), p.memoryAdopt(),
		p.memoryStatus(), p.memoryReindex(), p.memoryConsolidate(), p.memorySkill())
	return []*cobra.Command{cmd, p.handoffCommand()}
}

// withMemory makes a command's RunE of a function that needs this project's memory. If there is
// none, the command prints nothing as its data, or without that fails.
func (p *program) withMemory(nothing any, run func(context.Context, []string, *memory.Project) error) func(*cobra.Command, []string) error {
	return p.withLocal(func(cmd *cobra.Command, args []string, l *app.Local) error {
		err := l.Memory().With(".", func(project *memory.Project) error { return run(cmd.Context(), args, project) })
		if !errors.Is(err, memory.ErrNone) {
			return err
		}
		if _, displaced := errors.AsType[memory.Displaced](err); !displaced {
			err = fmt.Errorf("%w: agents save drafts, and `outrigger memory add TEXT` saves your own", err)
		}
		if nothing == nil {
			return err
		}
		p.notef("outrigger: %v", err)
		return p.print(nothing, func(io.Writer) {})
	})
}

// memorySearch and memoryShow may be run by agents, so they have only a [memory.Reader].
func (p *program) memorySearch() *cobra.Command {
	var most int
	cmd := p.jsonFlag(&cobra.Command{
		Use: "search WORDS", Short: "Find approved memories by words, identifiers or paths", Args: cobra.MinimumNArgs(1),
		RunE: p.withMemory([]memory.Record{}, func(ctx context.Context, args []string, project *memory.Project) error {
			if most < 1 || most > 1000 {
				return usagef("--limit must be from 1 to 1000")
			}
			found, err := project.Reader().Search(ctx, strings.Join(args, " "), most)
			if err == nil && len(found) == 0 {
				p.notef("No approved memory matches.")
			}
			return p.printMemories(found, err)
		}),
	})
	cmd.Flags().IntVarP(&most, "limit", "n", 10, "show only so many")
	return cmd
}

func (p *program) memoryShow() *cobra.Command {
	var exact bool
	var around uint8
	cmd := p.jsonFlag(&cobra.Command{
		Use: "show ID", Short: "Show an approved memory", Args: cobra.ExactArgs(1),
		RunE: p.withMemory(nil, func(ctx context.Context, args []string, project *memory.Project) error {
			if around > 0 {
				return p.printMemories(project.Reader().Timeline(ctx, args[0], int(around)))
			}
			r, err := project.Reader().Get(ctx, args[0])
			if err != nil {
				return err
			}
			return p.print(r, func(w io.Writer) {
				if exact {
					p.writeExact(w, r.Text)
					return
				}
				writeMemory(w, r)
				fmt.Fprintln(w, "sha256", r.Hash)
			})
		}),
	})
	cmd.Flags().Uint8Var(&around, "timeline", 0, "also show the `N` saved before it, and after")
	cmd.Flags().BoolVar(&exact, "exact", false, "print the bytes of its text alone")
	return cmd
}

func (p *program) memoryList() *cobra.Command {
	var drafts, rejected bool
	var most int
	cmd := p.jsonFlag(&cobra.Command{
		Use: "list", Short: "List the approved memories, newest first",
		RunE: p.withMemory([]memory.Record{}, func(ctx context.Context, _ []string, project *memory.Project) error {
			state := memory.Approved
			if drafts {
				state = memory.Draft
			} else if rejected {
				state = memory.Rejected
			}
			if most <= 0 {
				most = -1
			}
			found, err := project.List(ctx, state, most)
			if len(found) == most {
				p.notef("There may be older ones: --limit 0 lists all.")
			}
			return p.printMemories(found, err)
		}),
	})
	cmd.Flags().BoolVar(&drafts, "drafts", false, "list those that wait for you instead")
	cmd.Flags().BoolVar(&rejected, "rejected", false, "list those that you rejected instead")
	cmd.Flags().IntVarP(&most, "limit", "n", 100, "list only so many")
	cmd.MarkFlagsMutuallyExclusive("drafts", "rejected")
	return cmd
}

// printMemories passes an error on.
func (p *program) printMemories(found []memory.Record, err error) error {
	if err != nil {
		return err
	}
	return p.print(found, func(w io.Writer) {
		for _, r := range found {
			writeMemory(w, r)
		}
	})
}

func writeMemory(w io.Writer, r memory.Record) {
	about := []string{r.ID, string(r.State), r.Created.Local().Format(time.DateOnly), r.Topic, strings.TrimSpace("by " + string(r.Source) + " " + r.Host)}
	if r.Pinned {
		about = append(about, "pinned")
	}
	if r.Expired() {
		about = append(about, "expired")
	} else if !r.Expires.IsZero() {
		about = append(about, "until "+r.Expires.Local().Format(time.DateOnly))
	}
	if r.Stale != "" {
		about = append(about, "possibly stale: "+r.Stale)
	}
	fmt.Fprintln(w, plain(strings.Join(about, "  ")))
	for line := range strings.SplitSeq(r.Text, "\n") {
		fmt.Fprintln(w, "  "+plain(line))
	}
}
