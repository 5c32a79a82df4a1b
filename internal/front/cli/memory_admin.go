package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"outrigger/internal/agent/consolidate"
	"outrigger/internal/app"
	"outrigger/internal/base/job"
	"outrigger/internal/workspace/memory"
)

func (p *program) memoryStatus() *cobra.Command {
	type status struct {
		memory.Status
		Metrics map[string]map[string]int `json:"metrics"`
	}
	return p.jsonFlag(&cobra.Command{
		Use: "status", Short: "Check this project's store, and show what it holds and how it is used",
		RunE: p.withMemory(status{}, func(ctx context.Context, _ []string, project *memory.Project) error {
			var s status
			var errs [2]error
			s.Status, errs[0] = project.Status(ctx)
			s.Metrics, errs[1] = project.Metrics()
			if err := errors.Join(append(errs[:], project.Check(ctx))...); err != nil {
				return err
			}
			if s.Records[memory.Draft] > 0 {
				p.notef("Drafts wait for you: run `outrigger memory review`.")
			}
			return p.print(s, func(w io.Writer) {
				fmt.Fprintf(w, "Approved: %d, drafts: %d, rejected: %d; observations to consolidate: %d.\nKept in %s\n",
					s.Records[memory.Approved], s.Records[memory.Draft], s.Records[memory.Rejected], s.Observations, plain(s.Folder))
				rows := [][]string{{}, {"EVENT", "TIMES", "RECORDS"}}
				for _, event := range slices.Sorted(maps.Keys(s.Metrics)) {
					counts := s.Metrics[event]
					if rows = append(rows, []string{event, fmt.Sprint(counts["times"]), ""}); counts["records"] > 0 {
						rows[len(rows)-1][2] = fmt.Sprint(counts["records"])
					}
				}
				table(w, rows)
			})
		}),
	})
}

func (p *program) memoryReindex() *cobra.Command {
	return p.jsonFlag(&cobra.Command{
		Use: "reindex", Short: "Build the search index, the topic files and MEMORY.md anew",
		RunE: p.withMemory(nil, func(ctx context.Context, _ []string, project *memory.Project) error {
			n, err := project.Reindex(ctx)
			if err != nil {
				return err
			}
			return p.print(map[string]any{"indexed": n, "index": project.IndexPath()}, func(w io.Writer) {
				fmt.Fprintf(w, "Indexed %d, and wrote %s.\n", n, plain(project.IndexPath()))
			})
		}),
	})
}

func (p *program) memoryConsolidate() *cobra.Command {
	var folder string
	cmd := p.jsonFlag(&cobra.Command{
		Use: "consolidate", Short: "Have the second model turn what was said here into drafts, now",
		RunE: p.withLocal(func(cmd *cobra.Command, _ []string, l *app.Local) error {
			folder, err := filepath.Abs(folder)
			if err != nil {
				return err
			}
			j, err := l.Consolidate(cmd.Context(), folder)
			if err == nil {
				j, err = l.FollowJob(cmd.Context(), j.ID, p.tell)
			}
			if err != nil {
				return err
			} else if j.State != job.Done {
				return fmt.Errorf("consolidation %s: %s", j.State, j.Problem)
			}
			var r consolidate.Report
			if err := json.Unmarshal([]byte(j.Result), &r); err != nil {
				return err
			}
			return p.print(r, func(w io.Writer) {
				fmt.Fprintf(w, "Observations read: %d; notes refused: %d.\n", r.Observations, r.Refused)
				if !r.Shadow {
					fmt.Fprintf(w, "Drafts saved: %d. `outrigger memory review` goes through them.\n", len(r.Drafts))
					return
				}
				fmt.Fprintf(w, "Saved nothing, at the stage shadow. It would have saved %d:\n", len(r.Drafts))
				for _, draft := range r.Drafts {
					fmt.Fprintf(w, "  %s: %s\n", draft.Topic, plain(draft.Text))
				}
			})
		}),
	})
	cmd.Flags().StringVar(&folder, "folder", ".", "a `folder` in the project")
	return cmd
}

func (p *program) memorySkill() *cobra.Command {
	var description string
	cmd := p.jsonFlag(&cobra.Command{
		Use: "skill NAME [ID...]", Short: "Draft a skill from approved memories: by default, those of the topic NAME", Args: cobra.MinimumNArgs(1),
		RunE: p.withMemory(nil, func(ctx context.Context, args []string, project *memory.Project) error {
			file, err := project.DraftSkill(ctx, args[0], description, args[1:]...)
			if err != nil {
				return err
			}
			return p.print(map[string]string{"file": file}, func(w io.Writer) { fmt.Fprintf(w, "Wrote %s.\n", plain(file)) })
		}),
	})
	cmd.Flags().StringVar(&description, "description", "", "what the skill is for, and when to use it")
	return cmd
}
