package tree

import "path/filepath"

// An Identity tells a project from every other on this machine. Nothing in it comes from
// the project's files, which anyone may copy.
type Identity struct {
	Path string `json:"path"`
	// The file system's number for the folder, and when it made it. A move keeps both. Born is
	// zero where the system does not say.
	Number uint64 `json:"number,string"`
	Born   int64  `json:"born,string"`
}

// Identify returns the identity of the project at a [Root]. All work trees of a repository
// have that of the first.
func Identify(root string) (id Identity, err error) {
	id.Path = Main(root)
	id.Number, id.Born, err = birth(id.Path)
	return id, err
}

// Is reports whether two identities, taken at different times, are of one folder. A number
// alone does not show that, as it is used again; and some drives renumber when mounted.
func (id Identity) Is(other Identity) bool {
	if id.Born == 0 || other.Born == 0 {
		return id.Path == other.Path
	}
	return id.Born == other.Born && (id.Number == other.Number || id.Path == other.Path)
}

// Main returns the first work tree of root's repository, or the repository if it is
// bare. Any folder can claim to be a work tree, so the repository has to name it too.
func Main(root string) string {
	own, shared := gitFolders(root)
	if own == shared {
		return root
	}
	resolved := func(path string) string {
		path, _ = filepath.EvalSymlinks(path) // empty if it is not there
		return path
	}
	own, shared = resolved(own), resolved(shared)
	named := resolve(own, readText(filepath.Join(own, "gitdir")))
	switch {
	case shared == "" || filepath.Dir(own) != filepath.Join(shared, "worktrees") || resolved(filepath.Dir(named)) != root:
		return root
	case filepath.Base(shared) == ".git":
		return filepath.Dir(shared)
	}
	return shared
}
