package checkpoint

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Each hook is a process of its own, and most have no business with any project.
// So what one must tell the next is in small files, a folder for each conversation,
// and finding that there is nothing to do costs one failed open.

// A turnNote is where a conversation stands.
type turnNote struct {
	Parent   string // if it is a subagent's; the rest is then unused
	Folder   string // where it began
	Turn     string
	Label    string
	Prepared time.Time         // when the background last ran for it
	Late     time.Time         // when a hook last waited in vain
	Refused  map[string]string // folders past the limits, with the turn in which that was last seen
}

// A callNote is a call that has begun, with its number in each project.
type callNote map[string]int64

const turnFile = "turn"

// notes is versioned by its name. They are of no use once a conversation is over.
func (s Store) notes() string { return filepath.Join(s.folder(), "notes-1") }

func (s Store) noteFile(conversation, name string) string {
	return filepath.Join(s.notes(), key(conversation), name)
}

// readNote takes a missing or damaged note for none.
func readNote(file string, into any) bool {
	data, err := os.ReadFile(file)
	return err == nil && json.Unmarshal(data, into, jsontext.AllowInvalidUTF8(true)) == nil
}

// writeNote is atomic, but spares the hook the wait for the disk.
func writeNote(file string, note any) error {
	data, err := json.Marshal(note, jsontext.AllowInvalidUTF8(true))
	if err == nil {
		err = os.MkdirAll(filepath.Dir(file), 0o700)
	}
	scratch := file + "." + newID()
	if err == nil {
		err = os.WriteFile(scratch, data, 0o600)
	}
	if err != nil {
		return err
	}
	return os.Rename(scratch, file)
}

// callFiles returns the notes of a conversation's calls that have not ended.
func (s Store) callFiles(conversation string) (files []string) {
	found, _ := os.ReadDir(s.noteFile(conversation, "")) // most often there is no such folder
	for _, f := range slices.DeleteFunc(found, func(f os.DirEntry) bool { return filepath.Ext(f.Name()) != ".call" }) {
		files = append(files, s.noteFile(conversation, f.Name()))
	}
	return files
}

func (s Store) sweepNotes(now time.Time) (err error) {
	found, _ := os.ReadDir(s.notes())
	for _, f := range found {
		if info, gone := f.Info(); gone == nil && now.Sub(info.ModTime()) > s.Limits.KeepFor.Duration {
			err = errors.Join(err, os.RemoveAll(filepath.Join(s.notes(), f.Name())))
		}
	}
	return err
}
