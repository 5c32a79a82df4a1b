package selection

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"outrigger/internal/workspace/checkpoint"
	"outrigger/internal/workspace/git"
)

// OfTurn makes the ledger of what an agent's turn touched. The rules are those from before
// the turn, so that an agent cannot exempt its own work.
func (s Selector) OfTurn(root string, touched []checkpoint.Touched) (*Ledger, error) {
	l := &Ledger{Change: Change{Root: root, Mode: Turn}, Source: s.Disk(root)}
	set, err := s.ownRules(root, "", func(path string) ([]byte, error) {
		switch i := slices.IndexFunc(touched, func(t checkpoint.Touched) bool { return t.Path == path }); {
		case i < 0:
			return l.Source.Read(path)
		case touched[i].Action == checkpoint.Added:
			return nil, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
		default:
			return touched[i].Before, nil
		}
	})
	if err != nil {
		return nil, err
	}
	statuses := map[checkpoint.Action]string{checkpoint.Added: Added, checkpoint.Modified: Modified, checkpoint.Deleted: Removed}
	for _, t := range touched {
		f, kind := &File{Path: t.Path, Status: statuses[t.Action], Bytes: t.Size}, git.File
		if t.Link {
			kind = git.Link
		}
		if f.Reason, f.Pattern = (gates{shielded: s.shield(root), rules: set}).judge(f, kind); f.Reason == "" && t.Size > Largest {
			f.Reason = Oversized
		}
		l.Files = append(l.Files, f)
	}
	l.close(set, func(i int) (before, after []byte, err error) {
		if t := touched[i]; t.Size > 0 && t.Before == nil && t.After == nil {
			err = errors.New("no checkpoint holds its content")
		}
		return touched[i].Before, touched[i].After, err
	})
	return l, nil
}
