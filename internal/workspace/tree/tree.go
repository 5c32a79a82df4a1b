// Package tree lists a project's files as git would see them, without running
// git: what is tracked, and what is neither tracked nor ignored. A nested
// repository is listed too, under its own rules. Links are never followed.
package tree

import (
	"context"
	"errors"
	"io/fs"
	"strings"
)

// MostFiles bounds a walk that sets no limit of its own.
const MostFiles = 1_000_000

// The refusals.
var (
	ErrBroad   = errors.New("too broad to be a project")
	ErrTooMany = errors.New("too many files")
)

// An Entry is a file or a link, or in a [Node] a folder too.
type Entry struct {
	Path  string // with slashes, from the root
	Mode  fs.FileMode
	Size  int64
	Stamp Stamp
}

// Name returns the last part of the path.
func (e *Entry) Name() string { return e.Path[strings.LastIndexByte(e.Path, '/')+1:] }

// A Skip is something that is not ignored, and yet could not be listed.
type Skip struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// A Node is one name in a folder. A folder's stamp covers all that is below it.
type Node struct {
	Entry
	Children []Node // in the order of their paths, a folder's ending in a slash
	Omitted  Omission
}

// An Omission says why a node was not looked into. Only its path is then known.
type Omission uint8

// The omissions.
const (
	Ignored    Omission = iota + 1 // by a rule, or because it is a repository's own data
	Unreadable                     // the system refused
	Special                        // a pipe, a socket or a device
	Aside                          // a folder that is not on the way to [Options.Only]
)

func (o Omission) String() string {
	return [...]string{"", "it is ignored", "it cannot be read", "it is not a regular file", "it was not asked for"}[o]
}

// Options adjust a walk. Their paths are like an entry's.
type Options struct {
	Also   []string // sorted: listed even if a rule ignores them
	Only   []string // if there are any, only the folders on the way to them are read
	Except string   // a folder that counts as ignored, whatever else is said
	Most   int      // names, beyond which the walk fails; zero means MostFiles
}

// List returns every file and link under root, sorted by path.
func List(ctx context.Context, root string) (entries []Entry, skips []Skip, err error) {
	top, err := Walk(ctx, root, Options{})
	if err != nil {
		return nil, nil, err
	}
	var collect func([]Node)
	collect = func(nodes []Node) {
		for i := range nodes {
			switch n := &nodes[i]; {
			case n.Omitted == Ignored:
			case n.Omitted != 0:
				skips = append(skips, Skip{n.Path, n.Omitted.String()})
			case n.Mode.IsDir():
				collect(n.Children)
			default:
				entries = append(entries, n.Entry)
			}
		}
	}
	collect(top.Children)
	return entries, skips, nil
}
