package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"outrigger/internal/base/hook"
	"outrigger/internal/base/tool"
	"outrigger/internal/workspace/graph/index"
	"outrigger/internal/workspace/memory"
)

// picksNote holds what a conversation was given from memory, as JSON.
const picksNote = "recalled"

func (l *Local) memoryFeature() feature {
	return feature{
		tools: tool.Table{
			tool.Declare(tool.Tool{
				Name: "memory", Effect: tool.Records, Feature: "memory",
				Description: "The project's memory, shared by all agents. Search it before exploring. Save one lasting fact that the code does not show, " +
					"such as a decision or a pitfall, naming its files; it is recalled once the user approves.",
			}, l.memoryTool),
			tool.Declare(tool.Tool{
				Name: "handoff", Effect: tool.Records, Rare: true, Feature: "memory",
				Description: "Make a brief with which another agent can continue this conversation.",
			}, l.handoffTool),
		},
		steps: []hook.Step{
			{Name: "hand-off", On: []hook.Kind{hook.Start, hook.Prompt, hook.AfterTool, hook.Stop}, Run: l.followForHandoff},
			{Name: "memory", On: []hook.Kind{hook.Start, hook.Prompt, hook.Stop}, Run: l.observe},
		},
		standing:   []hook.Standing{{Name: "project-memory", Guidance: memory.Guidance, Text: l.recallMemory}},
		operations: []Operation{serves((*App).consolidateMemory)},
	}
}

// Memory returns the memory of every project.
func (l *Local) Memory() memory.Library {
	return memory.Library{Home: l.Home, Brief: l.Brief, Shielded: l.Shielded, Locate: l.locateSymbols}
}

// locateSymbols asks the code graph, if hooks keep one. Without it a memory has fewer anchors.
func (l *Local) locateSymbols(ctx context.Context, root string, symbols []string) map[string]string {
	if settings, err := l.Settings(); err != nil || !settings.Features.Graph || l.followed(root) == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second) // a first index can take much longer
	defer cancel()
	g, err := l.Graph(ctx, root, index.Options{})
	if err != nil {
		return nil
	}
	files := map[string]string{}
	for _, name := range symbols {
		if found, _ := g.Find(name); len(found) == 1 {
			files[name] = found[0].Path
		}
	}
	return files
}

// recallMemory chooses at the first prompt, when the task is known, and again after a compaction.
// In between it repeats that choice, so the section changes only if the user changes those records.
func (l *Local) recallMemory(ctx context.Context, e *hook.Event) (text string, _ error) {
	settings, err := l.Settings()
	if err != nil || !settings.Features.Memory || e.Folder == "" {
		return "", err
	}
	err = l.Memory().With(e.Folder, func(p *memory.Project) error {
		picks, err := l.picksFor(ctx, e, p.Reader(), settings.Memory.RecallTokens)
		if err == nil && len(picks) > 0 {
			text, err = p.Reader().Recalled(ctx, picks, settings.Memory.RecallTokens)
		}
		return err
	})
	if errors.Is(err, memory.ErrNone) {
		return "", nil
	}
	return text, err
}

func (l *Local) picksFor(ctx context.Context, e *hook.Event, reader memory.Reader, tokens int) (picks []memory.Pick, err error) {
	store, err := l.Conversations()
	if err != nil {
		return nil, err
	}
	notes, err := store.Notes(ctx, e.Conversation)
	switch held := notes[picksNote]; {
	case err != nil:
		return nil, err
	case len(held) > 0 && e.Kind != hook.Compacted:
		return picks, json.Unmarshal([]byte(held[0]), &picks)
	case e.Kind == hook.Start && e.Parent == "":
		return nil, nil
	case e.Parent != "": // a subagent may get no prompt of its own
		if notes, err = store.Notes(ctx, e.Parent); err != nil {
			return nil, err
		}
	}
	task := slices.Concat(notes[firstRequestNote], notes[todoNote], notes[requestNote], []string{e.Text})
	slices.Reverse(task) // a long one is cut at its end
	if picks, err = reader.Recall(ctx, strings.Join(task, "\n"), tokens); err != nil || len(picks) == 0 {
		return nil, err
	}
	held, err := json.Marshal(picks)
	if err != nil {
		return nil, err
	}
	return picks, store.Note(ctx, e.Info(), picksNote, string(held), 1)
}

type memoryInput struct {
	Action string `json:"action" jsonschema:"search, timeline, get, topics or save"`
	Text   string `json:"text,omitempty" jsonschema:"words, id or fact"`
	Topic  string `json:"topic,omitempty" jsonschema:"for save or topics"`
}

func (l *Local) memoryTool(ctx context.Context, caller tool.Caller, in memoryInput) (answer string, err error) {
	action := strings.ToLower(strings.TrimSpace(in.Action))
	switch {
	case !slices.Contains([]string{"search", "timeline", "get", "topics", "save"}, action):
		return "", fmt.Errorf("there is no action %q: use search, timeline, get, topics or save", in.Action)
	case action == "save":
		return l.saveDraft(ctx, caller, in)
	}
	err = l.Memory().With(caller.Folder, func(p *memory.Project) (err error) {
		answer, err = p.Reader().Answer(ctx, action, in.Text, in.Topic)
		return err
	})
	if errors.Is(err, memory.ErrNone) {
		return "This project has no approved memory yet.", nil
	}
	return answer, err
}

func (l *Local) saveDraft(ctx context.Context, caller tool.Caller, in memoryInput) (string, error) {
	r := memory.Record{Text: in.Text, Topic: in.Topic, Source: memory.Agent}
	if store, err := l.Conversations(); err == nil {
		info, _ := store.Find(ctx, caller.Conversation, caller.Folder) // the host is only a courtesy to the reviewer
		r.Host = info.Host
	}
	r, known, err := l.Memory().Save(ctx, caller.Folder, r)
	switch {
	case err != nil:
		return "", err
	case known:
		return fmt.Sprintf("That was saved before, as %s (%s).", r.ID, r.State), nil
	}
	return fmt.Sprintf("Saved as the draft %s. It is recalled once the user approves it, with `outrigger memory review` or in the console.", r.ID), nil
}
