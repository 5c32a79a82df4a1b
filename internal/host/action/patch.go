package action

import (
	"strings"

	"outrigger/internal/base/shell"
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
	if len(command) > shell.Longest || !strings.Contains(command, "apply_patch") && !strings.Contains(command, "applypatch") {
		return nil
	}
	var dir string
	for _, c := range shell.Parse(command, shell.Start{Variables: map[string]string{"HOME": "~"}}).Commands {
		if shell.Among(c.Name, "apply_patch applypatch") {
			dir = c.Dir
			break
		}
	}
	paths := patched(command)
	for i, path := range paths {
		paths[i] = shell.Join(dir, path)
	}
	return paths
}
