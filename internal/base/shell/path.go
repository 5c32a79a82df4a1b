package shell

import (
	"path"
	"strings"
)

// IsAbs reports whether path is absolute on any system.
func IsAbs(path string) bool {
	return strings.HasPrefix(path, "/") || strings.HasPrefix(path, `\`) || len(path) > 1 && path[1] == ':' && (len(path) == 2 || path[2] == '/' || path[2] == '\\')
}

// Join returns path as seen from dir. It is not cleaned, since ".." after a link
// leads elsewhere.
func Join(dir, path string) string {
	if dir == "" || IsAbs(path) || strings.HasPrefix(path, Unknown) || path == "~" || strings.HasPrefix(path, "~/") {
		return path
	}
	return strings.TrimSuffix(dir, "/") + "/" + path
}

// Fold writes a path one way, for comparing. Letter case is ignored, as the file systems of
// macOS and Windows ignore it, and Git Bash writes C: as /c.
func Fold(file string) string {
	file = path.Clean(strings.ToLower(strings.ReplaceAll(file, `\`, "/")))
	if len(file) >= 2 && file[0] == '/' && file[1] >= 'c' && file[1] <= 'z' && (len(file) == 2 || file[2] == '/') {
		file = file[1:2] + ":" + file[2:]
	}
	if !strings.Contains(file, "/") {
		file += "/"
	}
	return file
}
