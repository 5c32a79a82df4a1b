package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"outrigger/internal/base/store"
)

const (
	version = 1
	maxSize = 1 << 20
)

// Home returns the absolute path of the folder that holds Outrigger's state.
func Home() (string, error) {
	if home := os.Getenv("OUTRIGGER_HOME"); home != "" {
		return filepath.Abs(home)
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("finding the home folder: %w; set OUTRIGGER_HOME", err)
	}
	return filepath.Abs(filepath.Join(user, ".outrigger"))
}

// Path returns the name of the settings file under home.
func Path(home string) string { return filepath.Join(home, "config.toml") }

// Parse reads settings. Its error lists each [Mistake] in the order of the file.
func Parse(name string, data []byte) (*Settings, error) {
	d, err := parseDocument(name, data)
	if err != nil {
		return nil, err
	}
	return d.Settings()
}

// Load reads the settings under home. A missing file gives the defaults.
func Load(home string) (*Settings, error) {
	d, err := readDocument(Path(home))
	if err != nil {
		return nil, err
	}
	return d.Settings()
}

// Edit applies change to the settings file as it is now, creating it if need be.
// Nothing is saved unless change succeeds and the result has no mistake. The file
// may have one beforehand, so that an edit can mend it.
func Edit(home string, change func(*Document) error) error {
	unlock, err := store.Lock(Path(home))
	if err != nil {
		return err
	}
	defer unlock()

	d, err := readDocument(Path(home))
	if err != nil {
		return err
	}
	if err := change(d); err != nil {
		return err
	}
	if _, err := d.Settings(); err != nil {
		return err
	}
	if d.marked {
		return store.WriteFile(d.name, []byte("\uFEFF"+d.text))
	}
	return store.WriteFile(d.name, []byte(d.text))
}

func readDocument(path string) (*Document, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return parseDocument(path, nil)
	}
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(f, maxSize+1))
	if err := errors.Join(err, f.Close()); err != nil {
		return nil, err
	}
	return parseDocument(path, data)
}
