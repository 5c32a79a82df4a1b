package conflict

import (
	"maps"
	"slices"

	"github.com/tdewolff/parse/v2/js"
)

// deepest bounds the recursion through expressions and calls together.
const deepest = 2000

// A visit is a function, class, object or module that has been walked.
type visit struct {
	node    js.INode
	certain bool
}

// A walker visits the code that loading a plugin reaches. A function with a name is
// entered where it is mentioned, so one that nothing uses registers nothing.
type walker struct {
	*reader
	module  *module
	class   *js.ClassDecl // what "this" is
	certain bool          // no condition, handler or try stands between loading and here
}

// start walks a module as dsh uses it: its top level, and the plugin that it exports.
func (r *reader) start(m *module) {
	w := walker{reader: r, certain: true}
	w.run(m)
	plugin := r.exported(m, "default", map[origin]bool{})
	if plugin.module == nil {
		plugin = r.exported(m, "apply", map[origin]bool{})
	}
	w.use(plugin)
}

// run walks a module's top level.
func (w walker) run(m *module) {
	if m != nil && w.first(m.program) {
		w.module, w.class = m, nil
		w.walk(&m.program.BlockStmt)
	}
}

func (w walker) first(n js.INode) bool {
	seen := w.visited[visit{n, true}] || w.visited[visit{n, w.certain}]
	w.visited[visit{n, w.certain}] = true
	return !seen && w.ctx.Err() == nil
}

// use walks the function or class that a value stands for, or the plugin that it is.
func (w walker) use(v value) {
	v = w.resolve(v)
	switch v.node.(type) {
	case *js.FuncDecl, *js.ArrowFunc, *js.MethodDecl, *js.ClassDecl:
		if w.first(v.node) {
			w.module = v.module
			w.enter(v.node)
		}
	case *js.ObjectExpr, nil:
		if apply, _ := w.property(v, "apply"); apply.node != nil && w.first(apply.node) {
			w.module = apply.module
			w.enter(apply.node)
		}
	}
}

func (w walker) enter(n js.INode) {
	switch n := n.(type) {
	case *js.FuncDecl:
		w.walk(&n.Body)
	case *js.ArrowFunc:
		w.walk(&n.Body)
	case *js.MethodDecl:
		w.walk(&n.Body)
	case *js.ClassDecl:
		w.class = n
		w.method("constructor")
		w.method("init") // [Service.init]
	default:
		w.walk(n)
	}
}

func (w walker) method(name string) {
	for _, element := range w.class.List {
		if m := element.Method; m != nil && (string(m.Name.Literal.Data) == name || nameOf(m.Name.Computed) == name) {
			w.use(value{w.module, m})
		}
	}
}

func (w walker) walk(nodes ...js.INode) {
	if w.depth++; w.depth < deepest {
		for _, n := range nodes {
			js.Walk(w, n)
		}
	}
	w.depth--
}

func (w walker) maybe() walker {
	w.certain = false
	return w
}

// Exit implements [js.IVisitor].
func (w walker) Exit(js.INode) { w.depth-- }

// Enter implements [js.IVisitor].
func (w walker) Enter(n js.INode) js.IVisitor {
	if w.depth >= deepest || w.declaration(n) || w.branch(n) || w.expression(n) {
		return nil
	}
	w.depth++
	return w
}

// declaration walks what a block, an import or a declaration runs at once.
func (w walker) declaration(n js.INode) (handled bool) {
	switch n := n.(type) {
	case *js.BlockStmt:
		for _, statement := range n.List {
			if len(bindings(statement)) == 0 || isVariable(statement) {
				w.walk(statement)
			}
			w.certain = w.certain && !mayLeave(statement)
		}
	case *js.ImportStmt:
		w.run(w.follow(w.module, unquote(n.Module)))
	case *js.ExportStmt:
		w.run(w.follow(w.module, unquote(n.Module)))
		if !isDeferred(n.Decl) {
			w.walk(n.Decl)
		}
	case *js.VarDecl:
		for _, element := range n.List {
			if !isDeferred(element.Default) {
				w.walk(element.Default)
			}
		}
	default:
		return false
	}
	return true
}

