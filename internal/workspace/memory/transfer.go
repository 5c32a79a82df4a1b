package memory

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"outrigger/internal/base/store"
)

const (
	exportVersion = 1
	largestExport = 256 << 20
)

type export struct {
	Version int      `json:"version"`
	Records []Record `json:"records"`
}

// Export returns the approved records or all of them, in the order in which they were saved.
func (p *Project) Export(ctx context.Context, all bool) ([]Record, error) {
	return records(ctx, p.db, `state = 'approved' OR ? ORDER BY number`, all)
}

// Encode returns records as the file that [Decode] reads.
func Encode(all []Record) ([]byte, error) {
	data, err := json.Marshal(export{exportVersion, all}, jsontext.WithIndent("  "))
	return append(data, '\n'), err
}

// Decode reads an export, and screens it.
func Decode(from io.Reader) ([]Record, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(from, unicode.BOMOverride(transform.Nop)), largestExport+1))
	if err != nil {
		return nil, err
	} else if len(data) > largestExport {
		return nil, fmt.Errorf("it is larger than %d MiB: split it", largestExport>>20)
	}
	var file export
	switch err := json.Unmarshal(data, &file, json.MatchCaseInsensitiveNames(true)); {
	case file.Version > exportVersion:
		return nil, store.ErrNewer
	case err != nil:
		return nil, fmt.Errorf("it is not what `outrigger memory export` writes: %w", err)
	case file.Records == nil:
		return nil, errors.New("it is not what `outrigger memory export` writes: it has no \"records\"")
	}
	return file.Records, admitAll(file.Records)
}

func admitAll(all []Record) error {
	tidy := func(word string) string { return strings.ToLower(strings.TrimSpace(word)) }
	for i := range all {
		r := &all[i]
		r.number, r.ID = 0, tidy(r.ID)
		r.State, r.Source = cmp.Or(State(tidy(string(r.State))), Draft), cmp.Or(Source(tidy(string(r.Source))), User)
		if err := r.admit(); err != nil {
			return fmt.Errorf("record %d cannot be kept, as %w", i+1, err)
		}
	}
	return nil
}

// Unapprove makes drafts of the approved records in hand.
func Unapprove(all []Record) {
	for i, r := range all {
		if r.State == Approved {
			all[i].State = Draft
		}
	}
}

// Imported says what came of an import.
type Imported struct {
	Added int `json:"added"`
	Known int `json:"known"` // whose text was there already, and which were left as they were
}

// Import adds records, all or none. It replaces nothing: where an id is taken by another text, both stay.
func (p *Project) Import(ctx context.Context, all []Record) (done Imported, err error) {
	if err := admitAll(all); err != nil {
		return done, err
	}
	err = p.update(ctx, func(c *change) (err error) { done, err = c.insertAll(all); return err })
	return done, err
}

func (c *change) insertAll(all []Record) (done Imported, err error) {
	for _, r := range all {
		added, err := c.insert(&r)
		if err == nil && !added {
			r.ID = newID()
			added, err = c.insert(&r)
		}
		if err != nil {
			return done, err
		} else if added {
			done.Added++
		}
	}
	done.Known = len(all) - done.Added
	return done, nil
}

// Backup copies the whole store, as it is at one moment, to a file that must be new.
func (p *Project) Backup(ctx context.Context, file string) error {
	if _, err := os.Lstat(file); !errors.Is(err, fs.ErrNotExist) {
		return cmp.Or(err, fmt.Errorf("%s is there already: give the backup a new name", file))
	}
	partial := file + "." + newID() + ".partial"
	if err := errors.Join(p.Check(ctx), store.WriteFile(partial, nil)); err != nil { // SQLite keeps an empty file's permissions
		return errors.Join(err, os.RemoveAll(partial))
	}
	_, err := p.db.ExecContext(ctx, `VACUUM INTO ?`, partial)
	if err == nil {
		err = os.Rename(partial, file)
	}
	return errors.Join(err, os.RemoveAll(partial))
}

// Restored says what came of a restore.
type Restored struct {
	Records int    `json:"records"`
	Before  string `json:"before,omitempty"` // where what it replaced is kept
}

// Restore makes the memory of the project around a folder what a backup holds.
func (l Library) Restore(ctx context.Context, folder, file string) (done Restored, err error) {
	all, observations, err := readBackup(ctx, file)
	if err != nil {
		return done, fmt.Errorf("nothing was restored from %s: %w", file, err)
	}
	replace := func(p *Project) error {
		return p.update(ctx, func(c *change) error {
			_, err := c.Exec(`DELETE FROM records; DELETE FROM observations`)
			if err = errors.Join(err, c.clear()); err == nil {
				_, err = c.insertAll(all)
			}
			for _, o := range observations {
				err = cmp.Or(err, c.observe(o))
			}
			return err
		})
	}
	done.Records = len(all)
	err = l.With(folder, func(p *Project) error {
		done.Before = filepath.Join(p.Folder, "before-restore-"+newID()+".backup")
		return p.Backup(ctx, done.Before)
	})
	if errors.Is(err, ErrDamaged) {
		var name string
		if _, name, err = l.enter(folder); err == nil {
			done.Before = l.folderOf(name)
			err = setAside(filepath.Join(done.Before, databaseName))
		}
	}
	if err != nil && !errors.Is(err, ErrNone) {
		return done, err
	}
	return done, l.Create(folder, replace)
}

// readBackup works on a copy, since opening a database may change it.
func readBackup(ctx context.Context, file string) (all []Record, observations []Observation, err error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, nil, err
	}
	unfit := errors.New("it is damaged, or is not what `outrigger memory backup` writes; an export is read by `outrigger memory import`")
	const versionAt = 60 // in the header; without one, the tables would be made and found empty
	if len(data) < versionAt+4 || !bytes.HasPrefix(data, []byte("SQLite format 3\x00")) || bytes.Equal(data[versionAt:versionAt+4], make([]byte, 4)) {
		return nil, nil, unfit
	}
	scratch, err := os.MkdirTemp("", "outrigger-restore")
	if err != nil {
		return nil, nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	p := &Project{Folder: scratch}
	if err := os.WriteFile(p.path(), data, 0o600); err != nil {
		return nil, nil, err
	}
	if err := p.open(); errors.Is(err, store.ErrNewer) {
		return nil, nil, store.ErrNewer
	} else if err != nil {
		return nil, nil, unfit
	}
	all, err = p.Export(ctx, true)
	err = errors.Join(err, p.Check(ctx), store.Each(ctx, p.db, func(rows *sql.Rows) error {
		var o Observation
		err := rows.Scan(&o.Speaker, &o.Text)
		observations = append(observations, o)
		return err
	}, `SELECT speaker, text FROM observations ORDER BY number`), p.close())
	if err != nil {
		return nil, nil, cmp.Or(ctx.Err(), unfit)
	}
	return all, observations, admitAll(all)
}
