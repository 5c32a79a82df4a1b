package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"outrigger/internal/app"
	"outrigger/internal/base/config"
	"outrigger/internal/workspace/memory"
)

var (
	askVerdict    = phrase{"Approve? [y]es, [n]o, [e]dit, [s]kip, [q]uit:", "批准吗？[y] 是，[n] 否，[e] 修改，[s] 跳过，[q] 退出："}
	askWording    = phrase{"Your wording, which approves it:", "请输入新的表述（输入后即批准）："}
	askApproveAll = phrase{"Let agents recall all of these? [y/n]", "让智能体回忆以上全部内容吗？[y/n]"}
)

// revisionFlags gives a command the flags that fill in a revision.
func revisionFlags(cmd *cobra.Command, rev *memory.Revision) {
	cmd.Flags().Func("topic", "file it under this `name`", func(name string) error { rev.Topic = &name; return nil })
	cmd.Flags().BoolFunc("pin", "recall it whatever the task", func(value string) error { rev.Pinned = new(value == "true"); return nil })
	cmd.Flags().Func("expires", "stop recalling it after this `time`, such as 30d, or never", func(after string) error {
		var d config.Duration
		if rev.Expires = new(time.Time); strings.EqualFold(after, "never") {
			return nil
		}
		err := d.UnmarshalText([]byte(after))
		*rev.Expires = time.Now().Add(d.Duration)
		return err
	})
}

func (p *program) memoryAdd() *cobra.Command {
	var rev memory.Revision
	cmd := p.jsonFlag(&cobra.Command{
		Use: "add TEXT", Short: "Save a memory of your own, already approved; - reads it from standard input", Args: cobra.MinimumNArgs(1),
		RunE: p.withLocal(func(cmd *cobra.Command, args []string, l *app.Local) error {
			text, err := p.words(args, 1<<20)
			if err != nil {
				return err
			}
			r := memory.Record{Text: text, Source: memory.User}
			rev.Apply(&r)
			if r, _, err = l.Memory().Save(cmd.Context(), ".", r); err != nil {
				return err
			}
			return p.print(r, func(w io.Writer) { writeMemory(w, r) })
		}),
	})
	revisionFlags(cmd, &rev)
	return cmd
}

func (p *program) memoryEdit() *cobra.Command {
	var rev memory.Revision
	var unpin bool
	cmd := p.jsonFlag(&cobra.Command{
		Use: "edit ID [TEXT]", Short: "Change a memory's words, topic, pin or expiry", Args: cobra.MinimumNArgs(1),
		RunE: p.withMemory(nil, func(ctx context.Context, args []string, project *memory.Project) error {
			text, err := p.words(args[1:], 1<<20)
			if err != nil {
				return err
			} else if len(args) > 1 {
				rev.Text = &text
			}
			if unpin {
				rev.Pinned = new(false)
			}
			if rev == (memory.Revision{}) {
				return usagef("give the new text, or a flag")
			}
			return p.printMemories(project.Revise(ctx, rev, args[0]))
		}),
	})
	revisionFlags(cmd, &rev)
	cmd.Flags().BoolVar(&unpin, "unpin", false, "take the pin off again")
	cmd.MarkFlagsMutuallyExclusive("pin", "unpin")
	return cmd
}

func (p *program) memoryVerdict(name string, state memory.State, short string) *cobra.Command {
	var all, yes bool
	cmd := p.jsonFlag(&cobra.Command{
		Use: name + " ID...", Short: short, Args: cobra.ArbitraryArgs,
		RunE: p.withMemory(nil, func(ctx context.Context, ids []string, project *memory.Project) error {
			if all == (len(ids) > 0) {
				return usagef("give either ids or --all: `outrigger memory list --drafts` shows what waits")
			}
			if all {
				drafts, err := project.List(ctx, memory.Draft, -1)
				asks := state == memory.Approved && len(drafts) > 0 && !yes
				for _, r := range drafts {
					if ids = append(ids, r.ID); asks {
						writeMemory(p.stderr, r)
					}
				}
				if err = errors.Join(err, p.agreed(!asks, askApproveAll)); err != nil {
					return err
				}
			}
			return p.printMemories(project.Revise(ctx, memory.Revision{State: state}, ids...))
		}),
	})
	cmd.Flags().BoolVar(&all, "all", false, "take every draft")
	yesFlag(cmd, &yes)
	return cmd
}

func (p *program) memoryReview() *cobra.Command {
	return p.jsonFlag(&cobra.Command{
		Use: "review", Short: "Go through the drafts, and decide on each; without a terminal, list them",
		RunE: p.withMemory([]memory.Record{}, func(ctx context.Context, _ []string, project *memory.Project) error {
			drafts, err := project.List(ctx, memory.Draft, -1)
			if err != nil {
				return err
			}
			d := p.askUser()
			if slices.Reverse(drafts); len(drafts) == 0 {
				p.notef("No draft waits.")
			}
			if d.replies == nil || p.json {
				return p.printMemories(drafts, nil)
			}
			for i := 0; i < len(drafts); i++ {
				fmt.Fprintf(p.stderr, "\n%d/%d  ", i+1, len(drafts))
				writeMemory(p.stderr, drafts[i])
				rev, quit := d.verdict()
				if quit {
					break
				} else if rev.State == "" {
					continue
				}
				if _, err := project.Revise(ctx, rev, drafts[i].ID); err != nil {
					p.notef("%v", err)
					i--
				}
			}
			return nil
		}),
	})
}

func (d *dialogue) verdict() (rev memory.Revision, quit bool) {
	for d.replies != nil {
		switch d.line(d.text(askVerdict)) {
		case "y", "yes", "是":
			return memory.Revision{State: memory.Approved}, false
		case "n", "no", "否":
			return memory.Revision{State: memory.Rejected}, false
		case "s", "skip":
			return rev, false
		case "q", "quit":
			return rev, true
		case "e", "edit":
			fmt.Fprint(d.stderr, d.text(askWording), " ")
			if text, err := d.replies.ReadString('\n'); err == nil && strings.TrimSpace(text) != "" {
				return memory.Revision{State: memory.Approved, Text: &text}, false
			}
		}
	}
	return rev, true
}
