package connect

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"outrigger/internal/base/store"
	"outrigger/internal/host"
)

const recordVersion = 1

// A Record is what connecting a host did. It may hold values that the user had,
// so it is private.
type Record struct {
	Version int        `json:"version"`
	Program string     `json:"program"` // what the host was told to run
	Again   string     `json:"again"`   // the command that makes this connection
	Edited  []Edited   `json:"edited"`
	Files   []string   `json:"files"`
	Undo    [][]string `json:"undo"`
}

// Edited is one of the user's files, with our changes in the order made.
type Edited struct {
	File    string   `json:"file"`
	Created bool     `json:"created,omitzero"`
	Strict  bool     `json:"strict,omitzero"`
	Blank   *string  `json:"blank,omitzero"` // its text, if that held no JSON yet
	Changes []Change `json:"changes"`
}

// Dir returns the folder for the files of a host's connection.
func Dir(home, name string) string { return filepath.Join(home, "connections", name) }

func recordPath(home, name string) string { return Dir(home, name) + ".json" }

// Load returns the record of a host's connection, or nil if it is not connected.
func Load(home, name string) (*Record, error) {
	path := recordPath(home, name)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var r Record
	if err == nil {
		err = host.Unmarshal(data, &r)
	}
	if r.Version > recordVersion {
		err = store.ErrNewer
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	return &r, nil
}

// Lost lists what the connection made that is no longer as it was made.
func (r *Record) Lost() (lost []string) {
	for _, path := range r.Files {
		if _, err := os.Stat(path); err != nil {
			lost = append(lost, path)
		}
	}
	for _, edited := range r.Edited {
		d, err := new(Plan).draft(edited.File)
		if err == nil {
			err = d.check(edited.Strict)
		}
		if err != nil {
			lost = append(lost, edited.File+" cannot be read: "+err.Error())
			continue
		}
		for _, c := range edited.Changes {
			if _, again, err := apply(formatOf(d.path), d.text, host.Edit{Path: c.Path, Value: c.Value, Item: c.Item}); err != nil || again != nil {
				lost = append(lost, strings.Join(c.Path, ".")+" in "+d.path)
			}
		}
	}
	return lost
}
