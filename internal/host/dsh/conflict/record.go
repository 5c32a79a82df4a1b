package conflict

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"outrigger/internal/host"
)

const recordVersion = 1

// A record lists the repairs at a profile's last boot. It decides nothing: each boot
// scans afresh, so a repair lapses with its conflict.
type record struct {
	Version int        `json:"version"`
	Profile string     `json:"profile"` // its folder
	Repairs []Conflict `json:"repairs"`
}

// recordPath tells apart the profiles of one name in different homes of dsh.
func (p Profile) recordPath(home string) string {
	sum := sha256.Sum256([]byte(p.dir()))
	return filepath.Join(home, "conflicts", fmt.Sprintf("%s-%x.json", p.Name, sum[:4]))
}

// Date sets Since on the repairs that are in the record under Outrigger's home.
func (r Report) Date(home string, p Profile) error {
	data, err := os.ReadFile(p.recordPath(home))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var header struct {
		Version int `json:"version"`
	}
	if json.Unmarshal(data, &header) == nil && header.Version > recordVersion {
		return fmt.Errorf("%s was written by a newer Outrigger, and is left as it is: upgrade to record repairs", p.recordPath(home))
	}
	var last record
	_ = json.Unmarshal(data, &last) // a damaged record loses only its dates
	for _, old := range last.Repairs {
		for i, c := range r.Conflicts {
			if c.Outcome == Disabled && c.Resource == old.Resource && c.Earlier == old.Earlier && c.Later == old.Later {
				r.Conflicts[i].Since = old.Since
			}
		}
	}
	return nil
}

// Record returns the file that records a boot at now. A profile that has never
// needed a repair has none.
func (r Report) Record(home string, p Profile, now time.Time) ([]host.File, error) {
	if err := r.Date(home, p); err != nil {
		return nil, err
	}
	for i, c := range r.Conflicts {
		if c.Outcome == Disabled && c.Since.IsZero() {
			r.Conflicts[i].Since = now.UTC().Truncate(time.Second)
		}
	}
	next := record{recordVersion, p.dir(), with(r.Conflicts, Disabled)}
	if len(next.Repairs) == 0 && !isFile(p.recordPath(home)) {
		return nil, nil
	}
	data, err := json.Marshal(next, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, err
	}
	return []host.File{{Path: p.recordPath(home), Data: append(data, '\n')}}, nil
}
