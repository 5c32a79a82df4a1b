// Package connect attaches a host lastingly by editing its settings, and undoes
// that. It changes only our own keys, and leaves every other byte as it was.
package connect

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"outrigger/internal/base/store"
	"outrigger/internal/host"
)

const (
	largestFile   = 64 << 20
	byteOrderMark = "\uFEFF"
	emptyJSON     = "{}\n"
)

// A Plan takes a host from how it is connected now, if at all, to how it should be.
// Nothing is written until [Plan.Apply].
type Plan struct {
	Before, After *Record  // nil for not connected
	Kept          []string // settings of ours that the user has changed, and so keeps

	record string
	files  []host.File
	drafts []*draft
}

// A draft is one of the user's files as it was read, and as it will be written.
type draft struct {
	path    string
	read    []byte // nil if it does not exist
	mark    string
	text    string
	missing bool // it will not exist
}

// NewPlan plans a connection, or with c nil, a disconnection.
func NewPlan(home, name string, c *host.Connection) (p *Plan, err error) {
	p = &Plan{record: recordPath(home, name)}
	if p.Before, err = Load(home, name); err != nil {
		return nil, err
	}
	if p.Before != nil {
		for _, edited := range p.Before.Edited {
			if err := p.undo(edited); err != nil {
				return nil, leftAlone(edited.File, err)
			}
		}
	}
	if c == nil {
		return p, nil
	}
	p.After, p.files = &Record{Version: recordVersion, Undo: c.Undo}, c.Files
	for _, file := range c.Files {
		p.After.Files = append(p.After.Files, file.Path)
	}
	for _, e := range c.Edits {
		if err := p.edit(e); err != nil {
			return nil, leftAlone(e.File, err)
		}
	}
	return p, nil
}

func leftAlone(file string, err error) error {
	return fmt.Errorf("%s cannot be edited, so nothing was changed: %w. Correct it, and try again", file, err)
}

func read(path string) ([]byte, error) {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err == nil && (!info.Mode().IsRegular() || info.Size() > largestFile) {
		return nil, fmt.Errorf("it is not an ordinary file of at most %d MiB", largestFile>>20)
	}
	return os.ReadFile(path)
}

func (p *Plan) draft(path string) (*draft, error) {
	if i := slices.IndexFunc(p.drafts, func(d *draft) bool { return d.path == path }); i >= 0 {
		return p.drafts[i], nil
	}
	data, err := read(path)
	if err != nil {
		return nil, err
	} else if !utf8.Valid(data) {
		return nil, errors.New("it is not UTF-8 text")
	}
	d := &draft{path: path, read: data, missing: data == nil, text: strings.TrimPrefix(string(data), byteOrderMark)}
	d.mark = string(data[:len(data)-len(d.text)])
	p.drafts = append(p.drafts, d)
	return d, nil
}

func (d *draft) blank() bool {
	return formatOf(d.path) == jsonFormat{} && strings.TrimSpace(d.text) == ""
}

// check reports what would make a strict host ignore the whole file, and our hooks with it.
func (d *draft) check(strict bool) error {
	if !strict {
		return nil
	}
	if _, err := readJSON(d.text, []byte(d.text)); err != nil {
		return fmt.Errorf("%w; this host takes no comments or trailing commas", err)
	}
	return nil
}

func (p *Plan) undo(edited Edited) error {
	d, err := p.draft(edited.File)
	if err != nil || d.missing || d.blank() {
		return err
	}
	for _, c := range slices.Backward(edited.Changes) {
		var undone bool
		if d.text, undone, err = undo(formatOf(d.path), d.text, c); err != nil {
			return err
		} else if !undone {
			p.Kept = append(p.Kept, d.path+": "+strings.Join(c.Path, "."))
		}
	}
	if edited.Blank != nil && d.text == emptyJSON {
		d.text = *edited.Blank
	}
	d.missing = edited.Created && d.text == ""
	return nil
}

func (p *Plan) edit(e host.Edit) error {
	d, err := p.draft(e.File)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(p.After.Edited, func(edited Edited) bool { return edited.File == e.File })
	if i < 0 {
		edited := Edited{File: e.File, Created: d.missing, Strict: e.Strict}
		if d.missing = false; d.blank() {
			edited.Blank, d.text = new(d.text), emptyJSON
		}
		i, p.After.Edited = len(p.After.Edited), append(p.After.Edited, edited)
	}
	if err := d.check(e.Strict); err != nil {
		return err
	}
	var c *Change
	if d.text, c, err = apply(formatOf(d.path), d.text, e); c != nil {
		p.After.Edited[i].Changes = append(p.After.Edited[i].Changes, *c)
	}
	return err
}

// Apply carries the plan out. A file that holds secret is made private. The record
// is written before the first edit and removed after the last, so that whatever
// interrupts this can still be undone.
func (p *Plan) Apply(secret string) error {
	unlock, err := store.Lock(p.record)
	if err != nil {
		return err
	}
	defer unlock()
	for _, d := range p.drafts {
		if now, err := read(d.path); err != nil || !bytes.Equal(now, d.read) {
			return errors.Join(fmt.Errorf("%s has changed meanwhile, so nothing was done: try again", d.path), err)
		}
	}
	if p.After != nil {
		if err := p.writeOurs(); err != nil {
			return err
		}
	}
	for _, d := range p.drafts {
		if err := d.write(secret); err != nil {
			return err
		}
	}
	return p.removeOurs()
}

func (p *Plan) writeOurs() error {
	for _, file := range p.files {
		if err := store.WriteFile(file.Path, file.Data); err != nil {
			return err
		}
	}
	data, err := host.Encode(p.After)
	if err != nil {
		return err
	}
	return store.WriteFile(p.record, data)
}

func (p *Plan) removeOurs() (err error) {
	if p.Before == nil {
		return nil
	}
	for _, path := range p.Before.Files {
		if p.After == nil || !slices.Contains(p.After.Files, path) {
			err = errors.Join(err, remove(path))
		}
	}
	if err == nil && p.After == nil {
		err = remove(p.record)
	}
	return err
}

func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (d *draft) write(secret string) error {
	text, mode := d.mark+d.text, fs.FileMode(0o600)
	if d.missing {
		return remove(d.path)
	} else if d.read != nil && text == string(d.read) {
		return nil
	}
	if info, err := os.Stat(d.path); err == nil && (secret == "" || !strings.Contains(text, secret)) {
		mode = info.Mode().Perm()
	}
	return store.Replace(d.path, []byte(text), mode)
}
