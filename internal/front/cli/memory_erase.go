package cli

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"outrigger/internal/workspace/memory"
)

var (
	askErase    = phrase{"Erase this for good? [y/n]", "永久删除这条记忆吗？[y/n]"}
	askPurge    = phrase{"Erase the %d rejected memories for good? [y/n]", "永久删除 %d 条已拒绝的记忆吗？[y/n]"}
	askPurgeAll = phrase{"Erase all %d memories of this project for good? [y/n]", "永久删除此项目的全部 %d 条记忆吗？[y/n]"}
)

func (p *program) printErased(n int, err error) error {
	if err != nil {
		return err
	}
	return p.print(map[string]int{"erased": n}, func(w io.Writer) { fmt.Fprintf(w, "Erased %d.\n", n) })
}

func (p *program) memoryDelete() *cobra.Command {
	var yes bool
	cmd := p.jsonFlag(&cobra.Command{
		Use: "delete ID", Short: "Show one memory, and erase exactly that", Args: cobra.ExactArgs(1),
		RunE: p.withMemory(nil, func(ctx context.Context, args []string, project *memory.Project) error {
			r, err := project.Find(ctx, args[0])
			if err != nil {
				return err
			}
			writeMemory(p.stderr, r)
			if err = p.agreed(yes, askErase); err == nil {
				_, err = project.Forget(ctx, r.Text, r.Hash)
			}
			return p.printErased(1, err)
		}),
	})
	yesFlag(cmd, &yes)
	return cmd
}

func (p *program) memoryForget() *cobra.Command {
	var hash string
	cmd := p.jsonFlag(&cobra.Command{
		Use: "forget FILE --sha256 HASH", Short: "Erase the memory whose text is exactly a file's bytes; - is standard input", Args: cobra.ExactArgs(1),
		RunE: p.withMemory(nil, func(ctx context.Context, args []string, project *memory.Project) error {
			if info, err := os.Stat(args[0]); args[0] != "-" && (err != nil || info.IsDir()) {
				return fmt.Errorf("nothing was forgotten: %q is no file, and memories are never chosen by a folder, a pattern or a subject", args[0])
			}
			return p.reading(args[0], func(from io.Reader) error {
				text, err := io.ReadAll(io.LimitReader(from, memory.LongestText+1))
				if err == nil {
					_, err = project.Forget(ctx, string(text), idOf(hash))
				}
				return p.printErased(1, err)
			})
		}),
	})
	cmd.Flags().StringVar(&hash, "sha256", "", "the `hash` of those bytes")
	return cmd
}

func (p *program) memoryPurge() *cobra.Command {
	var all, yes bool
	cmd := p.jsonFlag(&cobra.Command{
		Use: "purge", Short: "Erase the rejected memories",
		RunE: p.withMemory(nil, func(ctx context.Context, _ []string, project *memory.Project) error {
			status, err := project.Status(ctx)
			if err != nil {
				return err
			}
			question, n := askPurge, status.Records[memory.Rejected]
			if all {
				question, n = askPurgeAll, n+status.Records[memory.Approved]+status.Records[memory.Draft]
			}
			if err := p.agreed(yes, question, n); err != nil {
				return err
			}
			return p.printErased(project.Purge(ctx, all))
		}),
	})
	cmd.Flags().BoolVar(&all, "all", false, "erase every memory of this project, and what was observed")
	yesFlag(cmd, &yes)
	return cmd
}

func (p *program) memorySweep() *cobra.Command {
	return p.jsonFlag(&cobra.Command{
		Use: "sweep", Short: "Erase the memories that have expired",
		RunE: p.withMemory(map[string]int{"erased": 0}, func(ctx context.Context, _ []string, project *memory.Project) error {
			return p.printErased(project.Sweep(ctx))
		}),
	})
}
