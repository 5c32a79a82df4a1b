package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"outrigger/internal/agent/engine"
	"outrigger/internal/agent/run"
	"outrigger/internal/workspace/board"
	"outrigger/internal/workspace/worktree"
)

// The lines with which a member's reply says that its task is not done.
const failedMark, askMark = "FAILED:", "QUESTION:"

const charge = "You are one member of a team, with one task. Do not commit or switch branches: that is done for you. " +
	"If you cannot do the task, begin your last reply with \"" + failedMark + "\" and the reason. " +
	"If only the user can decide something, begin it with \"" + askMark + "\" and the question."

// longestNote bounds what the board keeps of a report. The conversation has all of it.
const longestNote = 8000

var errInterrupted = errors.New("its conversation was interrupted")

// An assignment is one member's work on one task.
type assignment struct {
	*Worker
	claim board.Claim
	desk  *worktree.Desk // nil if it reads the project itself
}

// carryOut returns the report of a task that is done.
func (a *assignment) carryOut(ctx context.Context) (board.Report, error) {
	needs, err := a.prepare(ctx)
	if err != nil {
		return board.Report{}, err
	}
	prompt := a.brief(needs)
	for {
		if a.claim.State == board.NeedsReview {
			if prompt, err = a.awaitAnswer(ctx, prompt); err != nil {
				return board.Report{}, err
			}
		}
		reply, err := a.say(ctx, prompt)
		if err != nil {
			return board.Report{}, err
		}
		prompt = ""
		if why, failed := cutMark(reply, failedMark); failed {
			return board.Report{}, errors.New(why)
		} else if question, asks := cutMark(reply, askMark); !asks {
			return a.conclude(ctx, reply)
		} else if err := a.report(ctx, board.Report{State: board.NeedsReview, Note: question}); err != nil {
			return board.Report{}, err
		}
	}
}

func cutMark(reply, mark string) (rest string, found bool) {
	reply = strings.TrimLeft(reply, "#*_ \n")
	if len(reply) < len(mark) || !strings.EqualFold(reply[:len(mark)], mark) {
		return "", false
	}
	return cmp.Or(strings.TrimLeft(reply[len(mark):], "*_ \n"), "It gave no reason."), true
}

func (a *assignment) report(ctx context.Context, r board.Report) error {
	r.ID, r.Token, r.Note = a.claim.ID, a.claim.Token, fmt.Sprintf("%.*s", longestNote, r.Note)
	t, err := a.Board.Report(ctx, r)
	if err == nil {
		a.claim.Task = t
	} else if t.ID != 0 && (t.Owner != a.claim.Owner || t.Attempts != a.claim.Attempts) {
		return errTaken
	}
	return err
}

func (a *assignment) awaitAnswer(ctx context.Context, brief string) (prompt string, err error) {
	a.Log("task %d waits on %s: %s", a.claim.ID, a.claim.WaitsOn, a.claim.Note)
	err = poll(ctx, func() (bool, error) {
		t, err := a.Board.Get(ctx, a.claim.ID)
		if t.State == board.Claimed && t.Attempts == a.claim.Attempts {
			a.claim.Task = t
		}
		return a.claim.State == board.Claimed, err
	})
	return strings.TrimSpace(brief + "\n\nThe user answers: " + a.claim.Note), err
}

// prepare returns the tasks that this one needs, and brings their work into the worktree. A writer
// gets the user's latest commit too. A reader gets nothing else, since it could settle no
// conflict, and a reader of nobody's work reads the project itself.
func (a *assignment) prepare(ctx context.Context) (needs []board.Task, err error) {
	var commits []string
	for _, id := range a.claim.Needs {
		t, err := a.Board.Get(ctx, id)
		if needs = append(needs, t); err != nil {
			return nil, err
		} else if t.Commit != "" {
			commits = append(commits, t.Commit)
		}
	}
	if !a.writes() && commits == nil {
		return needs, nil
	}
	tree, _, err := a.Worktrees.Enter(ctx, a.Name)
	if err == nil {
		a.desk, err = a.Worktrees.Desk(ctx, tree)
	}
	switch {
	case err != nil:
	case a.claim.Conversation != "": // it has what it needs, unless its worktree was removed meanwhile
	case a.writes():
		var head string
		head, err = a.Worktrees.Head(ctx)
		commits = append([]string{head}, commits...)
	case !a.desk.Merging(ctx):
		err = a.desk.Move(ctx, commits[0])
	}
	for i := 0; i < len(commits) && err == nil; i++ {
		err = a.take(ctx, commits[i])
	}
	return needs, err
}

