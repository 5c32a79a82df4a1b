package guard

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"outrigger/internal/base/shell"
	"outrigger/internal/base/trust"
)

const longestPath = 4096 // as the kernel has it

// mostNames bounds the looking into folders for one action.
const mostNames = 100_000

// A disk says where paths lead. It looks at each thing once.
type disk struct {
	folders  map[string]string
	files    map[string]fs.FileInfo
	listings map[string][]fs.DirEntry
	spent    *int // of mostNames
}

func newDisk() disk {
	return disk{map[string]string{}, map[string]fs.FileInfo{}, map[string][]fs.DirEntry{}, new(int)}
}

// inspect returns where an absolute path leads, and what is there, if anything.
func (d disk) inspect(path string) (string, fs.FileInfo) {
	if len(path) > longestPath || !shell.IsAbs(path) {
		return path, nil
	}
	dir, name := filepath.Split(path)
	folder, seen := d.folders[dir]
	if !seen {
		folder = trust.Follow(dir)
		d.folders[dir] = folder
	}
	path = filepath.Join(folder, name)
	info, seen := d.files[path]
	if !seen {
		info, _ = os.Lstat(path)
		d.files[path] = info
	}
	if info != nil && (info.Mode()&fs.ModeSymlink != 0 || runtime.GOOS == "windows") { // where a file has a short name too
		path = trust.Follow(path)
		info, _ = os.Stat(path)
	}
	return path, info
}

func (d disk) locate(path string) (resolved string, exists bool) {
	resolved, info := d.inspect(path)
	return resolved, info != nil
}

// spend reports whether there is room to look at so many more names.
func (d disk) spend(names int) bool {
	*d.spent += names
	return *d.spent <= mostNames
}

// list returns what is in a folder, whose path ends in a slash.
func (d disk) list(dir string) []fs.DirEntry {
	entries, seen := d.listings[dir]
	if !seen {
		entries, _ = os.ReadDir(dir) // a shell finds nothing there either
		d.listings[dir] = entries
	}
	return entries
}

// expand returns the files that a path's wildcards stand for.
func (d disk) expand(path string) (matches []string) {
	if !isWild(path) || len(path) > longestPath {
		return nil
	}
	dir, pattern := filepath.Split(strings.TrimRight(path, `/\`))
	dirs := []string{dir} // a folder's own name may have brackets
	for _, match := range d.expand(dir) {
		if d.spend(len(d.list(match+"/")) + 1) {
			dirs = append(dirs, match+"/")
		} else {
			break
		}
	}
	for _, dir := range dirs {
		for _, entry := range d.list(dir) {
			if name := entry.Name(); (name[0] != '.' || strings.HasPrefix(pattern, ".")) && doublestar.MatchUnvalidated(pattern, name) {
				matches = append(matches, dir+name)
			}
		}
	}
	return matches
}

func isWild(word string) bool { return strings.ContainsAny(word, "*?[") }

// form spells a path for [under]. One that is not absolute begins with a mark.
func form(path string) string {
	spelled := strings.TrimSuffix("/"+strings.Trim(shell.Fold(path), "/"), "/") + "/"
	if !shell.IsAbs(path) {
		return "*" + spelled
	}
	return spelled
}

// under reports whether a path is protected, or inside it, given the form of each.
func under(path, protected string) bool {
	if anywhere, found := strings.CutPrefix(protected, "*"); found {
		return strings.Contains(path, anywhere)
	}
	return strings.HasPrefix(path, protected)
}
