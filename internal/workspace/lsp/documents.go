package lsp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"outrigger/internal/workspace/tree"
)

const (
	largestFile = 2 << 20
	mostOpen    = 32
)

// A document is a file that the server has from us. It ignores the disk's copy meanwhile.
type document struct {
	file, text string
	version    int
	sentAfter  int // the number of the last report before this text was sent
}

// Read returns a source file's text.
func Read(file string) (string, error) {
	info, err := os.Stat(file)
	switch {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular() || info.Size() > largestFile:
		return "", fmt.Errorf("%s is not a file of at most 2 MiB", file)
	}
	data, err := os.ReadFile(file)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	}
	return string(data), err
}

// sync tells the server what has changed on disk since the last question, by
// whatever means, and opens the files of this one.
func (s *session) sync(ctx context.Context, q *Question) error {
	stirred, err := s.announce(ctx, q.Root)
	if err != nil {
		return err
	}
	s.settled = s.settled && !stirred // a deletion sends no text, and yet has its errors
	for _, file := range q.Files {    // the most recently used come last
		d := &document{file: file}
		if i := slices.IndexFunc(s.open, func(d *document) bool { return d.file == file }); i >= 0 {
			d = s.open[i]
			s.open = slices.Delete(s.open, i, i+1)
		}
		s.open = append(s.open, d)
	}
	var kept []*document
	for i, d := range s.open {
		id := object{"uri": toURI(d.file)}
		text, unreadable := Read(d.file)
		if unreadable != nil || i < len(s.open)-mostOpen {
			if d.version > 0 {
				err = errors.Join(err, s.conn.Notify(ctx, "textDocument/didClose", object{"textDocument": id}))
			}
			continue
		}
		// A text sent again gets a new report, which has the other changes in it.
		if kept = append(kept, d); d.version > 0 && d.text == text && (!stirred || !slices.Contains(q.Files, d.file)) {
			continue
		}
		method, params := "textDocument/didChange", object{"textDocument": id, "contentChanges": []object{{"text": text}}}
		if d.version == 0 {
			method, params = "textDocument/didOpen", object{"textDocument": id}
			id["text"], id["languageId"] = text, q.Server.language(d.file)
		}
		s.version++
		s.mu.Lock()
		d.text, d.version, d.sentAfter, id["version"] = text, s.version, s.received, s.version
		s.mu.Unlock()
		s.settled, err = false, errors.Join(err, s.conn.Notify(ctx, method, params))
	}
	s.open = kept
	return err
}

// announce does the work of an editor's file watcher.
func (s *session) announce(ctx context.Context, root string) (sent bool, err error) {
	entries, _, err := tree.List(ctx, root)
	if err != nil {
		return false, err
	}
	const created, changed, deleted = 1, 2, 3
	var changes []object
	note := func(path string, kind int) {
		changes = append(changes, object{"uri": toURI(filepath.Join(root, path)), "type": kind})
	}
	before := s.stamps
	s.stamps = make(map[string]tree.Stamp, len(entries))
	for _, e := range entries {
		s.stamps[e.Path] = e.Stamp
		if was, known := before[e.Path]; !known && before != nil {
			note(e.Path, created)
		} else if known && was != e.Stamp {
			note(e.Path, changed)
		}
		delete(before, e.Path)
	}
	for path := range before {
		note(path, deleted)
	}
	if changes == nil {
		return false, nil
	}
	return true, s.conn.Notify(ctx, "workspace/didChangeWatchedFiles", object{"changes": changes})
}
