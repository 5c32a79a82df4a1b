package fingerprint

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"outrigger/internal/base/store"
	"outrigger/internal/workspace/tree"
)

// A Project keeps its latest prints in Outrigger's home. They only save reading and name what
// has changed, so one that is lost or damaged makes no answer wrong.
type Project struct {
	Home, Root string // absolute, with links resolved
}

const (
	mostKept = 16
	version  = 1
)

func (p Project) folder() string {
	return filepath.Join(p.Home, "fingerprints", fmt.Sprintf("v%d-%.8x", version, sha256.Sum256([]byte(p.Root))))
}

// Now returns the present state.
func (p Project) Now(ctx context.Context) (Print, error) {
	var latest Print
	if kept := p.kept(); len(kept) > 0 {
		latest = p.load(kept[0])
	}
	return p.Take(ctx, latest)
}

// Keep is [Project.Now], for a state that later ones will be compared with.
func (p Project) Keep(ctx context.Context) (Print, error) {
	now, err := p.Now(ctx)
	if err != nil {
		return now, err
	}
	var data []byte
	for i := range now.files {
		f := &now.files[i]
		data = binary.LittleEndian.AppendUint64(append(append(data, f.path...), 0), uint64(f.stamp))
		data = append(data, f.sum[:]...)
	}
	err = store.WriteFile(filepath.Join(p.folder(), now.Digest), data)
	kept := p.kept()
	for _, old := range kept[min(mostKept, len(kept)):] {
		_ = os.Remove(filepath.Join(p.folder(), old)) // the next one tries again
	}
	return now, err
}

// Changed returns the paths in which a state differs from the one with a digest, or nil if
// that one is no longer kept.
func (p Project) Changed(now Print, digest string) []string {
	if now.Digest == digest {
		return nil
	} else if earlier := p.load(digest); earlier.Digest != "" {
		return now.Since(earlier)
	}
	return nil
}

// kept returns the digests, the latest first.
func (p Project) kept() (digests []string) {
	entries, _ := os.ReadDir(p.folder())
	saved := map[string]int64{}
	for _, e := range entries {
		if info, err := e.Info(); err == nil && len(e.Name()) == 2*sumSize {
			digests, saved[e.Name()] = append(digests, e.Name()), info.ModTime().UnixNano()
		}
	}
	slices.SortFunc(digests, func(a, b string) int { return cmp.Compare(saved[b], saved[a]) })
	return digests
}

func (p Project) load(digest string) Print {
	data, err := os.ReadFile(filepath.Join(p.folder(), digest))
	if err != nil {
		return Print{}
	}
	loaded := Print{Digest: digest}
	for len(data) > 0 {
		path, rest, _ := bytes.Cut(data, []byte{0})
		if len(rest) < 8+sumSize {
			return Print{}
		}
		loaded.files = append(loaded.files, file{string(path), tree.Stamp(binary.LittleEndian.Uint64(rest)), [sumSize]byte(rest[8:])})
		data = rest[8+sumSize:]
	}
	return loaded
}
