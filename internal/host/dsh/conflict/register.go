package conflict

import (
	"cmp"

	"github.com/tdewolff/parse/v2/js"
)

// register notes what a call registers, if it is one of dsh's and its name is written out.
func (w walker) register(call *js.CallExpr) {
	argument := func(i int) value {
		if i >= len(call.Args.List) || call.Args.List[i].Rest {
			return value{}
		}
		return value{w.module, call.Args.List[i].Value}
	}
	field := func(name string) string {
		text, _ := w.field(argument(0), name)
		return text
	}
	switch w.service(call) + "." + nameOf(call.X) {
	case "tools.register":
		w.claim(Tool, field("name"), "")
	case "commands.register":
		w.claim(Command, field("name"), "")
	case "settings.register":
		w.claim(Settings, w.text(argument(0)), "")
	case ".installSettingsSection":
		w.claim(Settings, w.text(argument(1)), "")
	case "llm.registerAdapter":
		for _, id := range w.texts(argument(0)) {
			w.claim(Provider, id, "")
		}
	case "webServer.register":
		if kind := field("kind"); kind != "" {
			w.claim(Route, field("path"), " ("+kind+")")
		}
	case "webServer.registerUpgrade":
		w.claim(Route, field("path"), " (upgrade)")
	case "slots.register":
		if place, known := w.place(argument(0)); known {
			w.claim(Slot, field("name"), place)
		}
	}
}

// service returns "tools" for a method of ctx.tools, of ctx.get("tools") or of a constant
// that holds one. It returns "" for agent.ctx.tools, where names may shadow others.
func (w walker) service(call *js.CallExpr) string {
	method, ok := call.X.(*js.DotExpr)
	if !ok {
		return ""
	}
	receiver := method.X
	if v, ok := receiver.(*js.Var); ok {
		receiver, _ = w.module.values[declared(v)].(js.IExpr)
	}
	switch n := receiver.(type) {
	case *js.CallExpr:
		if get, ok := n.X.(*js.DotExpr); ok && nameOf(get) == "get" && len(n.Args.List) > 0 && isOwnContext(get.X) {
			return w.text(value{w.module, n.Args.List[0].Value})
		}
	case *js.DotExpr:
		if isOwnContext(n.X) {
			return nameOf(n)
		}
	}
	return ""
}

// isOwnContext reports whether n is an argument, as a plugin's context is, or this.ctx.
func isOwnContext(n js.IExpr) bool {
	switch n := n.(type) {
	case *js.Var:
		return declared(n).Decl == js.ArgumentDecl
	case *js.DotExpr:
		return nameOf(n.X) == "this"
	}
	return false
}

// place says where in a slot an item goes. Items clash only with the same key or id
// and the same priority, and those that select what they show never do.
func (w walker) place(options value) (place string, known bool) {
	if _, selects := w.field(options, "select"); selects {
		return "", false
	}
	for _, name := range []string{"key", "id", "priority"} {
		text, present := w.field(options, name)
		if present && text == "" {
			return "", false
		}
		if present && (name != "priority" || text != "0") {
			place += ", " + name + " " + text
		}
	}
	return place, true
}

func (w walker) claim(kind, name, detail string) {
	if name != "" {
		resource := Resource{kind, name + detail}
		w.claims[resource] = cmp.Or(w.claims[resource], w.certain)
	}
}
