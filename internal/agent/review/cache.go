package review

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"outrigger/internal/agent/review/selection"
	"outrigger/internal/base/store"
	"outrigger/internal/workspace/git"
)

const (
	cacheVersion = 1
	cacheEnding  = ".review.json"
	cacheLife    = 30 * 24 * time.Hour // since an entry was last used
)

// A Cache is a folder with a small file for each result, so that CI can copy it at any time.
type Cache string

func digest(parts ...string) string {
	h := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(h, "%d:%s", len(part), part)
	}
	return fmt.Sprintf("%.20x", h.Sum(nil))
}

func (c Cache) path(key string) string { return filepath.Join(string(c), key+cacheEnding) }

// recall gives pieces their earlier results, and returns those that still need work.
func (r *run) recall(pieces []*piece) []*piece {
	return slices.DeleteFunc(slices.Clone(pieces), func(p *piece) bool {
		var kept result
		if p.result != nil || r.Fresh {
			return false
		} else if found, err := store.ReadJSON(r.Results.path(p.key), cacheVersion, &kept); !found || err != nil {
			return false // a damaged entry costs only its review
		}
		_ = os.Chtimes(r.Results.path(p.key), time.Time{}, time.Now()) // or it expires sooner
		if p.result, p.reused = &kept, true; kept.Checked {
			r.finish(p)
		}
		return kept.Checked
	})
}

func (r *run) keep(p *piece) {
	if store.WriteJSON(r.Results.path(p.key), cacheVersion, p.result) != nil {
		r.warn("Results could not be saved in %s, so the next review will repeat the work.", r.Results)
	}
}

// Tidy removes the results that have not been used for a month, and nothing else.
func (c Cache) Tidy() {
	entries, _ := os.ReadDir(string(c)) // there may be none yet
	for _, e := range entries {
		if info, err := e.Info(); err == nil && strings.HasSuffix(e.Name(), cacheEnding) && time.Since(info.ModTime()) > cacheLife {
			_ = os.Remove(filepath.Join(string(c), e.Name())) // the next review tries again
		}
	}
}

// Vet refuses a cache to which a repository's own files could add, since a change could
// then bring its review along.
func (c Cache) Vet(ctx context.Context, root string) error {
	inside, is := selection.Inside(root, string(c))
	if !is {
		return nil
	}
	repo, err := git.Open(ctx, root)
	if err != nil {
		return err
	}
	tracked, err := repo.Run(ctx, "ls-files", "-z")
	folder := strings.ToLower(strings.TrimPrefix(inside+"/", "/"))
	for file := range strings.SplitSeq(strings.ToLower(string(tracked)), "\x00") {
		if file != "" && (strings.HasPrefix(file, folder) || strings.HasPrefix(folder, file+"/")) {
			return fmt.Errorf("the repository tracks %s, so the cache in %s cannot be trusted: use a folder that git does not know", selection.Name(file), c)
		}
	}
	return err
}
