package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"outrigger/internal/agent/run"
	"outrigger/internal/agent/team"
	"outrigger/internal/app"
	"outrigger/internal/base/job"
	"outrigger/internal/base/tool"
)

func (p *program) memberCommands() []*cobra.Command {
	var h app.Hire
	var yes bool
	hire := func(c projectCall) app.Hire {
		if h.Caller = (tool.Caller{Folder: c.folder}); yes {
			h.Approvals = run.Allowing
		}
		return h
	}
	start := p.projectCommand("start NAME", "Put a member on duty: it does tasks until none is left for it", cobra.ExactArgs(1), func(c projectCall) error {
		h.Name = c.args[0]
		j, err := c.local.StartMember(c.ctx, hire(c))
		return c.say(j, err, onDuty(j))
	})
	start.Flags().StringVar(&h.Role, "role", "", "one of those in 'outrigger team roles' (default: implementer)")
	start.Flags().StringVarP(&h.Engine, "engine", "e", "", "one of those in 'outrigger engine list'")
	start.Flags().StringVarP(&h.Model, "model", "m", "", "auto, a group or provider/model")
	start.Flags().BoolVar(&h.OwnLogin, "own-login", false, "use the engine's own sign-in and models")
	recovery := p.projectCommand("recover", "Start again each member that was not stopped on purpose", nil, func(c projectCall) error {
		jobs, err := c.local.RecoverTeam(c.ctx, hire(c))
		var lines []string
		for _, j := range jobs {
			lines = append(lines, onDuty(j))
		}
		return c.say(jobs, err, cmp.Or(strings.Join(lines, "\n"), "No member needs starting."))
	})
	for _, cmd := range []*cobra.Command{start, recovery} {
		cmd.Flags().BoolVarP(&yes, "yes", "y", false, "approve whatever would be asked, which is otherwise refused")
	}
	return []*cobra.Command{
		start, recovery, p.mergeCommand(),
		p.projectCommand("stop NAME", "Take a member off duty; it keeps its task and its worktree", cobra.ExactArgs(1), func(c projectCall) error {
			m, err := c.local.StopMember(c.ctx, c.folder, c.args[0])
			return c.say(m, err, m.Name+": "+m.Standing())
		}),
		p.projectCommand("dismiss NAME", "Take a member off the team; its worktree stays if it holds work", cobra.ExactArgs(1), func(c projectCall) error {
			said, err := c.local.DismissMember(c.ctx, c.folder, c.args[0])
			return c.say(map[string]string{"text": said}, err, said)
		}),
		p.projectCommand("wait", "Follow the members until all are off duty; exit 1 unless each ended well", nil, waitForMembers),
		p.projectCommand("roles", "List the roles that a member can have here", nil, func(c projectCall) error {
			c.noteUntrusted("roles")
			roles, err := c.local.Roles(c.folder)
			return p.printPersonas(roles, err)
		}),
	}
}

func onDuty(j job.Job) string { return j.Title + " is on duty, as the job " + j.ID + "." }

func waitForMembers(c projectCall) error {
	for {
		members, err := c.local.Members(c.ctx, c.folder)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(members, func(m team.Status) bool { return m.Live }) {
			if err := followMembers(c, members); err != nil {
				return err
			}
			continue
		}
		err = c.print(members, func(w io.Writer) {
			for _, m := range members {
				fmt.Fprintf(w, "%s: %s\n", m.Name, plain(m.Standing()))
			}
		})
		if slices.ContainsFunc(members, func(m team.Status) bool { return m.Ended != job.Done && !m.Stopped }) {
			err = errors.New("a member did not end well: `outrigger team board` shows what is left")
		}
		return err
	}
}

// followMembers follows those on duty all at once, since one may wait for another that has a question.
func followMembers(c projectCall, members []team.Status) error {
	var printing sync.Mutex
	group, ctx := errgroup.WithContext(c.ctx)
	for _, m := range members {
		if m.Live {
			group.Go(func() error {
				_, err := c.local.FollowJob(ctx, m.Job, func(line string) {
					printing.Lock()
					defer printing.Unlock()
					c.notef("%s: %s", m.Name, line)
				})
				return err
			})
		}
	}
	return group.Wait()
}

func (p *program) mergeCommand() *cobra.Command {
	return p.projectCommand("merge NAME", "Merge a worktree's commits into your branch, leaving your uncommitted changes alone", cobra.ExactArgs(1), func(c projectCall) error {
		m, err := c.local.MergeWorktree(c.ctx, c.folder, c.args[0], app.User)
		if err = c.say(m, err, m.String()); err == nil && m.Conflicts != nil {
			return exitCode(1)
		}
		return err
	})
}

func (p *program) worktreeCommand() *cobra.Command {
	list := func(c projectCall) error {
		all, err := c.local.ListWorktrees(c.ctx, c.folder)
		if len(c.args) > 0 {
			all = slices.DeleteFunc(all, func(w app.WorktreeStatus) bool { return w.Name != idOf(c.args[0]) })
		}
		if err != nil || len(c.args) > 0 && len(all) == 0 {
			return cmp.Or(err, fmt.Errorf("there is no worktree %q", strings.Join(c.args, "")))
		}
		return p.print(all, func(w io.Writer) {
			rows := [][]string{{"NAME", "PATH", "HOLDS"}}
			for _, one := range all {
				rows = append(rows, []string{one.Name, one.Path, one.String()})
			}
			if len(all) == 0 {
				rows = [][]string{{"There are no worktrees."}}
			}
			table(w, rows)
		})
	}
	var discard bool
	exit := p.projectCommand("exit NAME", "Remove a worktree, unless it holds work", cobra.ExactArgs(1), func(c projectCall) error {
		said, err := c.local.ExitWorktree(c.ctx, c.folder, c.args[0], discard)
		return c.say(map[string]string{"text": said}, err, said)
	})
	exit.Flags().BoolVar(&discard, "discard", false, "remove it with its branch, and lose whatever they hold")
	cmd := p.projectCommand("worktree", "List, enter, merge and leave the worktrees that agents work in", nil, list)
	cmd.AddCommand(exit, p.mergeCommand(),
		p.projectCommand("list", "List them, with what each holds", nil, list),
		p.projectCommand("status [NAME]", "Show what a worktree holds that your branches do not", cobra.MaximumNArgs(1), list),
		p.projectCommand("enter NAME", "Print a worktree's path, making it from your last commit if need be", cobra.ExactArgs(1), func(c projectCall) error {
			w, said, err := c.local.EnterWorktree(c.ctx, c.folder, c.args[0])
			if err == nil {
				p.notef("%s", said)
			}
			return c.say(w, err, w.Path)
		}))
	return cmd
}
