package tree

import (
	"path/filepath"
	"strings"
)

// A Standing is what git makes of a file. Outside a work tree it is neither.
type Standing struct{ Ignored, Tracked bool }

// StandingOf returns that of a file, by its absolute path, in the nearest work tree.
func StandingOf(file string) Standing {
	for top := filepath.Dir(file); top != filepath.Dir(top); top = filepath.Dir(top) {
		if own, _ := gitFolders(top); own != "" {
			return standingIn(top, file, false)
		}
	}
	return Standing{}
}

// standingIn applies each folder's rules on the way down from the top of a work tree.
func standingIn(top, path string, folder bool) Standing {
	inside, _ := Within(top, path)
	if inside == "" {
		return Standing{}
	}
	v, prefix := openRepository(top, ""), ""
	for name := range strings.SplitSeq(inside, "/") {
		v = v.withFile(filepath.Join(top, prefix), prefix)
		v.closed = v.ignores(prefix+name, folder || prefix+name != inside)
		prefix += name + "/"
	}
	// The index is read only if the answer may turn on it.
	return Standing{Ignored: v.closed, Tracked: (v.closed || !folder) && v.tracks(inside, folder)}
}
