package app

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"outrigger/internal/agent/engine"
	"outrigger/internal/agent/loop"
	"outrigger/internal/agent/run"
	"outrigger/internal/base/hook"
	"outrigger/internal/base/llm"
	"outrigger/internal/base/tool"
	"outrigger/internal/base/trust"
	"outrigger/internal/workspace/files"
	"outrigger/internal/workspace/tree"
)

// filesFeature is for an engine that reads only through its shell, when a fence has taken that away.
func (l *Local) filesFeature() feature {
	return feature{tools: tool.Table{tool.Declare(tool.Tool{
		Name: "files", Effect: tool.Reads, Rare: true, Feature: "subagents",
		Description: "Read a file of the project, or search them, without a shell.",
	}, l.filesTool)}}
}

type filesInput struct {
	Path   string `json:"path,omitempty"`
	Offset int    `json:"offset,omitempty"`
	Glob   string `json:"glob,omitempty"`
	Grep   string `json:"grep,omitempty"`
}

func (l *Local) filesTool(ctx context.Context, caller tool.Caller, in filesInput) (string, error) {
	if _, err := tree.Root(caller.Folder); err != nil || caller.Folder == "" {
		return "", cmp.Or(err, errors.New("the project's folder is not known"))
	}
	view, err := l.view(caller.Folder, files.Disk{Root: caller.Folder})
	switch {
	case err != nil:
		return "", err
	case in.Grep != "":
		return view.Grep(ctx, files.Grepping{Pattern: in.Grep, Path: in.Path, Glob: in.Glob})
	case in.Glob != "" || in.Path == "":
		return view.Glob(ctx, files.Globbing{Pattern: in.Glob})
	}
	return view.Read(files.Reading{Path: in.Path, Offset: in.Offset})
}

// view shows a source under the credential shield, wherever its links lead.
func (l *Local) view(folder string, source files.Source) (files.View, error) {
	shielded, err := l.Shielded(folder)
	return files.View{Source: source, Root: folder, Hidden: func(path string) bool {
		path = files.Disk{Root: folder}.Locate(path)
		return shielded(filepath.ToSlash(filepath.Clean(path))) || shielded(filepath.ToSlash(trust.Resolve(path)))
	}}, err
}

// startBuiltIn is an [engine.Start].
func (a *App) startBuiltIn(ctx context.Context, spec engine.Spec, client engine.Client) (engine.Session, error) {
	if spec.OwnLogin {
		return nil, errors.New("the built-in engine has no sign-in of its own: name another engine, or use one of Outrigger's models")
	}
	runs, err := a.Runs()
	if err != nil {
		return nil, err
	}
	l := &loop.Loop{
		Complete: a.Gateway.Complete, Question: loop.Question{Conversation: spec.Run, Patient: true},
		Caller: tool.Caller{Conversation: spec.Run, Run: spec.Run, Folder: spec.Folder, Env: spec.Env},
		Decide: client.Decide, Emit: client.Emit,
	}
	if err := remember(ctx, l, runs); err != nil {
		return nil, err
	}
	root, err := tree.Root(spec.Folder)
	if err != nil {
		root = trust.Resolve(spec.Folder)
	}
	project, err := a.Local.view(root, files.Disk{Root: root})
	if err != nil {
		return nil, err
	}
	within, _ := tree.Within(root, trust.Resolve(spec.Folder))
	l.System = loop.SystemPrompt(project, within, spec)
	return loop.Begin(ctx, l, func(l *loop.Loop) error { return a.equip(l, spec) }), nil
}

// equip gives a loop its model and tools, under the settings now in force. It offers none
// that the fence would refuse.
func (a *App) equip(l *loop.Loop, spec engine.Spec) error {
	disk := files.Disk{Root: spec.Folder, Open: true}
	view, err := a.Local.view(spec.Folder, disk)
	if err != nil {
		return err
	}
	l.Model, l.Tools = cmp.Or(spec.Model, a.State().Settings.DefaultModel), loop.Reading(view)
	if hook.Checking.Within(spec.Fence.Reach) {
		l.Tools = append(l.Tools, loop.Running())
	}
	if hook.Writing.Within(spec.Fence.Reach) {
		l.Tools = append(l.Tools, loop.Writing(disk)...)
	}
	l.Table, err = a.Local.EnabledTools()
	l.Table = slices.DeleteFunc(l.Table.Showing("subagent"), func(t tool.Tool) bool { return spec.Fence.Judge(new(asCall(t))).Verdict == hook.Deny })
	return err
}

// remember gives a loop the history that it has saved, and has it save more.
func remember(ctx context.Context, l *loop.Loop, runs *run.Manager) error {
	saved, err := runs.History(ctx, l.Conversation)
	l.History = make([]llm.Message, len(saved))
	for i := 0; i < len(saved) && err == nil; i++ {
		l.History[i], err = loop.Unmarshal(saved[i])
	}
	l.Save = func(from int, messages []llm.Message) (err error) {
		encoded := make([]jsontext.Value, len(messages))
		for i, m := range messages {
			if encoded[i], err = loop.Marshal(m); err != nil {
				return err
			}
		}
		return runs.SaveHistory(l.Conversation, from, encoded)
	}
	return err
}
