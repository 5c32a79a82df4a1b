package handoff

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"outrigger/internal/base/store"
)

// waits is how long a brief lies in the tray. After that, a new conversation is about something else.
const waits = 15 * time.Minute

// A Tray holds a brief for the next conversation that one host begins in one folder. Hosts
// differ in how they take a first prompt, but each runs our hook.
type Tray struct{ Home, Host, Folder string }

type parcel struct {
	Text    string    `json:"text"`
	Expires time.Time `json:"expires"`
}

func (t Tray) path() string {
	folder, _ := filepath.EvalSymlinks(t.Folder) // a folder that is gone has no conversations
	return filepath.Join(t.Home, "handoffs", fmt.Sprintf("%x.json", sha256.Sum256([]byte(t.Host+"\x00"+folder))))
}

// Leave puts a brief in the tray, in place of any other.
func (t Tray) Leave(b Brief) error {
	return store.WriteJSON(t.path(), 1, parcel{b.String(), time.Now().Add(waits)})
}

// Take empties the tray, and returns what was in it. Of two that race, one gets it.
func (t Tray) Take() (string, error) {
	var p parcel
	path := t.path()
	found, err := store.ReadJSON(path, 1, &p)
	if !found {
		return "", err
	}
	if removed := os.Remove(path); errors.Is(removed, fs.ErrNotExist) {
		return "", nil
	} else if err = errors.Join(err, removed); err != nil || time.Now().After(p.Expires) {
		return "", err
	}
	return p.Text, nil
}
