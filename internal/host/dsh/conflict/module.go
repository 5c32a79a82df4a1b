package conflict

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"
)

// These bound the reading of one plugin.
const (
	largestModule = 8 << 20
	mostSource    = 32 << 20
	mostModules   = 512
)

// A claim is a resource that a plugin registers.
type claim struct {
	Resource
	certain bool // whenever the plugin is loaded
}

// findings are what one plugin's code says.
type findings struct {
	claims  []claim
	skipped []string
}

// A reader follows one plugin's code through its package.
type reader struct {
	ctx     context.Context
	root    string
	modules map[string]*module // by real path; nil if unreadable
	size    int
	depth   int
	visited map[visit]bool
	claims  map[Resource]bool // whether each is certain
	skipped []error
}

// A module is one parsed file.
type module struct {
	dir     string
	program *js.AST
	values  map[*js.Var]js.INode // of functions, classes and variables that are never reassigned
	named   map[string]js.INode  // those at the top level
	imports map[string]link      // by local name
	exports map[string]link
	stars   []string // the files whose exports are its own too
}

// A link is a name in another file or, if file is empty, in the same one.
type link struct{ file, name string }

const everything = "*"

func (p Profile) read(ctx context.Context, name string, browser bool) (f findings) {
	l, err := p.locate(name)
	r := newReader(ctx, l.root)
	if err != nil {
		r.skipped = append(r.skipped, err)
	} else {
		r.start(r.load(l.main))
	}
	if browser && l.browser != "" {
		r.start(r.load(l.browser))
	}
	for _, err := range r.skipped {
		f.skipped = append(f.skipped, fmt.Sprintf("%s: %v", name, err))
	}
	f.claims = r.claimed()
	return f
}

func newReader(ctx context.Context, root string) *reader {
	return &reader{ctx: ctx, root: root, modules: map[string]*module{}, visited: map[visit]bool{}, claims: map[Resource]bool{}}
}

func (r *reader) claimed() (claims []claim) {
	for _, resource := range slices.SortedFunc(maps.Keys(r.claims), func(a, b Resource) int { return strings.Compare(a.Kind+a.Name, b.Kind+b.Name) }) {
		claims = append(claims, claim{resource, r.claims[resource]})
	}
	return claims
}

// follow loads what a module imports, unless that is another package or not JavaScript.
func (r *reader) follow(from *module, file string) *module {
	if !strings.HasPrefix(file, ".") || filepath.Ext(file) == ".json" || filepath.Ext(file) == ".node" {
		return nil
	}
	return r.load(filepath.Join(from.dir, file))
}

// load returns nil for a file that cannot be read, and notes why once.
func (r *reader) load(path string) *module {
	m, seen := r.modules[path]
	if seen || r.ctx.Err() != nil {
		return m
	}
	actual, err := within(r.root, path)
	if err == nil && actual != path {
		m = r.load(actual)
	} else if err == nil {
		m, err = r.parseFile(path)
	}
	if err != nil && !slices.Contains(r.skipped, err) {
		r.skipped = append(r.skipped, err)
	}
	r.modules[path] = m
	return m
}

var errTooMuch = errors.New("it has more code than is scanned")

func (r *reader) parseFile(path string) (*module, error) {
	if len(r.modules) >= mostModules || r.size >= mostSource {
		return nil, errTooMuch
	}
	source, err := readFile(path, largestModule)
	if err != nil {
		return nil, err
	}
	r.size += len(source)
	m, err := parseModule(source, filepath.Dir(path))
	if syntax, ok := errors.AsType[*parse.Error](err); ok {
		err = fmt.Errorf("%s:%d: %s", path, syntax.Line, syntax.Message)
	}
	return m, err
}

func parseModule(source []byte, dir string) (*module, error) {
	program, err := js.Parse(parse.NewInputBytes(source), js.Options{})
	if err != nil {
		return nil, err
	}
	m := &module{
		dir: dir, program: program,
		values: map[*js.Var]js.INode{}, named: map[string]js.INode{}, imports: map[string]link{}, exports: map[string]link{},
	}
	d := &declarations{module: m}
	js.Walk(d, program)
	for _, v := range d.reassigned {
		delete(m.values, v)
	}
	for _, v := range program.Declared {
		if value := m.values[v]; value != nil {
			m.named[string(v.Data)] = value
		}
	}
	return m, nil
}

// declarations is the visitor that fills in a module's names.
type declarations struct {
	*module
	reassigned []*js.Var
	depth      int
}

func (d *declarations) Exit(js.INode) { d.depth-- }

func (d *declarations) Enter(n js.INode) js.IVisitor {
	if d.depth > deepest {
		return nil
	}
	d.depth++
	switch n := n.(type) {
	case *js.BinaryExpr:
		if v, ok := n.X.(*js.Var); ok && assigns(n.Op) {
			d.reassigned = append(d.reassigned, declared(v))
		}
	case *js.ImportStmt:
		file := unquote(n.Module)
		d.imports[string(n.Default)] = link{file, "default"}
		for _, alias := range n.List {
			d.imports[string(alias.Binding)] = link{file, original(alias)}
		}
	case *js.ExportStmt:
		d.export(n)
	default:
		for v, value := range bindings(n) {
			d.values[v] = value
		}
	}
	return d
}

func (d *declarations) export(n *js.ExportStmt) {
	if n.Default {
		d.exports["default"], d.named["default"] = link{name: "default"}, n.Decl
		return
	}
	for v := range bindings(n.Decl) {
		d.exports[string(v.Data)] = link{name: string(v.Data)}
	}
	for _, alias := range n.List {
		if string(alias.Binding) == everything {
			d.stars = append(d.stars, unquote(n.Module))
		} else {
			d.exports[string(alias.Binding)] = link{unquote(n.Module), original(alias)}
		}
	}
}

// bindings returns the names that a declaration gives values to.
func bindings(n js.INode) map[*js.Var]js.INode {
	switch n := n.(type) {
	case *js.FuncDecl:
		if n.Name != nil {
			return map[*js.Var]js.INode{declared(n.Name): n}
		}
	case *js.ClassDecl:
		if n.Name != nil {
			return map[*js.Var]js.INode{declared(n.Name): n}
		}
	case *js.VarDecl:
		values := map[*js.Var]js.INode{}
		for _, element := range n.List {
			if v, ok := element.Binding.(*js.Var); ok && element.Default != nil {
				values[declared(v)] = element.Default
			}
		}
		return values
	}
	return nil
}

func declared(v *js.Var) *js.Var {
	for v.Link != nil {
		v = v.Link
	}
	return v
}

func original(a js.Alias) string {
	if a.Name != nil {
		return string(a.Name)
	}
	return string(a.Binding)
}

func assigns(operator js.TokenType) bool {
	text := operator.String()
	return strings.HasSuffix(text, "=") && !slices.Contains([]string{"==", "===", "!=", "!==", "<=", ">="}, text)
}

// unquote returns a string literal's text, or "" if it holds an escape.
func unquote(literal []byte) string {
	if len(literal) < 2 || slices.Contains(literal, '\\') {
		return ""
	}
	return string(literal[1 : len(literal)-1])
}
