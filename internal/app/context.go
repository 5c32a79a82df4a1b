package app

import (
	"context"
	"errors"
	"strings"

	"outrigger/internal/base/hook"
	"outrigger/internal/base/tool"
	"outrigger/internal/gateway/condense"
	"outrigger/internal/gateway/recall"
	"outrigger/internal/gateway/trim"
)

// Recall opens the store of originals.
func (l *Local) Recall() (*recall.Store, error) {
	return part(l, "recall", func() (*recall.Store, error) { return recall.Open(l.Home) })
}

func (l *Local) contextFeature() feature {
	return feature{
		tools: tool.Table{
			tool.Declare(tool.Tool{
				Name: "recall", Effect: tool.Reads, Feature: "context",
				Description: "Get back, exactly, the text behind a marker such as [lines 12-80 hidden, recall:ID]. " +
					"Recall lines before you edit them, and never write a marker into a file.",
			}, l.recall),
			tool.Declare(tool.Tool{
				Name: "context", Effect: tool.Records, Rare: true, Feature: "context",
				Description: "See how full your context window is (budget) and what fills it (prompt). " +
					"Hide the calls and results of finished turns (snip), or all of them behind your summary (compact).",
			}, func(ctx context.Context, caller tool.Caller, order trim.Order) (string, error) {
				return onServer(ctx, l, (*App).steer, steering{caller.Conversation, order})
			}),
		},
		steps:      []hook.Step{{Name: "check for copied markers", On: []hook.Kind{hook.BeforeTool}, Guard: true, Run: l.copiedMarker}},
		operations: []Operation{serves((*App).steer)},
	}
}

// A steering is a use of the context tool, which only the server can carry out.
type steering struct {
	Conversation string
	Order        trim.Order
}

func (a *App) steer(ctx context.Context, s steering) (string, error) {
	return a.Gateway.Trimmer.Steer(ctx, s.Conversation, s.Order)
}

func (l *Local) recall(ctx context.Context, _ tool.Caller, q recall.Query) (string, error) {
	store, err := l.Recall()
	if err != nil {
		return "", err
	}
	original, err := store.Original(ctx, strings.TrimPrefix(strings.Trim(strings.ToLower(q.ID), " []"), "recall:"))
	if err != nil {
		return "", err
	}
	page, note, err := recall.Page(original, q)
	page = recall.Labelled(page, original)
	if note != "" {
		page += "\n" + note
	}
	return page, err
}

// copiedMarker keeps a marker from taking the place of what it stands for in a file.
// Models also make up markers in the likeness of ours, and a person must judge those.
func (l *Local) copiedMarker(ctx context.Context, e *hook.Event) (d hook.Decision, err error) {
	input := string(e.Call.Input)
	if e.Call.Impact == hook.OnlyLooks || strings.Contains(e.Call.Tool, tool.Prefix) || !strings.Contains(input, ", recall:") {
		return d, nil
	}
	for _, match := range condense.Marker().FindAllStringSubmatch(input, 16) {
		store, err := l.Recall()
		if err == nil {
			_, err = store.Original(ctx, match[1])
		}
		const advice = " stands for text that was hidden from you, and is in no file. Get that text with outrigger_recall, and write it out in full."
		switch {
		case err == nil:
			return hook.Decision{Verdict: hook.Deny, Reason: "The marker " + match[0] + advice}, nil
		case !errors.Is(err, recall.ErrUnknown):
			return d, err
		}
		d = hook.Decision{Verdict: hook.Ask, Reason: "This call holds what looks like a marker. " + match[0] + advice}
	}
	return d, nil
}
