package checkpoint

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"outrigger/internal/workspace/tree"
)

// A difference is one path whose entry changed. Folders are compared by themselves.
type difference struct {
	path     string
	from, to entry
}

// compare returns how two trees differ, sorted by path.
func (p *Project) compare(from, to id) (found []difference, err error) {
	var descend func(at string, a, b entry) error
	descend = func(at string, a, b entry) error {
		if a == b {
			return nil
		} else if a.itself() != b.itself() {
			found = append(found, difference{at, a.itself(), b.itself()})
		}
		inA, err := p.list(a)
		if err != nil {
			return err
		}
		inB, err := p.list(b)
		for name, e := range inA {
			if other := inB.child(b, name); err == nil && e != other {
				err = descend(path.Join(at, name), e, other)
			}
		}
		for name, e := range inB {
			if _, done := inA[name]; err == nil && !done {
				err = descend(path.Join(at, name), inA.child(a, name), e)
			}
		}
		return err
	}
	err = descend("", entry{kind: folder, id: from}, entry{kind: folder, id: to})
	slices.SortFunc(found, func(a, b difference) int { return strings.Compare(a.path, b.path) })
	return found, err
}

// reveal returns the present tree with those of the paths that a rule hides in
// it, and the paths that had to be asked for. What was saved once can then be
// compared, and saved again before it is replaced, whatever the rules have become.
func (p *Project) reveal(ctx context.Context, present id, paths []string) (id, []string, error) {
	var also []string
	for _, path := range paths {
		if e, err := p.lookup(present, path); err != nil {
			return id{}, nil, err
		} else if e.kind == ignored {
			also = append(also, path, path+"/")
		}
	}
	if also == nil {
		return present, nil, nil
	}
	present, err := p.capture(ctx, tree.Options{Also: also})
	return present, also, err
}

// since returns how the project differs now from a saved tree, and what [Project.reveal] does.
func (p *Project) since(ctx context.Context, saved id) (found []difference, present id, also []string, err error) {
	if present, err = p.observe(ctx, false); err != nil {
		return nil, id{}, nil, err
	}
	if found, err = p.compare(saved, present); err != nil {
		return nil, id{}, nil, err
	}
	for _, d := range found {
		if d.to.kind == ignored && d.from.kind != absent && !d.from.kind.unsaved() {
			also = append(also, d.path)
		}
	}
	if present, also, err = p.reveal(ctx, present, also); err == nil && also != nil {
		found, err = p.compare(saved, present)
	}
	return found, present, also, err
}

// unsaved says whether either side of d was not saved, and then what there is to
// tell the user. Ignored files come and go all the time, so only a loss is told.
func (d difference) unsaved() (reason string, is bool) {
	switch from, to := d.from.kind, d.to.kind; {
	case from == ignored && to != absent, from == absent && to == ignored:
		return "", true
	case from.unsaved():
		return fmt.Sprintf("it was not saved, being %s", from), true
	case to.unsaved():
		return fmt.Sprintf("it cannot be saved now, being %s", to), true
	}
	return "", false
}

// under reports whether path is folder or lies in it. The root is "".
func under(folder, path string) bool {
	return folder == "" || strings.HasPrefix(path, folder) && (len(path) == len(folder) || path[len(folder)] == '/')
}

// among reports whether path is under any of paths. None at all means the root.
func among(paths []string, path string) bool {
	return len(paths) == 0 || slices.ContainsFunc(paths, func(folder string) bool { return under(folder, path) })
}
