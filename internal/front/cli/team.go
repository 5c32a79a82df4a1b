package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"outrigger/internal/agent/team"
	"outrigger/internal/app"
	"outrigger/internal/base/jsonfile"
	"outrigger/internal/workspace/board"
)

func (p *program) teamCommands() []*cobra.Command {
	team := p.boardCommand("team", "Plan tasks for a team of agents, each in a worktree of its own")
	team.AddCommand(p.boardCommand("board", "Show the tasks and the members"), p.taskShowCommand(), p.taskAddCommand(), p.taskPlanCommand(), p.taskClaimCommand(),
		p.reportCommand("done", board.Done, "Finish a task that you have claimed"),
		p.reportCommand("fail", board.Failed, "Give up a task that you have claimed"),
		p.reportCommand("ask", board.NeedsReview, "Park a task that you have claimed, until a person answers"),
		p.orderCommand(board.Answer, "Answer a task that needs review, so that its owner goes on"),
		p.orderCommand(board.Rerun, "Reopen a task that failed or was cancelled"),
		p.orderCommand(board.Release, "Take a task from its owner, and reopen it"),
		p.orderCommand(board.Cancel, "Cancel a task"),
		p.projectCommand("needs ID OTHER", "Make a task wait for another", cobra.ExactArgs(2), func(c projectCall) error {
			id, err := taskID(c.args[0])
			need, otherErr := taskID(c.args[1])
			return c.showTask(cmp.Or(err, otherErr), func(b *board.Board) (board.Task, error) { return b.Require(c.ctx, app.User, id, need) })
		}))
	team.AddCommand(p.memberCommands()...)
	return []*cobra.Command{team, p.worktreeCommand()}
}

func (c projectCall) showTask(err error, change func(*board.Board) (board.Task, error)) error {
	b, openErr := c.local.Board(c.folder)
	if err = cmp.Or(err, openErr); err != nil {
		return err
	}
	t, err := change(b)
	return c.say(t, err, t.Line())
}

func taskID(arg string) (int, error) {
	id, err := strconv.Atoi(strings.TrimPrefix(strings.TrimSpace(arg), "#"))
	if err != nil || id < 1 {
		return 0, usagef("%q is not a task's number", arg)
	}
	return id, nil
}

func (p *program) boardCommand(use, short string) *cobra.Command {
	var most int
	cmd := p.projectCommand(use, short, nil, func(c projectCall) error {
		b, err := c.local.Board(c.folder)
		if err != nil {
			return err
		}
		var out struct {
			board.View
			Members []team.Status `json:"members"`
		}
		if out.View, err = b.View(c.ctx, max(most, 0)); err != nil {
			return err
		} else if out.Members, err = c.local.Members(c.ctx, c.folder); err != nil {
			return err
		}
		return p.print(out, func(w io.Writer) {
			fmt.Fprintln(w, out.Summary())
			var tasks, members [][]string
			for _, t := range out.Tasks {
				tasks = append(tasks, []string{fmt.Sprint(t.ID), t.Title, t.Standing()})
			}
			for _, m := range out.Members {
				members = append(members, []string{m.Name, m.Role, m.Engine, m.Standing()})
			}
			if table(w, tasks); members != nil {
				table(w, append([][]string{{}, {"MEMBER", "ROLE", "ENGINE", "STATE"}}, members...))
			}
		})
	})
	cmd.Flags().IntVarP(&most, "limit", "n", 50, "how many tasks to list, those that need attention first")
	return cmd
}

func (p *program) taskShowCommand() *cobra.Command {
	return p.projectCommand("show ID", "Show a task, with its ledger", cobra.ExactArgs(1), func(c projectCall) error {
		id, err := taskID(c.args[0])
		b, openErr := c.local.Board(c.folder)
		if err = cmp.Or(err, openErr); err != nil {
			return err
		}
		t, err := b.Get(c.ctx, id)
		ledger, ledgerErr := b.Ledger(c.ctx, id)
		text := strings.TrimSpace(t.Line() + "\n" + t.Detail)
		if t.Conversation != "" {
			text += "\nIts conversation is " + t.Conversation + "."
		}
		for _, e := range ledger {
			text += strings.TrimSuffix(fmt.Sprintf("\n%s  %s %s: %s", e.At.Format("Jan 2 15:04:05"), e.Who, e.Did, strings.ReplaceAll(e.Note, "\n", "\n    ")), ": ")
		}
		return c.say(struct {
			board.Task
			Ledger []board.Entry `json:"ledger"`
		}{t, ledger}, cmp.Or(err, ledgerErr), text)
	})
}

