package tree

import (
	"fmt"
	"os"
	"path/filepath"
)

// Root returns the top of the git work tree around folder, or else folder itself,
// with links resolved. A work tree does not count if it ignores the folder, or is
// as broad as a home kept in git. A folder that broad is an [ErrBroad].
func Root(folder string) (string, error) {
	folder, err := filepath.Abs(folder)
	if err == nil {
		folder, err = filepath.EvalSymlinks(folder)
	}
	if err != nil {
		return "", err
	}
	broad := broadness()
	if broad(folder) {
		return "", fmt.Errorf("%s is %w: work in a project's own folder", folder, ErrBroad)
	}
	for top := folder; !broad(top); top = filepath.Dir(top) {
		if own, _ := gitFolders(top); own != "" {
			if s := standingIn(top, folder, true); s.Ignored && !s.Tracked {
				break
			}
			return top, nil
		}
	}
	return folder, nil
}

// broadness returns a test for the folders that hold much besides a project: a
// file system's root, the temporary folder, the user's home and those above it.
func broadness() func(folder string) bool {
	home, _ := os.UserHomeDir()
	if resolved, err := filepath.EvalSymlinks(home); err == nil {
		home = resolved
	}
	temporary, _ := filepath.EvalSymlinks(os.TempDir())
	return func(folder string) bool {
		_, holdsHome := Within(folder, home)
		return holdsHome || folder == temporary || folder == filepath.Dir(folder)
	}
}

// Within returns an absolute path as an entry under root would have it, and
// whether it lies there. For root itself that is "". No link is resolved.
func Within(root, path string) (string, bool) {
	inside, err := filepath.Rel(root, path)
	if err != nil || !filepath.IsLocal(inside) {
		return "", false
	} else if inside == "." {
		return "", true
	}
	return filepath.ToSlash(inside), true
}
