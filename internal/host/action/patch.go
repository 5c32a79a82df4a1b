package action

import (
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// patched returns the files that a patch adds, changes, deletes or moves to, in
// the format of apply_patch. Like that tool, it forgives spaces around a line.
func patched(patch string) (paths []string) {
	for line := range strings.Lines(patch) {
		for _, header := range []string{"*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"} {
			if path, found := strings.CutPrefix(strings.TrimSpace(line), header); found {
				paths = append(paths, strings.TrimSpace(path))
			}
		}
	}
	return paths
}

// patchedByShell returns the files that a command line patches, as in
// `cd src && apply_patch <<EOF`. They are relative to where the command starts.
func patchedByShell(command string) []string {
	if !strings.Contains(command, "apply_patch") && !strings.Contains(command, "applypatch") {
		return nil
	}
	paths := patched(command)
	dir := dirAtPatch(command)
	for i, path := range paths {
		paths[i] = within(dir, path)
	}
	return paths
}

// dirAtPatch follows the `cd` commands that come before apply_patch.
func dirAtPatch(command string) (dir string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return ""
	}
	for node := range syntax.Preorder(file) {
		call, isCall := node.(*syntax.CallExpr)
		if !isCall || len(call.Args) == 0 {
			continue
		}
		switch name := call.Args[0].Lit(); {
		case name == "apply_patch" || name == "applypatch":
			return dir
		case name == "cd" && len(call.Args) == 2:
			if target, err := expand.Literal(&expand.Config{Env: expand.ListEnviron("HOME=~")}, call.Args[1]); err == nil {
				dir = within(dir, target)
			}
		}
	}
	return dir
}

// within does not clean the path: ".." after a link leads elsewhere.
func within(dir, path string) string {
	if dir == "" || filepath.IsAbs(path) || strings.HasPrefix(path, "~") {
		return path
	}
	return dir + "/" + path
}