func (c projectCall) plan(drafts ...board.Draft) error {
	ids, notices, err := c.local.PlanTasks(c.ctx, c.folder, app.User, drafts...)
	for _, notice := range notices {
		c.tell(notice)
	}
	return c.say(map[string][]int{"ids": ids}, err, strings.Trim(fmt.Sprint(ids), "[]"))
}

func (p *program) taskAddCommand() *cobra.Command {
	var d board.Draft
	cmd := p.projectCommand("add TITLE", "Add a task, and print its number", cobra.MinimumNArgs(1), func(c projectCall) error {
		d.Title = strings.Join(c.args, " ")
		return c.plan(d)
	})
	cmd.Flags().StringVar(&d.Detail, "detail", "", "what its owner needs to know")
	cmd.Flags().StringVar(&d.For, "for", "", "keep it for a role or a member (default: any writer)")
	cmd.Flags().StringSliceVar(&d.Needs, "needs", nil, "the `numbers` of tasks that must be done first")
	return cmd
}

func (p *program) taskPlanCommand() *cobra.Command {
	cmd := p.projectCommand("plan FILE", "Add all the tasks in a JSON file, or none; - reads standard input", cobra.ExactArgs(1), func(c projectCall) error {
		text, err := p.readText(c.args[0], 64<<20)
		if err != nil {
			return err
		}
		var drafts []board.Draft
		numbers := json.WithUnmarshalers(json.UnmarshalFromFunc(numberAsText))
		if err := jsonfile.Decode(c.args[0], []byte(text), &drafts, numbers, json.RejectUnknownMembers(true)); err != nil {
			return fmt.Errorf("reading the list of tasks: %w", err)
		}
		return c.plan(drafts...)
	})
	cmd.Example = `  echo '[{"key":"api","title":"Add the endpoint"},{"title":"Document it","needs":["api"]}]' | outrigger team plan -`
	return cmd
}

// numberAsText lets a key or an id be written without quotes.
func numberAsText(from *jsontext.Decoder, text *string) error {
	if from.PeekKind() != '0' {
		return errors.ErrUnsupported
	}
	number, err := from.ReadValue()
	*text = string(number)
	return err
}

func (p *program) taskClaimCommand() *cobra.Command {
	var owner, role string
	cmd := p.projectCommand("claim [ID]", "Claim the next task that is ready, or that one, and print its token", cobra.MaximumNArgs(1), func(c projectCall) (err error) {
		var id int
		if len(c.args) > 0 {
			id, err = taskID(c.args[0])
		}
		if owner = strings.TrimSpace(owner); owner == "" || owner[0] == '@' {
			return usagef("--as needs a name, and only members' begin with @")
		}
		b, openErr := c.local.Board(c.folder)
		if err = cmp.Or(err, openErr); err != nil {
			return err
		}
		claim, err := b.Claim(c.ctx, owner, id, "", role, owner)
		return c.say(claim, err, claim.Line()+"\nToken: "+claim.Token)
	})
	cmd.Flags().StringVar(&owner, "as", app.User, "the owner's `name`")
	cmd.Flags().StringVar(&role, "role", "", "also take tasks that are kept for this role")
	return cmd
}

func (p *program) reportCommand(verb string, state board.State, short string) *cobra.Command {
	r := board.Report{State: state}
	cmd := p.projectCommand(verb+" ID --token TOKEN [NOTE]", short, cobra.MinimumNArgs(1), func(c projectCall) (err error) {
		r.ID, err = taskID(c.args[0])
		r.Note = strings.Join(c.args[1:], " ")
		return c.showTask(err, func(b *board.Board) (board.Task, error) { return b.Report(c.ctx, r) })
	})
	cmd.Flags().StringVar(&r.Token, "token", "", "the claim's")
	_ = cmd.MarkFlagRequired("token") // it has just been declared
	if state == board.NeedsReview {
		cmd.Flags().StringVar(&r.WaitsOn, "of", "", "who is to answer (default: the user)")
	}
	return cmd
}

func (p *program) orderCommand(order board.Order, short string) *cobra.Command {
	var revision int
	cmd := p.projectCommand(string(order)+" ID [NOTE]", short, cobra.MinimumNArgs(1), func(c projectCall) error {
		id, err := taskID(c.args[0])
		return c.showTask(err, func(b *board.Board) (board.Task, error) {
			return b.Direct(c.ctx, app.User, order, id, revision, strings.Join(c.args[1:], " "))
		})
	})
	cmd.Flags().IntVar(&revision, "revision", 0, "do it only if the task still has this revision")
	return cmd
}
