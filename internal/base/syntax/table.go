package syntax

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A Table describes a language. It is a file in languages/.
type Table struct {
	// Global means that a name is found by its namespace, whichever file declares it.
	Global bool
	// ImplicitSelf means that a method names the members of its type bare.
	ImplicitSelf bool `toml:"implicit_self"`
	// Absolute means that an imported path starts from the root, not from the scope.
	Absolute bool

	Self         words // names of the receiver
	SelfType     words `toml:"self_type"`
	Super        words
	Constructors words // names that make a method one

	Wrappers words // generic types that stand for their first argument
	Lists    words // generic types that hold their first argument
	Maps     words // generic types that hold their last argument
	Same     words // library methods and functions that give back what they are given
	Picks    words // library methods and functions that give one element
	Common   words // library methods, which are never guessed to be the project's

	Around    words    // kinds of node that wrap a declaration, and carry its comment
	Marks     words    // kinds of node, besides comments, that stand before a declaration
	TestMarks []string `toml:"test_marks"`
	Doc       selector // a comment inside the declaration
	Public    selector // if given, what it does not find is private
	Private   selector
	Getter    selector

	// Blank finds text that would derail the grammar. Each match's first group is read as spaces.
	Blank []*regexp.Regexp

	Rules []rule
}

func (t *Table) blanked(source []byte) []byte {
	for _, pattern := range t.Blank {
		for i, at := range pattern.FindAllSubmatchIndex(source, -1) {
			if i == 0 {
				source = bytes.Clone(source)
			}
			copy(source[at[2]:at[3]], bytes.Repeat([]byte(" "), at[3]-at[2]))
		}
	}
	return source
}

// A words is a set, written with spaces between its members.
type words map[string]bool

// UnmarshalText reads a set in a language's table.
func (w *words) UnmarshalText(text []byte) error {
	*w = words{}
	for word := range strings.FieldsSeq(string(text)) {
		(*w)[word] = true
	}
	return nil
}

// A rule gives some kinds of node a role. The first that fits a node counts.
type rule struct {
	On   string   // kinds of node
	If   selector // must find something
	Only string   // languages, where several share the table
	Is   role

	Name, Of, Type, Value, Args, Params, Bases, Body selector
	From, Items                                      selector // of an import
	As                                               string   // a fixed name
	Member                                           string   // a fixed name that is imported

	Unbound  bool // the declaration's name is not in scope around it
	Detached bool // the function does not see the receiver of the method around it
	Hoisted  bool // the names are in scope before the node too
	Declares bool // assigning to a new name declares it
	Fields   bool // assigning to a new member of the receiver declares it
	Open     bool // the type's members are declared beside it, not within it
	Calls    bool // the bare name is a call
	First    bool // the import binds the first part of its path
}

// A role is what a node means. The comments name the selectors that it reads.
type role uint8

const (
	_ role = iota // none

	// These declare: name, bases, params, body, and a type or a value that is returned or
	// aliased. A function's "of" is a type elsewhere that it is a member of.
	isFunction
	isConstructor
	isClass
	isStruct
	isInterface
	isEnum
	isType
	isNamespace // without a body, it holds the rest of the file
	isExtension

	// These bind the patterns in name, to a type or a value.
	isVariable
	isConstant
	isParameter // always local
	isProperty  // a parameter that is a field too
	isEach      // to an element of the value
	isAssign

	isImport // from, of, name, items
	isExport // value
	isMixin  // bases, for the type around it
	isReturn // value
	isBlock  // a scope
	isIgnored

	// These are expressions, types or patterns.
	isLambda  // params, type, value, body
	isName    //
	isOwn     // a member of the receiver
	isSuper   //
	isLiteral //
	isModule  // from
	isMember  // of, name
	isPath    // of (each part), args
	isCall    // of, name, args
	isSame    // of, or the type that it is cast to
	isEither  // of
	isIndex   // of, args
	isList    // of, which is a type if the rule has one
	isTuple   // of
	isRecord  // of
	isPair    // name, and a type or a value
)

// UnmarshalText reads a role in a language's table.
func (r *role) UnmarshalText(text []byte) error {
	i := slices.Index(strings.Fields(`function constructor class struct interface enum type namespace extension
		variable constant parameter property each assign import export mixin return block ignored
		lambda name own super literal module member path call same either index list tuple record pair`), string(text))
	if *r = role(i + 1); i < 0 {
		return fmt.Errorf("unknown role %q", text)
	}
	return nil
}