// branch walks code that may not run, or whose failure may be caught.
func (w walker) branch(n js.INode) (handled bool) {
	switch n := n.(type) {
	case *js.IfStmt, *js.CondExpr, *js.SwitchStmt, *js.WhileStmt, *js.ForStmt, *js.ForInStmt, *js.ForOfStmt, *js.TryStmt:
		if w.certain {
			w.maybe().walk(n)
			return true
		}
	case *js.BinaryExpr:
		if slices.Contains([]js.TokenType{js.AndToken, js.OrToken, js.NullishToken, js.AndEqToken, js.OrEqToken, js.NullishEqToken}, n.Op) {
			w.walk(n.X)
			w.maybe().walk(n.Y)
			return true
		}
	}
	return false
}

func (w walker) expression(n js.INode) (handled bool) {
	switch n := n.(type) {
	case *js.Var, *js.FuncDecl, *js.ArrowFunc, *js.MethodDecl, *js.ClassDecl:
		w.use(value{w.module, n})
	case *js.DotExpr:
		if nameOf(n.X) == "this" && w.class != nil {
			w.method(nameOf(n))
		} else if object := w.resolve(value{w.module, n.X}); object.node == nil && object.module != nil || isObject(object.node) {
			w.use(value{w.module, n})
		} else {
			w.walk(n.X)
		}
	case *js.Property:
		if key := keyOf(*n); key != "apply" && key != "factory" && key != "default" {
			w = w.maybe() // a handler, such as a tool's execute
		}
		w.walk(n.Value)
	case *js.CallExpr:
		w.call(n)
	default:
		return false
	}
	return true
}

func (w walker) call(n *js.CallExpr) {
	name := nameOf(n.X)
	if (name == "require" || name == "import") && len(n.Args.List) > 0 {
		if m := w.follow(w.module, w.text(value{w.module, n.Args.List[0].Value})); m != nil {
			w.run(m)
			for _, export := range slices.Sorted(maps.Keys(m.exports)) {
				w.maybe().use(w.exported(m, export, map[origin]bool{}))
			}
		}
		return
	}
	w.register(n)
	w.walk(n.X)
	// Only these are known to call what they are given. A listener, say, may never run.
	calls := slices.Contains([]string{"effect", "plugin", "load"}, name) || name == "inject" && w.provided(n)
	for _, argument := range n.Args.List {
		if !calls && isDeferred(argument.Value) {
			w.maybe().walk(argument.Value)
		} else {
			w.walk(argument.Value)
		}
	}
}

// provided reports whether a call of inject waits only for what dsh itself provides.
func (w walker) provided(inject *js.CallExpr) bool {
	if len(inject.Args.List) == 0 {
		return false
	}
	first := value{w.module, inject.Args.List[0].Value}
	stock := []string{"agents", "commands", "llm", "locale", "sessions", "settings", "slots", "systemPrompt", "tools", "webServer"}
	services := w.texts(first)
	return w.text(first) != "" || // a slot
		len(services) > 0 && !slices.ContainsFunc(services, func(name string) bool { return !slices.Contains(stock, name) })
}

// isDeferred reports whether a value's code waits until the value is used.
func isDeferred(n js.INode) bool {
	switch n.(type) {
	case *js.FuncDecl, *js.ArrowFunc, *js.ClassDecl, *js.ObjectExpr, *js.Var:
		return true
	}
	return false
}

func isObject(n js.INode) bool {
	_, ok := n.(*js.ObjectExpr)
	return ok
}

func isVariable(n js.INode) bool {
	_, ok := n.(*js.VarDecl)
	return ok
}

// mayLeave reports whether a statement can return, so that what follows it may not run.
func mayLeave(n js.IStmt) bool {
	switch n := n.(type) {
	case *js.ReturnStmt:
		return true
	case *js.BlockStmt:
		return n != nil && slices.ContainsFunc(n.List, mayLeave)
	case *js.IfStmt:
		return mayLeave(n.Body) || mayLeave(n.Else)
	case *js.TryStmt:
		return mayLeave(n.Body) || mayLeave(n.Catch) || mayLeave(n.Finally)
	case *js.SwitchStmt:
		return slices.ContainsFunc(n.List, func(c js.CaseClause) bool { return slices.ContainsFunc(c.List, mayLeave) })
	case *js.ForOfStmt:
		return mayLeave(n.Body)
	case *js.ForStmt:
		return mayLeave(n.Body)
	case *js.ForInStmt:
		return mayLeave(n.Body)
	case *js.WhileStmt:
		return mayLeave(n.Body)
	}
	return false
}