// take merges a commit into the worktree. A writer settles any conflict first, in a conversation apart.
func (a *assignment) take(ctx context.Context, commit string) error {
	conflicts, err := a.desk.Conflicts(ctx) // left by an interruption, as a settled merge may be
	if err == nil && len(conflicts) == 0 && a.desk.Merging(ctx) {
		_, err = a.desk.Save(ctx, "Settle conflicts", a.Private)
	}
	if err == nil && len(conflicts) == 0 {
		conflicts, err = a.desk.Take(ctx, commit)
	}
	if err != nil || len(conflicts) == 0 {
		return err
	}
	paths := strings.Join(conflicts, ", ")
	if a.Log("task %d: conflicts in %s", a.claim.ID, paths); !a.writes() {
		return errors.New("the work that it needs has conflicts in " + paths + ": have it wait for a writer's task that needs the same")
	}
	r := a.request("Others' work has been merged with yours, and these files have conflicts: " + paths +
		". Edit them so that both sides' intent is kept and no conflict marker is left. Change nothing else.")
	r.Title = "Settle conflicts in " + paths
	if _, err := a.reply(a.Runs.Do(ctx, r, a.narrate)); err != nil {
		return err
	} else if left, err := a.desk.Unsettled(ctx); err != nil || len(left) > 0 {
		return cmp.Or(err, errors.New("conflicts are left in "+strings.Join(left, ", ")))
	} else if _, err := a.desk.Save(ctx, r.Title, a.Private); err != nil {
		return err
	}
	return a.take(ctx, commit)
}

func (a *assignment) brief(needs []board.Task) string {
	t := a.claim
	text := fmt.Sprintf("Your task, number %d: %s\n\n%s", t.ID, t.Title, t.Detail)
	for _, need := range needs {
		text += fmt.Sprintf("\n\nIt follows task %d (%s), whose owner reported:\n%.2000s", need.ID, need.Title, need.Note)
	}
	if t.Note != "" && t.State == board.Claimed {
		text += "\n\nThe last thing said of this task was:\n" + t.Note
	}
	if t.Conversation != "" {
		text = "You were interrupted. See what is done already, and carry on.\n\n" + text
	}
	return text
}

func (a *assignment) request(prompt string) run.Request {
	r := a.Request
	r.Prompt, r.Title = prompt, a.Name+": "+a.claim.Title
	if r.Instructions += "\n\n" + charge; a.desk != nil {
		r.Folder = a.desk.Path
	}
	return r
}

// say runs a turn in the task's conversation, or in a new one if it has none any longer.
func (a *assignment) say(ctx context.Context, prompt string) (string, error) {
	r := a.request(prompt)
	if info, err := a.Runs.Get(ctx, a.claim.Conversation); err == nil && info.Engine == r.Engine {
		r.ID = info.ID
	}
	receipt, err := a.Runs.Send(ctx, r)
	if err != nil {
		return "", err
	} else if r.ID == "" {
		if err := a.report(context.WithoutCancel(ctx), board.Report{State: board.Claimed, Conversation: receipt.ID}); err != nil {
			return "", errors.Join(err, a.Runs.Close(context.WithoutCancel(ctx), receipt.ID))
		}
	}
	return a.reply(a.Runs.Await(ctx, receipt.Cursor, a.narrate))
}

func (a *assignment) reply(out run.Outcome, err error) (string, error) {
	if err == nil && out.State == run.Interrupted {
		return "", errInterrupted
	}
	return out.Text, cmp.Or(err, out.Err())
}

func (a *assignment) narrate(e run.Entry) {
	switch e.Kind {
	case engine.Call:
		a.Log("> %s %.200s", e.Tool, e.Text)
	case engine.Notice:
		a.Log("! %s", e.Text)
	}
}

func (a *assignment) conclude(ctx context.Context, reply string) (r board.Report, err error) {
	if reply == "" {
		return r, errors.New("the member ended its turn without a report")
	} else if lacks := a.Persona.Lacks(reply); lacks != nil {
		reply = "(The report lacks: " + strings.Join(lacks, ", ") + ".)\n" + reply
	}
	if r = (board.Report{State: board.Done, Note: reply}); a.desk != nil { // a reader passes on the work that it was given
		r.Commit, err = a.desk.Save(ctx, a.claim.Title, func(path string) bool { return !a.writes() || a.Private(path) })
	}
	return r, err
}
