package conversation

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"outrigger/internal/base/store"
)

const (
	inboxVersion = 1
	mostLetters  = 32
	letterLife   = 7 * 24 * time.Hour
)

// A Letter is something for a conversation's model to read, from work that goes on beside it.
type Letter struct {
	Text string `json:"text"`
	// Urgent means that the agent does not end its turn without reading it. Any other
	// letter waits for the next tool result or prompt.
	Urgent bool `json:"urgent,omitzero"`
}

// An Inbox keeps a file for each conversation that has letters, and none for any other.
// So an ordinary hook learns that there are none from one failed look.
type Inbox struct{ Home string }

func (in Inbox) folder() string { return filepath.Join(in.Home, "inbox") }

func (in Inbox) path(conversation string) string {
	return filepath.Join(in.folder(), fileName(conversation)+".json")
}

// Post leaves a letter. Beyond a few dozen, the oldest go.
func (in Inbox) Post(conversation string, letter Letter) error {
	unlock, err := store.Lock(in.folder())
	if err != nil {
		return err
	}
	defer unlock()
	in.forgetOld()
	var letters []Letter
	if _, err := store.ReadJSON(in.path(conversation), inboxVersion, &letters); err != nil {
		return err
	}
	letters = append(letters, letter)
	return store.WriteJSON(in.path(conversation), inboxVersion, letters[max(0, len(letters)-mostLetters):])
}

// Take removes a conversation's letters and returns their text. With onlyUrgent it
// leaves them all unless one is urgent.
func (in Inbox) Take(conversation string, onlyUrgent bool) (string, error) {
	if _, err := os.Stat(in.path(conversation)); errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	unlock, err := store.Lock(in.folder())
	if err != nil {
		return "", err
	}
	defer unlock()
	var letters []Letter
	found, err := store.ReadJSON(in.path(conversation), inboxVersion, &letters)
	if err != nil || !found || onlyUrgent && !slices.ContainsFunc(letters, func(l Letter) bool { return l.Urgent }) {
		return "", err
	}
	texts := make([]string, len(letters))
	for i, letter := range letters {
		texts[i] = letter.Text
	}
	return strings.Join(texts, "\n\n"), os.Remove(in.path(conversation))
}

// forgetOld clears the letters of conversations that never came back for them.
func (in Inbox) forgetOld() {
	files, _ := os.ReadDir(in.folder()) // tidying is no reason to lose a letter
	for _, file := range files {
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > letterLife {
			_ = os.Remove(filepath.Join(in.folder(), file.Name()))
		}
	}
}
