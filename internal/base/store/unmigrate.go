package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

// Unmigrate puts back, for each database under home, the first copy that [Open] has saved since
// a time. The database itself is kept beside it, under a name with the label, which is returned.
// No process may have one of them open.
func Unmigrate(home string, since time.Time, label string) (aside []string, err error) {
	saved := regexp.MustCompile(`^(.+)\.v(\d+)\.bak$`)
	first := map[string]string{}
	var paths []string
	err = filepath.WalkDir(home, func(path string, entry fs.DirEntry, err error) error {
		match := saved.FindStringSubmatch(path)
		if err != nil || match == nil {
			return err
		}
		info, err := entry.Info()
		if err != nil || info.ModTime().Before(since.Add(-2*time.Second)) { // some disks keep coarse times
			return err
		}
		if known := first[match[1]]; known == "" {
			paths = append(paths, match[1])
		} else if len(known) <= len(path) { // names come in order, so this is a higher version
			return nil
		}
		first[match[1]] = path
		return nil
	})
	for i := 0; i < len(paths) && err == nil; i++ {
		kept := fmt.Sprintf("%s.%s-%d", paths[i], label, time.Now().Unix())
		for _, suffix := range []string{"-wal", "-shm", ""} {
			if moveErr := os.Rename(paths[i]+suffix, kept+suffix); err == nil && !errors.Is(moveErr, fs.ErrNotExist) {
				err = moveErr
			}
		}
		if aside = append(aside, kept); err == nil {
			err = os.Rename(first[paths[i]], paths[i])
		}
	}
	return aside, err
}
