package checkpoint

import (
	"context"
	"errors"
	"maps"
	"slices"
)

// A Touched is a file that a turn has changed.
type Touched struct {
	Path          string
	Action        Action
	Link          bool
	Size          int64  // of the larger side
	Before, After []byte // nil for a side that is absent, or was not read
}

// Touched returns the root of a conversation's project, and the files that the calls of its
// present turn have changed there. It reads those of up to so many bytes, so long as they were saved.
func (s Store) Touched(ctx context.Context, conversation string, largest int64) (root string, files []Touched, err error) {
	var note turnNote
	if !readNote(s.noteFile(conversation, turnFile), &note) || note.Turn == "" {
		return "", nil, nil
	}
	err = s.WithSaved(ctx, note.Folder, func(p *Project) error {
		root = p.Root
		history, err := p.history(Checkpoint{ID: note.Turn})
		for _, path := range slices.Sorted(maps.Keys(history)) {
			edits := history[path]
			d := difference{path, edits[0].from, edits[len(edits)-1].to}
			_, unsaved := d.unsaved()
			if !unsaved && (d.from.id == d.to.id || d.from.kind != file && d.from.kind != link && d.to.kind != file && d.to.kind != link) {
				continue
			}
			c := newChange(path, d.from, d.to)
			t := Touched{Path: path, Action: c.Action, Link: d.to.kind == link, Size: max(d.from.size, d.to.size)}
			if !unsaved && t.Size <= largest {
				if t.Before, t.After, err = p.sides(c); err != nil {
					return err
				}
			}
			files = append(files, t)
		}
		return err
	})
	if errors.Is(err, ErrNone) {
		err = nil
	}
	return root, files, err
}
