package link

import (
	"slices"

	"outrigger/internal/base/syntax"
)

// A value is one thing that an expression may stand for. No value at all means unknown.
type value struct {
	form    form
	typed   bool // a record that describes a type
	guessed bool
	at      int32 // a declaration of unit, or for a record or a function an expression
	unit    *Unit
	key     Key     // of a namespace
	name    string  // of a folder, or of something outside
	inner   []value // of a list or a result
}

type form uint8

const (
	outside   form = iota // not the project's
	module                // a file
	folder                // a Python package without a file
	namespace             //
	declared              // the declaration itself
	instance              // a value of the declared type
	list                  //
	record                //
	function              // one without a name
	result                // a library's member that gives inner, whether it is called or read
)

const mostValues = 6

var elsewhere = []value{{form: outside}}

func (v value) decl() *syntax.Decl { return &v.unit.Decls[v.at] }

func (v value) is(other value) bool {
	return v.form == other.form && v.unit == other.unit && v.at == other.at && v.key == other.key && v.name == other.name && v.inner == nil
}

// union returns the values of both, each once. It changes neither.
func union(a, b []value) []value {
	if len(a) == 0 && len(b) <= mostValues {
		return b
	}
	for _, v := range b {
		if len(a) < mostValues && !slices.ContainsFunc(a, v.is) {
			a = append(slices.Clip(a), v)
		}
	}
	return a
}

func each(values []value, f func(value) []value) (all []value) {
	for _, v := range values {
		all = union(all, f(v))
	}
	return all
}

// prefer drops the declarations that do not fit, unless none fits.
func prefer(values []value, fits func(*syntax.Decl) bool) []value {
	unfit := func(v value) bool { return v.form == declared && !fits(v.decl()) }
	if len(values) < 2 || !slices.ContainsFunc(values, func(v value) bool { return v.form == declared && !unfit(v) }) {
		return values
	}
	return slices.DeleteFunc(slices.Clone(values), unfit)
}

func isType(d *syntax.Decl) bool { return d.Kind.IsType() }

// runs reports whether a declaration exists when the program runs.
func runs(d *syntax.Decl) bool { return d.Kind != syntax.Interface && d.Kind != syntax.Type }

// overload narrows the declarations of one name to the one that a call means.
func overload(values []value, args int32) []value {
	values = prefer(values, runs)
	values = prefer(values, func(d *syntax.Decl) bool { return d.Kind.Callable() || d.Kind.IsType() })
	var chosen []value
	for _, v := range values {
		i := slices.IndexFunc(chosen, func(w value) bool { return twins(v, w) })
		if i < 0 {
			chosen = append(chosen, v)
		} else if a, b := misfit(v, args), misfit(chosen[i], args); a < b {
			chosen[i] = v
		} else if a == b && v.unit.table.Global && v.decl().Kind.Callable() {
			chosen[i].guessed = true // only the arguments' types could tell
		}
	}
	return chosen
}

// twins reports whether two values are declarations of the same name in the same place.
func twins(v, w value) bool {
	if v.form != declared || w.form != declared || v.decl().Name != w.decl().Name {
		return false
	}
	if beside := v.unit == w.unit && v.decl().Parent == w.decl().Parent; beside || !v.unit.table.Global {
		return beside
	}
	path := v.unit.indexed().globals[v.at]
	return path != 0 && path == w.unit.indexed().globals[w.at] || v.unit.Qualified(v.at) == w.unit.Qualified(w.at)
}

func misfit(v value, args int32) (n int32) {
	d := v.decl()
	if v.unit.table.Global { // elsewhere a name has one body, however many signatures
		if n = 2 * (d.Params - args); n < 0 {
			n *= -16
		}
	}
	if d.Flags&syntax.Bodiless != 0 {
		n++
	}
	return n
}
