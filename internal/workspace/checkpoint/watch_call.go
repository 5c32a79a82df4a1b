package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"outrigger/internal/base/hook"
	"outrigger/internal/base/trust"
	"outrigger/internal/workspace/tree"
)

// begin saves each project that a call may change, and notes the call for its end.
func (s Store) begin(ctx context.Context, e *hook.Event, conversation string, note turnNote) (warning string, err error) {
	call := Call{
		Turn:         Checkpoint{ID: note.Turn, Label: note.Label, Host: e.Host, Conversation: conversation},
		Conversation: e.Conversation, ID: callID(e), Tool: e.Call.Tool, Exact: e.Call.Verb == hook.Write && len(e.Call.Paths) > 0,
	}
	if e.Call.Impact == hook.Risky {
		call.Risk = "before " + cmp.Or(e.Call.Command, e.Call.Tool)
	}
	dir := absolute(e.Folder, e.Call.Dir)
	for _, path := range e.Call.Paths {
		call.Paths = append(call.Paths, absolute(dir, path))
	}

	begun := callNote{}
	for _, folder := range foldersOf(note.Folder, dir, call.Paths) {
		if note.Refused[folder] == note.Turn {
			continue
		}
		failure := s.With(ctx, folder, func(p *Project) error {
			if folder == note.Folder {
				call.Turn.Scope = p.Scope
			}
			number, err := p.Begin(ctx, call)
			if call.Turn.Scope = ""; err == nil {
				begun[p.Root] = number
			}
			return err
		})
		if errors.Is(failure, tree.ErrBroad) || errors.Is(failure, ErrTooLarge) {
			warning, failure = s.refuse(conversation, folder, failure)
		}
		err = errors.Join(err, failure)
	}
	if len(begun) > 0 {
		err = errors.Join(err, writeNote(s.callFile(e), begun))
	}
	return warning, err
}

// refuse spares the rest of a turn another try, and tells the user once in a conversation.
func (s Store) refuse(conversation, folder string, cause error) (warning string, err error) {
	_, err = s.changeNote(conversation, func(n *turnNote) {
		if n.Refused[folder] == "" {
			warning = fmt.Sprintf("Outrigger makes no checkpoints here, so `outrigger undo` will not work: %v.", cause)
		}
		if n.Refused == nil {
			n.Refused = map[string]string{}
		}
		n.Refused[folder] = n.Turn
	})
	return warning, err
}

// foldersOf returns a folder in each project that a call may change: where its
// conversation began, and the other repositories that it runs in or writes to.
func foldersOf(began, dir string, paths []string) []string {
	const most = 4
	folders, roots := []string{began}, []string{}
	root, lost := tree.Root(began)
	if lost == nil {
		roots = append(roots, root)
	}
	add := func(folder string) {
		root, err := tree.Root(folder)
		for errors.Is(err, os.ErrNotExist) && folder != filepath.Dir(folder) {
			folder = filepath.Dir(folder)
			root, err = tree.Root(folder)
		}
		if err != nil || slices.Contains(roots, root) || len(folders) == most {
			return
		}
		if _, err := os.Lstat(filepath.Join(root, ".git")); err == nil {
			folders, roots = append(folders, root), append(roots, root)
		}
	}
	if dir != began || lost != nil {
		add(dir)
	}
	for _, path := range paths {
		path = trust.Resolve(path)
		if !slices.ContainsFunc(roots, func(root string) bool { _, inside := tree.Within(root, path); return inside }) {
			add(filepath.Dir(path))
		}
	}
	if lost != nil && !errors.Is(lost, tree.ErrBroad) && len(folders) > 1 {
		return folders[1:] // the agent has removed the folder in which it began
	}
	return folders
}

func absolute(from, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(from, path)
}

// finish ends the calls in those notes, in each of their projects.
func (s Store) finish(ctx context.Context, files []string, end func(p *Project, number int64) error) (err error) {
	open := callNote{}
	for _, file := range files {
		readNote(file, &open) // which adds to what is there
	}
	for root, number := range open {
		// By its root as it was, since the call may have made or removed a repository.
		err = errors.Join(err, s.withRoot(ctx, root, root, func(p *Project) error { return end(p, number) }))
	}
	for _, file := range files {
		_ = os.Remove(file) // a hook that ran twice has done so
	}
	return err
}
