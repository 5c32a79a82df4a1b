//go:build cgo

package syntax

// #include <stdlib.h>
// #include "flatten.h"
import "C"

import (
	"errors"
	"slices"
	"sync"
	"time"
	"unsafe"

	csharp "github.com/alexaandru/go-sitter-forest/c_sharp"
	"github.com/alexaandru/go-sitter-forest/swift"
	kotlin "github.com/tree-sitter-grammars/tree-sitter-kotlin/bindings/go"
	sitter "github.com/tree-sitter/go-tree-sitter"
	c "github.com/tree-sitter/tree-sitter-c/bindings/go"
	cpp "github.com/tree-sitter/tree-sitter-cpp/bindings/go"
	java "github.com/tree-sitter/tree-sitter-java/bindings/go"
	javascript "github.com/tree-sitter/tree-sitter-javascript/bindings/go"
	php "github.com/tree-sitter/tree-sitter-php/bindings/go"
	python "github.com/tree-sitter/tree-sitter-python/bindings/go"
	ruby "github.com/tree-sitter/tree-sitter-ruby/bindings/go"
	rust "github.com/tree-sitter/tree-sitter-rust/bindings/go"
	typescript "github.com/tree-sitter/tree-sitter-typescript/bindings/go"
)

// HasGrammars reports whether this build reads any language but Go.
const HasGrammars = true

var systemAllocator sync.Once

func loadGrammar(language string) (*grammar, error) {
	systemAllocator.Do(func() { C.use_system_allocator() })
	tables := map[string]func() unsafe.Pointer{
		"TypeScript": typescript.LanguageTypescript, "TSX": typescript.LanguageTSX, "JavaScript": javascript.Language,
		"Python": python.Language, "Rust": rust.Language, "Java": java.Language, "Kotlin": kotlin.Language,
		"C": c.Language, "C++": cpp.Language, "C#": csharp.GetLanguage, "Ruby": ruby.Language,
		"PHP": php.LanguagePHP, "Swift": swift.GetLanguage,
	}[language]()
	l := sitter.NewLanguage(tables)
	g := &grammar{fields: []string{""}}
	for id := range uint16(l.NodeKindCount()) {
		g.kinds = append(g.kinds, nodeKind{name: l.NodeKindForId(id), named: l.NodeKindIsNamed(id)})
	}
	for id := range uint16(l.FieldCount()) {
		g.fields = append(g.fields, l.FieldNameForId(id+1))
	}
	g.parse = func(source []byte) (*tree, error) {
		const patience, deepest = 10 * time.Second, 500
		flat := C.flatten(tables, (*C.char)(unsafe.Pointer(unsafe.SliceData(source))), C.uint32_t(len(source)),
			C.uint64_t(patience.Microseconds()), deepest)
		if flat.nodes == nil {
			return nil, errors.New("too tangled to parse in " + patience.String())
		}
		defer C.free(unsafe.Pointer(flat.nodes))
		return newTree(g, string(source), slices.Clone(unsafe.Slice((*node)(unsafe.Pointer(flat.nodes)), flat.count)), bool(flat.broken)), nil
	}
	return g, nil
}
