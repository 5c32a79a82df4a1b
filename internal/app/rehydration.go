package app

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"outrigger/internal/base/conversation"
	"outrigger/internal/base/hook"
	"outrigger/internal/host"
	"outrigger/internal/workspace/checkpoint"
)

// The kinds of note, as they are introduced to the model.
const (
	todoNote     = "Your todo list, as you last wrote it"
	taskNote     = "Your changes to your task list, oldest first"
	goalNote     = "What the user asked for, oldest first"
	decisionNote = "What the user decided, oldest first"
)

// rehydrationFeature gives back what a summary tends to lose. It replays only what was
// recorded, so it cannot disagree with the history.
func (l *Local) rehydrationFeature() feature {
	return feature{steps: []hook.Step{
		{Name: "notes for after a compaction", On: []hook.Kind{hook.Prompt, hook.AfterTool}, Run: l.takeNote},
		{Name: "rehydration", On: []hook.Kind{hook.Compacted}, Run: l.rehydrate},
	}}
}

// noteOf returns what is worth keeping of an event, and how many of its kind are kept.
func noteOf(e *hook.Event) (kind, text string, most int) {
	brief := func(text string) string { return fmt.Sprintf("%.300s", strings.Join(strings.Fields(text), " ")) }
	switch name := strings.ToLower(strings.ReplaceAll(e.Call.Tool, "_", "")); {
	case e.Call.Failed:
	case e.Kind == hook.Prompt && e.Parent == "" && e.Text != "":
		return goalNote, brief(e.Text), 12
	case name == "todowrite" || name == "updateplan":
		return todoNote, todoList(e.Call.Input), 1
	case name == "taskcreate" || name == "taskupdate":
		return taskNote, brief(e.Text + " " + string(e.Call.Input)), 24
	case name == "askuserquestion" || name == "question" || name == "requestuserinput" || name == "exitplanmode":
		return decisionNote, brief(e.Text), 8
	}
	return "", "", 0
}

func todoList(input []byte) string {
	type todo struct {
		Content string `json:"content"`
		Step    string `json:"step"`
		Status  string `json:"status"`
	}
	var in struct {
		Todos []todo `json:"todos"`
		Plan  []todo `json:"plan"`
	}
	if host.Unmarshal(input, &in) != nil {
		return string(input)
	}
	var lines []string
	for _, t := range append(in.Todos, in.Plan...) {
		lines = append(lines, fmt.Sprintf("[%s] %s", t.Status, cmp.Or(t.Content, t.Step)))
	}
	return strings.Join(lines, "\n- ")
}

func (l *Local) takeNote(ctx context.Context, e *hook.Event) (d hook.Decision, _ error) {
	kind, text, most := noteOf(e)
	if kind == "" {
		return d, nil
	}
	settings, err := l.Settings()
	if err != nil || !settings.Features.Rehydration || !settings.Context.Arc && (kind == goalNote || kind == decisionNote) {
		return d, err
	}
	store, err := l.Conversations()
	if err != nil {
		return d, err
	}
	return d, store.Note(ctx, e.Info(), kind, text, most)
}

func (l *Local) rehydrate(ctx context.Context, e *hook.Event) (d hook.Decision, _ error) {
	settings, err := l.Settings()
	if err != nil || !settings.Features.Rehydration {
		return d, err
	}
	store, err := l.Conversations()
	if err != nil {
		return d, err
	}
	notes, err := store.Notes(ctx, e.Conversation)
	if err != nil {
		return d, err
	}
	var parts []string
	if settings.Features.Checkpoints {
		parts = l.latestCheckpoint(ctx, e.Folder)
	}
	for _, kind := range []string{todoNote, taskNote, goalNote, decisionNote} {
		if list := strings.Join(notes[kind], "\n- "); list != "" && (settings.Context.Arc || kind == todoNote || kind == taskNote) {
			parts = append(parts, kind+":\n- "+list)
		}
	}
	if len(parts) > 0 {
		d.Context = conversation.Section{Name: "before-compaction", Text: strings.Join(parts, "\n")}.Render(false)
	}
	return d, nil
}

// latestCheckpoint says nothing of a project that has none, or whose store fails: the
// checkpoint hook reports that.
func (l *Local) latestCheckpoint(ctx context.Context, folder string) (said []string) {
	_ = l.WithCheckpoints(ctx, folder, func(p *checkpoint.Project) error {
		latest, err := p.List(1)
		for _, c := range latest {
			said = append(said, fmt.Sprintf("The latest checkpoint is %s; outrigger_checkpoints shows what has changed since.", c.ID))
		}
		return err
	})
	return said
}
