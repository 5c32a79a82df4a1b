package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// versioned is a file of JSON: state that is read too often to pay for a database.
type versioned struct {
	Version int            `json:"version"`
	State   jsontext.Value `json:"state"`
}

// ReadJSON reads what [WriteJSON] saved, and reports whether the file is there.
func ReadJSON(path string, version int, into any) (found bool, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	var file versioned
	if err = json.Unmarshal(data, &file); err == nil && file.Version > version {
		return true, fmt.Errorf("reading %s: %w", path, ErrNewer)
	} else if err == nil {
		err = json.Unmarshal(file.State, into)
	}
	if err != nil {
		return true, fmt.Errorf("%s is damaged (%w): move it aside", path, err)
	}
	return true, nil
}

// WriteJSON replaces the file at path, as [WriteFile] does.
func WriteJSON(path string, version int, value any) error {
	state, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	data, err := json.Marshal(versioned{version, state}, jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	return WriteFile(path, append(data, '\n'))
}
