package link

import (
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"

	"outrigger/internal/base/syntax"
)

// An ID names a declaration by its file, its name and the names around it. It
// outlasts any edit that leaves those alone.
type ID uint64

// FileID returns the ID of a file, or of the Go package in a folder.
func FileID(path string) ID { return ID(xxhash.Sum64String(path)) }

func identify(path string, decls []syntax.Decl) []ID {
	ids := make([]ID, len(decls))
	ids[0] = FileID(path)
	twins := make(map[Key]uint64, len(decls))
	for i := 1; i < len(decls); i++ {
		d := &decls[i]
		key := Key(ids[d.Parent]).with(d.Receiver).with(d.Name).mix(uint64(d.Kind))
		ids[i] = ID(key.mix(twins[key]))
		twins[key]++
	}
	return ids
}

// A Key is a question about the project, such as "what does this file call x?".
type Key uint64

// The kinds of question. Each is made particular by [Key.with].
const (
	askModule    Key = iota + 1 // which files have this path, but for the extension?
	askFolder                   // does this folder hold source?
	askBase                     // which files have this name?
	askManifest                 // what does the manifest at this path say?
	askPackage                  // which manifests give their package this name?
	askManifests                // which manifests have this file name?
	askGlobal                   // which files declare this path of names?
	askNamespace                // is this path of names a namespace?
	askExtension                // which files extend a type of this name?
	askMethod                   // which methods have this name?
	askImporters                // which Go files import this path?
	askGoName                   // what do Go packages mean by this name?
	askGoCycle                  // which Go imports form a cycle?
	askGoBroken                 // how many Go files of this folder have syntax errors?
)

func (k Key) with(text string) Key { return k.mix(xxhash.Sum64String(text)) }

func (k Key) mix(n uint64) Key {
	high, low := bits.Mul64(uint64(k)^0xa0761d6478bd642f, n^0xe7037ed1a0b428db)
	return Key(high ^ low)
}

// Needs are the keys that a file asked, shortened and sorted. A collision only costs work.
type Needs []uint32

func needsOf(keys map[Key]bool) Needs {
	needs := make(Needs, 0, len(keys))
	for key := range keys {
		needs = append(needs, uint32(key))
	}
	slices.Sort(needs)
	return needs
}

func (n Needs) meets(other Needs) bool {
	if len(n) > len(other) {
		n, other = other, n
	}
	return slices.ContainsFunc(n, func(key uint32) bool {
		_, found := slices.BinarySearch(other, key)
		return found
	})
}
