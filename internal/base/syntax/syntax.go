// Package syntax reads one source file, and says what it declares and what it uses.
// It looks at no other file, so a name from elsewhere stays an expression for a
// linker to work out.
//
// Go is read by go/parser. Every other language is parsed by tree-sitter, and is
// described by a table in languages/ and by the way in which it imports.
package syntax

import (
	"errors"
	"fmt"
)

// LargestFile is the most bytes that are parsed.
const LargestFile = 2 << 20

// A File is what one source file says.
type File struct {
	Decls  []Decl // the file itself first, and each before those inside it
	Exprs  []Expr // the first stands for whatever is unknown
	Uses   []Use  // none for Go, which the type checker reads
	Go     GoFile
	Broken bool // it has syntax errors, and this is what could be read
}

// A Kind is a kind of declaration.
type Kind uint8

// The kinds. Those from Namespace on only steer the lookup of names.
const (
	Source Kind = iota // a whole file
	Package
	Function
	Method
	Constructor
	Class
	Struct
	Interface
	Enum
	Type // an alias, or any other named type
	Field
	Variable
	Constant
	Namespace
	Extension // adds members to the type that is its Value
	Alias     // an import or an export; the name "*" brings in every name of its Value
)

var kindNames = [...]string{"file", "package", "function", "method", "constructor", "class", "struct",
	"interface", "enum", "type", "field", "variable", "constant", "namespace", "extension", "alias"}

func (k Kind) String() string { return kindNames[k] }

// MarshalText gives the kind's name.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// Callable reports whether the kind has parameters.
func (k Kind) Callable() bool { return Function <= k && k <= Constructor }

// IsType reports whether the kind names a type.
func (k Kind) IsType() bool { return Class <= k && k <= Type }

// Listed reports whether a person would list the kind among a file's declarations.
func (k Kind) Listed() bool { return k < Namespace }

// Flags qualify a declaration.
type Flags uint8

// The flags.
const (
	Private  Flags = 1 << iota // other files cannot name it
	Bodiless                   // a prototype, an overload's signature or an abstract method
	Getter                     // a method that is read like a field
	Local                      // inside a function or a block
	Test                       // marked as a test, wherever it is
)

// A Decl is a declaration. Lines count from 1.
type Decl struct {
	Name      string
	Receiver  string // the type of a Go method that is declared outside it
	Kind      Kind
	Flags     Flags
	Parent    int32 // the declaration around it
	Line      int32 // of its name
	Start     int32 // with its comment and decorators
	End       int32
	Signature string // on one line, without its body or value
	Doc       string // the start of its comment

	Value  ExprID   // what a variable holds, a function returns or an alias stands for
	Bases  []ExprID // what a type inherits from
	Params int32
	Shape  uint64 // a digest of a Go method's name and types, by which it fits an interface
}

// An ExprID is an index of [File.Exprs]. An expression refers only to earlier ones.
type ExprID = int32

// An Expr is as much of an expression or a type as says where its members come from.
type Expr struct {
	Op   Op
	Name string
	X, Y int32
}

// An Op is a kind of expression.
type Op uint8

// The operations. X and Y are expressions unless they are said to be otherwise.
const (
	Unknown  Op = iota
	Builtin     // a literal, or another value that no project declares
	Name        // Name, as seen from the declaration X
	Declared    // the declaration X
	Super       // what the declaration X inherits
	Module      // the module that an import calls Name
	Member      // X.Name
	Call        // the result of calling X with Y arguments
	Instance    // a value of the type X
	List        // a collection of X
	Element     // an element of X
	Either      // X, or else Y
	Record      // a record whose member Name is X, and whose other members are those of Y
	Func        // a function that returns X
)

// A Relation is what one declaration does with another.
type Relation uint8

// The relations.
const (
	Calls Relation = iota
	References
	Imports
	Extends
	Implements
	Belongs // it is a member of a type that is declared elsewhere
)

func (r Relation) String() string {
	return [...]string{"calls", "references", "imports", "extends", "implements", "belongs"}[r]
}

// MarshalText gives the relation's name.
func (r Relation) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// A Use is a place where a declaration names something.
type Use struct {
	Relation Relation
	From     int32 // a declaration
	Of       ExprID
	Line     int32
	Args     int32
}

// Parse reads source as the language that path's name suggests. Syntax errors are
// no failure. An error says, in words for a list of skipped files, why it was not read.
func Parse(path string, source []byte) (*File, error) {
	language := LanguageOf(path)
	if language == nil {
		return nil, errors.New("not in a known language")
	}
	if len(source) > LargestFile {
		return nil, ErrTooLarge
	}
	source = Text(source)
	switch {
	case binary(source):
		return nil, errors.New("binary")
	case language.Name == "Go":
		return parseGo(source), nil
	case minified(source):
		return nil, errors.New("minified")
	}
	g, err := language.grammar()
	if err != nil {
		return nil, err
	}
	t, err := g.parse(language.Table().blanked(source))
	if err != nil {
		return nil, err
	}
	return extract(t, language), nil
}

// ErrTooLarge is the reason for skipping a file of more than [LargestFile] bytes.
var ErrTooLarge = fmt.Errorf("larger than %d MiB", LargestFile>>20)

// Qualified returns the name of a declaration after those of the ones around it,
// without namespaces: "Server.Close".
func (f *File) Qualified(decl int32) string {
	name := f.Decls[decl].Name
	if receiver := f.Decls[decl].Receiver; receiver != "" {
		return receiver + "." + name
	}
	for i := f.Decls[decl].Parent; i > 0; i = f.Decls[i].Parent {
		if d := &f.Decls[i]; d.Kind != Namespace {
			name = d.Name + "." + name
		}
	}
	return name
}
