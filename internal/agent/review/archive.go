package review

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"outrigger/internal/agent/aside"
	"outrigger/internal/agent/review/report"
	"outrigger/internal/base/store"
)

const (
	archiveVersion = 1
	mostReports    = 50 // of one project
)

// A Record is a report, with what was asked for.
type Record struct {
	Request Request        `json:"request"`
	Report  *report.Report `json:"report"`
}

// An Archive keeps each project's latest reports. Any process may read it.
type Archive struct{ Home string }

// Cache returns the results that reviews share unless they name another folder.
func (a Archive) Cache() Cache { return Cache(filepath.Join(a.Home, "reviews", "cache")) }

func (a Archive) folder(root string) string {
	return filepath.Join(a.Home, "reviews", digest(root)[:16])
}

// Save stores a record in place of any with its id.
func (a Archive) Save(r Record) error {
	folder := a.folder(r.Report.Change.Root)
	r.Request.Background = aside.Redact(r.Request.Background)
	if err := store.WriteJSON(filepath.Join(folder, r.Report.ID+".json"), archiveVersion, r); err != nil {
		return err
	}
	for i, id := range a.IDs(r.Report.Change.Root) {
		if i >= mostReports {
			_ = os.Remove(filepath.Join(folder, id+".json")) // the next one tries again
		}
	}
	return nil
}

// IDs lists a project's reviews, the latest first.
func (a Archive) IDs(root string) (ids []string) {
	entries, _ := os.ReadDir(a.folder(root)) // there may be none yet
	written := map[string]time.Time{}
	for _, e := range entries {
		id, is := strings.CutSuffix(e.Name(), ".json")
		if info, err := e.Info(); is && err == nil {
			ids, written[id] = append(ids, id), info.ModTime()
		}
	}
	slices.SortFunc(ids, func(x, y string) int { return written[y].Compare(written[x]) })
	return ids
}

// Find returns one of a project's reviews, or without an id the latest.
func (a Archive) Find(root, id string) (r Record, err error) {
	ids := a.IDs(root)
	switch {
	case len(ids) == 0 && id == "":
		return r, fmt.Errorf("nothing in %s has been reviewed yet: run `outrigger review` there", root)
	case id == "":
		id = ids[0]
	case !slices.Contains(ids, id):
		return r, fmt.Errorf("%s has no review %q: `outrigger review status` lists them", root, id)
	}
	if _, err = store.ReadJSON(filepath.Join(a.folder(root), id+".json"), archiveVersion, &r); err == nil && r.Report == nil {
		err = fmt.Errorf("the review %s is no longer kept", id)
	}
	return r, err
}
