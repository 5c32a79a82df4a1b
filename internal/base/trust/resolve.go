package trust

import (
	"os"
	"path/filepath"
	"strings"
)

const mostLinks, longestPath = 40, 4096 // as the kernel has them

// Resolve returns where a path really leads, which is how the list holds a folder.
func Resolve(path string) string {
	if absolute, err := filepath.Abs(path); err == nil && !filepath.IsAbs(path) {
		path = absolute // one that is absolute is not cleaned, since ".." after a link leads elsewhere
	}
	return Follow(path)
}

// Follow follows the links in as much of an absolute path as exists, and a last one that dangles.
func Follow(path string) string {
	rest := ""
	for links := 0; links < mostLinks && len(path) < longestPath; {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return filepath.Join(resolved, rest)
		}
		dir, name := filepath.Split(strings.TrimRight(path, `/\`))
		if target, err := os.Readlink(path); err == nil {
			if path, links = target, links+1; !filepath.IsAbs(target) {
				path = dir + target
			}
		} else if dir == "" {
			break
		} else {
			path, rest = dir, filepath.Join(name, rest)
		}
	}
	return filepath.Join(path, rest)
}
