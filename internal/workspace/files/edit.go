package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"outrigger/internal/base/store"
)

// An Editing replaces text in a file.
type Editing struct {
	Path string `json:"path"`
	Old  string `json:"old" jsonschema:"the exact text, without line numbers, and enough of it to be unique"`
	New  string `json:"new"`
	All  bool   `json:"all,omitempty" jsonschema:"replace every occurrence"`
}

// Edit carries one out. The file keeps its encoding, line endings and permissions.
func (d Disk) Edit(in Editing) (string, error) {
	data, err := d.Read(in.Path)
	if err != nil {
		return "", err
	}
	t, err := decode(data)
	if err != nil {
		return "", fmt.Errorf("editing %s: %w", in.Path, err)
	}
	old := t.fit(in.Old)
	if !strings.Contains(t.body, old) { // its lines may end in both ways
		old = in.Old
	}
	switch at := strings.Index(t.body, old); {
	case old == "":
		return "", errors.New("give the text to replace, or use write for a whole file")
	case in.Old == in.New:
		return "", errors.New("the old and the new text are the same")
	case at < 0:
		return "", fmt.Errorf("%s does not hold that text: read it again, and quote it exactly", in.Path)
	case !in.All && strings.LastIndex(t.body, old) != at:
		return "", fmt.Errorf("%s holds that text more than once: quote more around it, or set all", in.Path)
	}
	count := strings.Count(t.body, old)
	t.body = strings.ReplaceAll(t.body, old, t.fit(in.New))
	if count > 1 {
		return fmt.Sprintf("Edited %s in %d places.", in.Path, count), d.replace(in.Path, t)
	}
	return "Edited " + in.Path + ".", d.replace(in.Path, t)
}

// A Writing gives a file its whole content.
type Writing struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

// Write carries one out. A file that exists keeps its encoding, line endings and permissions.
func (d Disk) Write(in Writing) (string, error) {
	data, err := d.Read(in.Path)
	if errors.Is(err, fs.ErrNotExist) {
		path := d.Locate(in.Path)
		if folder, _ := filepath.Split(path); os.MkdirAll(folder, 0o777) != nil {
			return "", fmt.Errorf("the folder of %s cannot be made", in.Path)
		}
		return "Created " + in.Path + ".", os.WriteFile(path, []byte(in.Content), 0o666)
	} else if err != nil {
		return "", err
	}
	t, err := decode(data)
	if err != nil {
		return "", fmt.Errorf("replacing %s: %w", in.Path, err)
	}
	t.body = t.fit(in.Content)
	return "Replaced " + in.Path + ".", d.replace(in.Path, t)
}

// replace leaves the old content if it fails, as it may on a full disk.
func (d Disk) replace(path string, t text) error {
	info, err := os.Stat(d.Locate(path))
	if err != nil {
		return err
	} else if info.Mode().Perm()&0o200 == 0 {
		return fmt.Errorf("%s is read-only", path)
	}
	data, err := t.encode()
	if err != nil {
		return err
	}
	return store.Replace(d.Locate(path), data, info.Mode().Perm())
}

// Watch notes a file as it is now. The function that it returns gives what has changed
// since, as a unified diff.
func (d Disk) Watch(path string) (diff func() string) {
	view := View{Source: d}
	before, _ := view.text(path) // what cannot be read counts as empty
	return func() string {
		after, _ := view.text(path)
		return udiff.Unified(path, path, before, after)
	}
}
