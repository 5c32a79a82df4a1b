package checkpoint

import (
	"crypto/sha256"
	"database/sql/driver"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/klauspost/compress/s2"
)

// LargestFile is the size beyond which a file is listed, and not saved.
const LargestFile = 32 << 20

// An id is the hash of a file's content, a link's target or a folder's listing.
type id [sha256.Size]byte

func (i id) Value() (driver.Value, error) { return i[:], nil }

func (i *id) Scan(value any) error {
	if b, _ := value.([]byte); copy(i[:], b) != len(i) {
		return errors.New("a hash in the store is damaged")
	}
	return nil
}

// A kind is what a name stands for. The values are stored.
type kind uint8

const (
	absent kind = iota
	file
	link
	folder
	// Something was there, and was not saved.
	ignored
	unreadable
	special
	large
)

func (k kind) unsaved() bool { return k >= ignored }

func (k kind) String() string {
	return [...]string{
		"nothing", "file", "link", "folder",
		"ignored", "unreadable", "not a regular file", fmt.Sprintf("larger than %d MiB", LargestFile>>20),
	}[k]
}

// permissions are the bits of a mode that are saved.
const permissions = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

// An entry is what is known of one path at one time.
type entry struct {
	kind kind
	mode fs.FileMode
	size int64 // of a file; of a folder, 1 if anything below it was skipped
	id   id
}

// itself leaves out what a folder holds.
func (e entry) itself() entry {
	if e.kind == folder {
		e.id, e.size = id{}, 0
	}
	return e
}

// skips reports whether e is or holds something unsaved that no rule ignores.
func (e entry) skips() bool { return e.kind > ignored || e.kind == folder && e.size > 0 }

// A listing is a folder's entries, by name.
type listing map[string]entry

// An item is one entry of a listing as it is stored, in the order of a walk.
type item struct {
	name string
	entry
}

func encode(items []item) (data []byte) {
	for _, it := range items {
		data = append(binary.AppendUvarint(data, uint64(len(it.name))), it.name...)
		data = binary.AppendUvarint(binary.AppendUvarint(append(data, byte(it.kind)), uint64(it.mode)), uint64(it.size))
		if !it.kind.unsaved() {
			data = append(data, it.id[:]...)
		}
	}
	return data
}

func decode(data []byte) (items []item, err error) {
	sound := true
	number := func() uint64 {
		n, size := binary.Uvarint(data)
		sound, data = sound && size > 0, data[max(size, 0):]
		return n
	}
	take := func(n uint64) (b []byte) {
		if sound = sound && n <= uint64(len(data)); sound {
			b, data = data[:n], data[n:]
		}
		return b
	}
	for len(data) > 0 {
		it := item{name: string(take(number()))}
		it.kind, it.mode, it.size = kind(number()), fs.FileMode(number()), int64(number())
		if !it.kind.unsaved() {
			copy(it.id[:], take(sha256.Size))
		}
		if !sound || it.kind > large || it.name == "" || it.name == "." || it.name == ".." || strings.Contains(it.name, "/") {
			return nil, errors.New("a folder's listing is damaged")
		}
		items = append(items, it)
	}
	return items, nil
}

// content returns an object, after checking it against its hash.
func (p *Project) content(i id) ([]byte, error) {
	var data []byte
	err := p.row(`SELECT data FROM objects WHERE id = ?`, i).Scan(&data)
	if err == nil {
		data, err = s2.Decode(nil, data)
	}
	if err == nil && sha256.Sum256(data) != i {
		err = errors.New("it does not match its hash")
	}
	if err != nil {
		return nil, fmt.Errorf("saved content is damaged or gone (%w): move %s aside to start afresh", err, p.file)
	}
	return data, nil
}

func (p *Project) items(i id) ([]item, error) {
	data, err := p.content(i)
	if err != nil {
		return nil, err
	}
	return decode(data)
}

// list returns what e holds, which is nothing unless it is a folder.
func (p *Project) list(e entry) (listing, error) {
	if e.kind != folder {
		return nil, nil
	} else if l, ok := p.listings[e.id]; ok {
		return l, nil
	}
	items, err := p.items(e.id)
	if err != nil {
		return nil, err
	}
	l := make(listing, len(items))
	for _, it := range items {
		l[it.name] = it.entry
	}
	p.listings[e.id] = l
	return l, nil
}

// child returns the entry of a name in parent. In what was not looked into, no
// name is known to be absent.
func (l listing) child(parent entry, name string) entry {
	if parent.kind == ignored || parent.kind == unreadable {
		return parent
	}
	return l[name]
}

// lookup returns a path's entry in a saved tree.
func (p *Project) lookup(top id, path string) (entry, error) {
	e := entry{kind: folder, id: top}
	for name := range strings.SplitSeq(path, "/") {
		l, err := p.list(e)
		if err != nil {
			return entry{}, err
		}
		e = l.child(e, name)
	}
	return e, nil
}
