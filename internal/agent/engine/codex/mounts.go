package codex

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// mountPoints are the folders that Codex's sandbox keeps commands from writing. On Linux it
// makes those that a project lacks, and leaves them behind if a command is cut short.
type mountPoints []string

// absentFrom returns those that are not yet in a folder.
func absentFrom(folder string) (absent mountPoints) {
	folder, err := filepath.EvalSymlinks(folder)
	for _, name := range []string{".agents", ".aws", ".codex", ".git"} {
		if _, missing := os.Lstat(filepath.Join(folder, name)); missing != nil && err == nil {
			absent = append(absent, filepath.Join(folder, name))
		}
	}
	return absent
}

// clear removes those that are empty. It leaves any that another sandbox has mounted,
// since removing the folder would lift that protection.
func (points mountPoints) clear() {
	for _, path := range points {
		if info, err := os.Lstat(path); err == nil && info.IsDir() && !mayBeMounted(path) {
			_ = os.Remove(path) // it fails if anything is in it
		}
	}
}

func mayBeMounted(path string) bool {
	tables, _ := filepath.Glob("/proc/[0-9]*/mountinfo") // the pattern is well formed
	field := " " + strings.NewReplacer(" ", `\040`, "\t", `\011`, "\n", `\012`, `\`, `\134`).Replace(path) + " "
	return tables == nil || slices.ContainsFunc(tables, func(file string) bool {
		table, _ := os.ReadFile(file) // its process may have ended
		return strings.Contains(string(table), field)
	})
}
