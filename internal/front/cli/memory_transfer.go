package cli

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"outrigger/internal/app"
	"outrigger/internal/workspace/memory"
)

var (
	askImport        = phrase{"Agents will recall the %d that this file calls approved. Do you vouch for them? [y/n]", "该文件中标为已批准的 %d 条记忆将被智能体回忆。你确认它们可信吗？[y/n]"}
	askRestoreMemory = phrase{"Replace this project's memory with the backup? [y/n]", "用备份替换此项目的记忆吗？[y/n]"}
)

func (p *program) memoryExport() *cobra.Command {
	var all bool
	cmd := p.jsonFlag(&cobra.Command{
		Use: "export", Short: "Print the approved memories as JSON, for import to read",
		RunE: p.withMemory(nil, func(ctx context.Context, _ []string, project *memory.Project) error {
			found, err := project.Export(ctx, all)
			if err != nil {
				return err
			}
			data, err := memory.Encode(found)
			if err == nil {
				_, err = p.stdout.Write(data)
			}
			return err
		}),
	})
	cmd.Flags().BoolVar(&all, "all", false, "include drafts and rejected ones")
	return cmd
}

func (p *program) memoryImport() *cobra.Command {
	var drafts, yes bool
	cmd := p.jsonFlag(&cobra.Command{
		Use: "import FILE", Short: "Add the memories of an export; - is standard input", Args: cobra.ExactArgs(1),
		RunE: p.withLocal(func(cmd *cobra.Command, args []string, l *app.Local) error {
			var found []memory.Record
			if err := p.reading(args[0], func(from io.Reader) (err error) { found, err = memory.Decode(from); return err }); err != nil {
				return fmt.Errorf("nothing was imported from %s: %w", args[0], err)
			}
			if drafts {
				memory.Unapprove(found)
			}
			approved := 0
			for _, r := range found {
				if r.State == memory.Approved {
					approved++
				}
			}
			if err := p.agreed(yes || approved == 0, askImport, approved); err != nil {
				return fmt.Errorf("%w; with --drafts you can review each first", err)
			}
			return l.Memory().Create(".", func(project *memory.Project) error { return p.printImported(project.Import(cmd.Context(), found)) })
		}),
	})
	cmd.Flags().BoolVar(&drafts, "drafts", false, "bring the approved ones in as drafts")
	yesFlag(cmd, &yes)
	return cmd
}

func (p *program) printImported(done memory.Imported, err error) error {
	if err != nil {
		return err
	}
	return p.print(done, func(w io.Writer) { fmt.Fprintf(w, "Added %d; %d were here already.\n", done.Added, done.Known) })
}

func (p *program) memoryBackup() *cobra.Command {
	return p.jsonFlag(&cobra.Command{
		Use: "backup FILE", Short: "Copy this project's whole store to a new file", Args: cobra.ExactArgs(1),
		RunE: p.withMemory(nil, func(ctx context.Context, args []string, project *memory.Project) error {
			if err := project.Backup(ctx, args[0]); err != nil {
				return err
			}
			return p.print(map[string]string{"file": args[0]}, func(w io.Writer) { fmt.Fprintf(w, "Saved %s.\n", plain(args[0])) })
		}),
	})
}

func (p *program) memoryRestore() *cobra.Command {
	var yes bool
	cmd := p.jsonFlag(&cobra.Command{
		Use: "restore FILE", Short: "Replace this project's memory with a backup, keeping what it replaces", Args: cobra.ExactArgs(1),
		RunE: p.withLocal(func(cmd *cobra.Command, args []string, l *app.Local) error {
			if err := p.agreed(yes, askRestoreMemory); err != nil {
				return err
			}
			done, err := l.Memory().Restore(cmd.Context(), ".", args[0])
			if err != nil {
				return err
			}
			return p.print(done, func(w io.Writer) {
				if fmt.Fprintf(w, "Restored %d.\n", done.Records); done.Before != "" {
					fmt.Fprintf(w, "What was there before is kept in %s.\n", plain(done.Before))
				}
			})
		}),
	})
	yesFlag(cmd, &yes)
	return cmd
}

func (p *program) memoryProjects() *cobra.Command {
	return p.jsonFlag(&cobra.Command{
		Use: "projects", Short: "List the projects that have memory, and where each was last seen",
		RunE: p.withLocal(func(_ *cobra.Command, _ []string, l *app.Local) error {
			all, err := l.Memory().Entries()
			if err != nil {
				return err
			}
			return p.print(all, func(w io.Writer) {
				rows := [][]string{{"ID", "FOLDER"}}
				for _, e := range all {
					if _, err := os.Stat(e.Path); err != nil {
						e.Path += " (not there now)"
					}
					rows = append(rows, []string{e.ID, e.Path})
				}
				table(w, rows)
			})
		}),
	})
}

func (p *program) memoryAdopt() *cobra.Command {
	return p.jsonFlag(&cobra.Command{
		Use: "adopt ID", Short: "Copy another folder's memory here, as after cloning the project again", Args: cobra.ExactArgs(1),
		RunE: p.withLocal(func(cmd *cobra.Command, args []string, l *app.Local) error {
			return p.printImported(l.Memory().Adopt(cmd.Context(), ".", args[0]))
		}),
	})
}
