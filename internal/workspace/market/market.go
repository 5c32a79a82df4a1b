// Package market looks up what others have published: servers in the MCP registry, and
// plugins in the community's list for dsh. It runs none of it.
package market

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"outrigger/internal/base/config"
	"outrigger/internal/base/download"
)

const (
	pageSize      = 24
	largestAnswer = 32 << 20
	freshFor      = time.Hour
	keptFor       = 30 * 24 * time.Hour
)

// A Market reads from the addresses in the settings.
type Market struct {
	config.Community
	Cache  string // a folder
	Client *http.Client
}

// A Query asks for one page.
type Query struct {
	Words  string `json:"words"`
	Cursor string `json:"cursor"` // the Next of the page before
}

// A Page is some of what matches.
type Page[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next,omitempty"`
	Stale string `json:"stale,omitempty"` // why this is an old copy, if it is
}

// read decodes what is at an address. A copy serves for an hour, and after that only if the
// address fails, which is then returned as stale.
func (m Market) read(ctx context.Context, address string, into any) (stale string, err error) {
	path := filepath.Join(m.Cache, fmt.Sprintf("%x.json", sha256.Sum256([]byte(address))))
	kept, missing := os.Stat(path)
	if missing == nil && time.Since(kept.ModTime()) < freshFor && decode(path, into) == nil {
		return "", nil
	}
	m.prune()
	arriving := path + "." + fmt.Sprint(time.Now().UnixNano())
	defer os.Remove(arriving) //nolint:errcheck // it has usually been renamed
	if err = (download.File{URL: address, Most: largestAnswer}).To(ctx, m.Client, arriving); err == nil {
		if err = decode(arriving, into); err == nil {
			return "", os.Rename(arriving, path)
		}
	}
	if missing == nil && decode(path, into) == nil {
		return fmt.Sprintf("This is the copy from %s: %v", kept.ModTime().Format(time.DateOnly), err), nil
	}
	return "", err
}

func decode(path string, into any) error {
	data, err := os.ReadFile(path)
	if err == nil && json.Unmarshal(data, into, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) != nil {
		return errors.New("the answer is not in the form that was expected: check the addresses under [community] in config.toml")
	}
	return err
}

func (m Market) prune() {
	files, _ := os.ReadDir(m.Cache) // there may be none
	for _, file := range files {
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > keptFor {
			_ = os.Remove(filepath.Join(m.Cache, file.Name())) // it is only a copy
		}
	}
}
