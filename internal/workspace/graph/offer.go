package graph

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"outrigger/internal/base/store"
	"outrigger/internal/workspace/graph/index"
)

// Offers is what a project's hooks share with its background refresh: the map that
// conversations start with, and whether a refresh is due. They are plain files, since
// a hook has no time to open a database. Each can be made again.
type Offers struct{ folder string }

// OffersOf returns the offers of the project at root. The folder's name carries their version.
func OffersOf(home, root string) Offers {
	return Offers{strings.TrimSuffix(index.PathOf(home, root), ".db") + ".maps1"}
}

// Claim reports whether the caller should start a refresh, as none is about to begin.
func (o Offers) Claim() (bool, error) {
	const abandoned = 10 * time.Second
	due := filepath.Join(o.folder, "due")
	if info, err := os.Stat(due); err == nil && time.Since(info.ModTime()).Abs() < abandoned {
		return false, nil
	}
	err := os.MkdirAll(o.folder, 0o700)
	if err == nil {
		err = os.WriteFile(due, nil, 0o600)
	}
	return err == nil, err
}

// Begin says that a refresh has begun, so that later changes need another. It also
// forgets the maps of old conversations.
func (o Offers) Begin() {
	const kept = 30 * 24 * time.Hour
	entries, _ := os.ReadDir(o.folder) // what stays is only ignored
	for _, e := range entries {
		if info, err := e.Info(); e.Name() == "due" || err == nil && time.Since(info.ModTime()) > kept {
			_ = os.Remove(filepath.Join(o.folder, e.Name()))
		}
	}
}

// read returns a map, and the line before it that says what it was made of.
func (o Offers) read(name string) (madeOf, text string, err error) {
	content, err := os.ReadFile(filepath.Join(o.folder, name))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	madeOf, text, _ = strings.Cut(string(content), "\n")
	return madeOf, text, err
}

// Prepare keeps a map for the conversations to come. It calls draw only if what the map
// is made of has changed.
func (o Offers) Prepare(madeOf string, draw func() (string, error)) error {
	if before, _, err := o.read("latest"); err != nil || before == madeOf {
		return err
	}
	text, err := draw()
	if err != nil {
		return err
	}
	return store.WriteFile(filepath.Join(o.folder, "latest"), []byte(madeOf+"\n"+text))
}

// Offer returns a conversation's map, or "" while none is ready. Once it has one it keeps
// it, so that the model is not sent another with each prompt, until it starts afresh.
func (o Offers) Offer(conversation string, afresh bool) (string, error) {
	name := fmt.Sprintf("%016x", xxhash.Sum64String(conversation))
	if _, text, err := o.read(name); err != nil || text != "" && !afresh {
		return text, err
	}
	madeOf, text, err := o.read("latest")
	if text == "" {
		return "", err
	}
	return text, os.WriteFile(filepath.Join(o.folder, name), []byte(madeOf+"\n"+text), 0o600)
}
