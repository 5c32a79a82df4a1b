package media

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"outrigger/internal/base/download"
)

// A Piece is something that was made: at hand, or still at the provider.
type Piece struct {
	data   []byte
	link   string
	client *http.Client
	most   int64
}

// Bytes returns the piece, which must be no video.
func (p Piece) Bytes(ctx context.Context) ([]byte, error) {
	if p.link == "" {
		return p.data, nil
	}
	scratch, err := os.MkdirTemp("", "outrigger")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // the system clears it later
	path := filepath.Join(scratch, "piece")
	if _, err := p.write(ctx, path); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// write puts the piece at path, and returns its media type.
func (p Piece) write(ctx context.Context, path string) (kind string, err error) {
	if p.link == "" {
		err = os.WriteFile(path, p.data, 0o600)
	} else if err = (download.File{URL: p.link, Most: p.most}).To(ctx, p.client, path); err != nil {
		err = fmt.Errorf("it was made, but could not be fetched (a link lasts only hours): %w", err)
	}
	if err != nil {
		return "", err
	}
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	head, err := io.ReadAll(io.LimitReader(f, 512))
	if kind = http.DetectContentType(head); err == nil && strings.HasPrefix(kind, "text/") {
		err = errors.New("the provider delivered text in place of media: its link may have expired")
	}
	return kind, errors.Join(err, f.Close())
}

func extensions() map[string]string {
	return map[string]string{
		"image/png": ".png", "image/jpeg": ".jpg", "image/gif": ".gif", "image/webp": ".webp",
		"video/mp4": ".mp4", "video/webm": ".webm", "audio/mpeg": ".mp3", "audio/wave": ".wav", "application/ogg": ".ogg",
	}
}

// TypeOf returns the media type of a name that [Shelf.Save] may give, or nothing.
func TypeOf(name string) string {
	for kind, extension := range extensions() {
		if filepath.Ext(name) == extension {
			return strings.Replace(kind, "application/", "audio/", 1)
		}
	}
	return ""
}

// A Shelf is the folder where a project's media is kept.
type Shelf string

// ShelfOf returns a project's shelf, which may not exist yet.
func ShelfOf(project string) Shelf { return Shelf(filepath.Join(project, ".outrigger", "media")) }

// Open makes the shelf if need be. It refuses one that a link leads out of the project.
func (s Shelf) Open() (*os.Root, error) {
	project, err := os.OpenRoot(filepath.Dir(filepath.Dir(string(s))))
	if err != nil {
		return nil, err
	}
	defer project.Close() //nolint:errcheck // it is only a handle
	if err := project.MkdirAll(".outrigger/media", 0o700); err != nil {
		return nil, fmt.Errorf("making %s: %w", s, err)
	}
	return project.OpenRoot(".outrigger/media")
}

// Save keeps a piece under a new name that begins with stem, and ends in usual unless its
// content says otherwise. Whatever an earlier try under the same token left is removed.
func (s Shelf) Save(ctx context.Context, p Piece, token, stem, usual string) (path string, err error) {
	root, err := s.Open()
	if err != nil {
		return "", err
	}
	defer root.Close() //nolint:errcheck // it is only a handle
	tidy := func() {
		left, _ := fs.Glob(root.FS(), ".*"+token+"*")
		for _, name := range left {
			_ = root.Remove(name) // it is hidden, and nothing reads it
		}
	}
	tidy()
	defer tidy()
	kind, err := p.write(ctx, filepath.Join(string(s), "."+token))
	if err != nil {
		return "", err
	}
	extension, known := extensions()[kind]
	if !known {
		extension = usual
	}
	for n, name := 2, stem+extension; ; n, name = n+1, fmt.Sprintf("%s-%d%s", stem, n, extension) {
		claim, err := root.OpenFile(name, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
		if errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return "", err
		}
		if err := errors.Join(claim.Close(), root.Rename("."+token, name)); err != nil {
			return "", errors.Join(err, root.Remove(name))
		}
		return filepath.Join(string(s), name), nil
	}
}
