package app

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"outrigger/internal/agent/handoff"
	"outrigger/internal/base/conversation"
	"outrigger/internal/base/hook"
	"outrigger/internal/base/tool"
	"outrigger/internal/workspace/checkpoint"
	"outrigger/internal/workspace/tree"
)

// The kinds of note from which a brief is made, besides the lists that rehydration keeps.
const (
	firstRequestNote = "first request"
	requestNote      = "request"
	choiceNote       = "choice"
	replyNote        = "last reply"
	accountNote      = "account"
)

// followForHandoff notes what a brief will need, and delivers one that waits for this conversation.
func (l *Local) followForHandoff(ctx context.Context, e *hook.Event) (d hook.Decision, _ error) {
	const longest = 1400
	kind, text, most := replyNote, e.Text, 1
	switch e.Kind {
	case hook.Prompt:
		kind, most = requestNote, 8
	case hook.AfterTool:
		if kind, _, most = noteOf(e); kind != decisionNote {
			return d, nil
		}
		kind = choiceNote
	}
	settings, err := l.Settings()
	if err != nil || !settings.Features.Memory || e.Parent != "" {
		return d, err
	}
	if e.Kind == hook.Start {
		// The brief stands for the first request, should the work be handed on again.
		if text, err = (handoff.Tray{Home: l.Home, Host: e.Host, Folder: e.Folder}).Take(); text != "" {
			kind, d.Context = firstRequestNote, conversation.Section{Name: "hand-off", Text: text}.Render(false)
		}
	}
	if err != nil || text == "" {
		return d, err
	}
	store, err := l.Conversations()
	if err != nil {
		return d, err
	}
	if kind == requestNote {
		if notes, err := store.Notes(ctx, e.Conversation); err != nil {
			return d, err
		} else if len(notes[firstRequestNote]) == 0 {
			kind = firstRequestNote
		}
	}
	return d, store.Note(ctx, e.Info(), kind, handoff.Clip(handoff.GoalOf(text), longest), most)
}

// Handoff returns the brief of the conversation with that id, or with none the latest in folder.
func (l *Local) Handoff(ctx context.Context, id, folder string) (b handoff.Brief, _ error) {
	settings, err := l.Settings()
	if err != nil {
		return b, err
	}
	store, err := l.Conversations()
	if err != nil {
		return b, err
	}
	c, err := store.Find(ctx, id, folder)
	if err == nil && c.Parent != "" {
		c, err = store.Find(ctx, c.Parent, "")
	}
	if err != nil {
		return b, err
	}
	notes, err := store.Notes(ctx, c.ID)
	if err != nil {
		return b, err
	} else if len(notes[firstRequestNote])+len(notes[accountNote]) == 0 {
		return b, errors.New("nothing has been recorded of the conversation " + c.ID + ": it has had no prompt, or features.memory was off")
	}
	only := func(kind string) string { return strings.Join(notes[kind], " ") }
	todos := slices.DeleteFunc(strings.Split(only(todoNote), "\n- "), func(item string) bool { return item == "" || strings.HasPrefix(item, "[completed]") })
	b = handoff.Brief{
		Conversation: c.ID, Host: c.Host, Folder: c.Folder, Goal: only(firstRequestNote), Requests: notes[requestNote], Decisions: notes[choiceNote],
		Open: slices.Concat(notes[taskNote], todos), Account: only(accountNote), LastReply: only(replyNote),
	}
	if settings.Features.Checkpoints {
		err = l.WithCheckpoints(ctx, c.Folder, func(p *checkpoint.Project) error { return b.AddFiles(ctx, p) })
		if err != nil && !errors.Is(err, checkpoint.ErrNone) && !errors.Is(err, tree.ErrBroad) {
			b.Changed = []string{"These could not be listed: " + err.Error()}
		}
	}
	return b.Bounded(), nil
}

// handoffOffer is what the user is told when a conversation's routes have run out. Only one
// that our hooks have followed can be handed on.
func (a *App) handoffOffer(ctx context.Context, id string) string {
	store, err := a.Local.Conversations()
	if err != nil || !a.State().Settings.Features.Memory {
		return ""
	}
	c, err := store.Find(ctx, id, "")
	if err != nil {
		return ""
	}
	engines, _ := a.Local.Engines(ctx, os.Environ()) // without them there is no offer, and the refusal stands
	return handoff.Offer(c.ID, c.Host, engines)
}

type handoffInput struct {
	Account string `json:"account" jsonschema:"decisions made, and what is left"`
}

func (l *Local) handoffTool(ctx context.Context, caller tool.Caller, in handoffInput) (string, error) {
	store, err := l.Conversations()
	if err != nil {
		return "", err
	}
	c, err := store.Find(ctx, caller.Conversation, caller.Folder)
	if err == nil && c.Parent != "" {
		err = errors.New("only the user's own conversation can be handed off: report to the agent that started you")
	}
	if err == nil {
		err = store.Note(ctx, c, accountNote, handoff.Clip(in.Account, handoff.Longest), 1)
	}
	if err != nil {
		return "", err
	}
	b, err := l.Handoff(ctx, c.ID, "")
	if err != nil {
		return "", err
	}
	return "The user can continue with `outrigger handoff " + handoff.Word(c.ID) + " --engine NAME`, or `--host NAME`. The next agent will read:\n\n" + b.String(), nil
}
