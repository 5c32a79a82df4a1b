package git

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// A Kind is what stands at a path.
type Kind uint8

// The kinds.
const (
	Absent Kind = iota
	File
	Link
	Submodule
)

// A Side is one path before a change, or after it.
type Side struct {
	Path string
	Kind Kind
	Blob string // empty if the content is in the work tree
}

// A Change is one path's part in a span. Its sides' paths differ only if it was renamed.
type Change struct{ Old, New Side }

// Changes lists a span's changes by path. Those of the work tree are the staged, the
// unstaged and the untracked, where a link that git does not yet know counts as a File.
func (r *Repository) Changes(ctx context.Context, s Span) ([]Change, error) {
	if s.Base == "" {
		empty, err := r.Run(ctx, "hash-object", "-t", "tree", "--stdin")
		if err != nil {
			return nil, err
		}
		s.Base = strings.TrimSpace(string(empty))
	}
	list := r.pending
	if s.Head != "" {
		list = func(ctx context.Context, base string) (map[string]Change, error) { return r.diff(ctx, base, s.Head) }
	}
	changes, err := list(ctx, s.Base)
	return slices.SortedFunc(maps.Values(changes), func(a, b Change) int { return strings.Compare(a.New.Path, b.New.Path) }), err
}

func (r *Repository) pending(ctx context.Context, base string) (map[string]Change, error) {
	var changes, staged map[string]Change
	var untracked []byte
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) { changes, err = r.diff(ctx, base); return err })
	group.Go(func() (err error) { staged, err = r.diff(ctx, "--cached", base); return err })
	group.Go(func() (err error) {
		untracked, err = r.Run(ctx, "ls-files", "--others", "--exclude-standard", "-z")
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	moved := map[string]bool{}
	for path, c := range changes {
		c.New.Blob = ""
		changes[path], moved[c.Old.Path] = c, true
	}
	for _, path := range fields(untracked) {
		path, nested := strings.CutSuffix(path, "/")
		c := changes[path] // it may have been taken out of the index, and left on the disk
		if c.Old.Path, c.New = path, (Side{Path: path, Kind: File}); nested {
			c.New.Kind = Submodule
		}
		changes[path] = c
	}
	for path, c := range staged { // what was staged and then undone on the disk would still be committed
		if _, known := changes[path]; !known && !moved[path] {
			changes[path] = c
		}
	}
	return changes, nil
}

func (r *Repository) diff(ctx context.Context, ends ...string) (map[string]Change, error) {
	out, err := r.Run(ctx, slices.Concat([]string{"diff", "--raw", "-z", "--no-abbrev", "--find-renames"}, ends, []string{"--"})...)
	if err != nil {
		return nil, err
	}
	changes := map[string]Change{}
	for rest := fields(out); len(rest) > 0; {
		words, paths := strings.Fields(rest[0]), 1 // :mode mode id id status
		if len(words) == 5 && words[4][0] == 'R' {
			paths = 2
		}
		if len(words) != 5 || len(rest) <= paths {
			return nil, fmt.Errorf("git diff printed %.80q, which is not in its raw format", rest[0])
		}
		if words[4] != "U" { // a conflict is in the work tree's list
			changes[rest[paths]] = Change{side(rest[1], words[0][1:], words[2]), side(rest[paths], words[1], words[3])}
		}
		rest = rest[1+paths:]
	}
	return changes, nil
}

func side(path, mode, id string) Side {
	switch mode {
	case "000000":
		return Side{Path: path}
	case "120000":
		return Side{path, Link, id}
	case "160000":
		return Side{path, Submodule, id}
	}
	return Side{path, File, id}
}
