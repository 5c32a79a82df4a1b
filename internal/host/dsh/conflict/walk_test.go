package conflict

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func describe(claims []claim) string {
	var parts []string
	for _, c := range claims {
		parts = append(parts, c.Kind+" "+c.Name+map[bool]string{false: "?"}[c.certain])
	}
	return strings.Join(parts, "; ")
}

func applying(body string) string { return "export function apply(ctx, config) {" + body + "\n}" }

func registering(name string) string { return fmt.Sprintf("ctx.tools.register({ name: %q });", name) }

// A sample is a plugin's index.js and what it registers; ? marks what is not certain.
type sample struct{ name, source, want string }

func samples() []sample {
	a := registering("a")
	return []sample{
		{"every kind", applying(a + `ctx.commands.register({name: 'c'}); ctx.llm.registerAdapter(["p", other, "q"], x)
			ctx.settings.register(settingsNamespace("s"), x); (0, lib.installSettingsSection)(ctx, "t", x)
			ctx.webServer.register({kind: "exact", path: "/r"}); ctx.webServer.registerUpgrade({path: "/r"})`),
			"command c; provider p; provider q; route /r (exact); route /r (upgrade); settings namespace s; settings namespace t; tool a"},
		{"slots", `window.__ModuleLoader__.load({id: "x", factory: require => ({ apply(ctx) {
			ctx.slots.inject("list", () => ctx.slots.register({name: "list", id: "i", priority: 0}))
			ctx.slots.register({name: "keyed", key: "k", priority: 2}); ctx.slots.register({name: "single"})
			ctx.slots.register({name: "chain", select() {}}); ctx.slots.register({name: "computed", id}) } }) })`,
			"slot keyed, key k, priority 2; slot list, id i; slot single"},
		{"comments, strings and patterns", applying("// " + a + "\n/*" + a + "*/ log('" + a + "', `" + a + "`, /" + a + "/)"), ""},
		{"computed names", applying("let n = 'a'; n += 'b'; for (const x of [n, `${n}`]) {}" +
			"ctx.tools.register({name: n}); ctx.tools.register({name: 'a' + n}); ctx.tools.register({name: `a${n}`});" +
			"ctx.tools.register({name: 'a', ...config}); ctx.tools.register(prefixed({name: 'a'})); ctx.tools.register({x: {name: 'a'}})"), ""},
		{"constants", "const name = `a`, tool = defineTool({...base, name});" + applying("ctx.tools.register(tool)"), "tool a"},
		{"a shadowed constant", "const name = 'a';" + applying("(name => ctx.tools.register({'name': name}))(config.name)"), ""},
		{"constants in a circle", "const a = b.x, b = a.y, c = c;" + applying("ctx.tools.register({name: a}); ctx.tools.register(c); c()"), ""},
		{"a service in a constant", applying(`const t = ctx.get("tools"); t.register({name: "a"})`), "tool a"},
		{"an agent's own tools", applying(`agent.ctx.tools.register({name: "a"}); const c = agent.ctx; c.tools.register({name: "b"})`), ""},
		{"a helper", "function add(ctx) {" + a + "add(ctx)} const unused = ctx => {" + registering("b") + "};" + applying("add(ctx)"), "tool a"},
		{"an export that dsh does not use", "export function helper(ctx) {" + a + "}" + applying(""), ""},
		{"effects", applying("ctx.inject(['tools'], ctx => ctx.effect(() => {" + a + "}))"), "tool a"},
		{"an optional service", applying("ctx.inject(['tools', 'lsp'], ctx => {" + a + "})"), "tool a?"},
		{"a condition", applying("if (config.on) {" + a + "} config.on && " + registering("b") + registering("c")), "tool a?; tool b?; tool c"},
		{"an early return", applying("if (!config.on) return;" + a), "tool a?"},
		{"a plugin that yields", applying("try {" + a + "} catch {}"), "tool a?"},
		{"a listener", applying("ctx.on('x', () => {" + a + "})"), "tool a?"},
		{"a class", "export default class { constructor(ctx) { this.add() } add() { this." + a + "} other() { this." + registering("b") + "} }", "tool a"},
		{"an object", "export default { name: 'x', apply(ctx) {" + a + "} }", "tool a"},
		{"a renamed export", "const e = ctx => {" + a + "}; export { e as apply }", "tool a"},
		{"CommonJS", "function apply(ctx) {" + a + "} module.exports = { apply }", "tool a"},
		{"a byte order mark and CRLF", "\ufeff// x\r\n" + applying(a+"\r\n"), "tool a"},
	}
}

func TestReadsWhatAPluginRegisters(t *testing.T) {
	for _, s := range samples() {
		t.Run(s.name, func(t *testing.T) {
			w := newWorld(t)
			w.write("index.js", s.source)
			if f := w.read(t.Context(), "./index.js", false); describe(f.claims) != s.want || f.skipped != nil {
				t.Errorf("got %q, skipping %q\nwant %q", describe(f.claims), f.skipped, s.want)
			}
		})
	}
}

func TestFollowsImportsWithinThePackage(t *testing.T) {
	w := newWorld(t)
	w.bundle("p", `import first, { second as two } from "./lib/all.js"; import * as all from "./lib/all.js"; import { NAME } from "./lib"
		import data from "./data.json" with { type: "json" }; import { other } from "other"`+"\n"+
		applying("first(ctx); two(ctx); all.third(ctx); all.absent(ctx); other(ctx); ctx.commands.register({name: NAME})"))
	w.bundle("other", "export function other(ctx) {"+registering("other")+"}")
	w.write("node_modules/p/lib/index.js", `export const NAME = "named"`)
	w.write("node_modules/p/lib/all.js", `export * from "./more.js"; export { one as default } from "./more.js"`)
	w.write("node_modules/p/lib/more.js", `export * from "./all.js"
		export function one(ctx) {`+registering("one")+`} export const second = ctx => {`+registering("two")+`}
		export function third(ctx) {`+registering("three")+`} export function unused(ctx) {`+registering("unused")+`}`)
	f := w.read(t.Context(), "p", false)
	if got, want := describe(f.claims), "command named; tool one; tool three; tool two"; got != want || f.skipped != nil {
		t.Errorf("got %q, skipping %q\nwant %q", got, f.skipped, want)
	}
}

func TestSkipsWhatItMustNotOrCannotRead(t *testing.T) {
	outside := "export default ctx => {" + registering("outside") + "}"
	for file, want := range map[string]string{
		"../outside.js": "outside its package", "./link.js": "outside its package", "./node_modules/x.js": "outside its package",
		"./absent.js": "does not exist", "./large.js": "larger than 8 MiB", "./typed.ts": "typed.ts:2:", "./nested.js": "too many nested",
	} {
		w := newWorld(t)
		w.bundle("p", fmt.Sprintf("import add from %q;", file)+applying("add(ctx);"+registering("own")))
		w.write("node_modules/outside.js", outside)
		w.write("node_modules/p/node_modules/x.js", outside)
		w.write("node_modules/p/large.js", outside+strings.Repeat(" ", largestModule))
		w.write("node_modules/p/typed.ts", "\nlet a: string")
		w.write("node_modules/p/nested.js", strings.Repeat("[", 100_000))
		if err := os.Symlink("../outside.js", filepath.Join(w.dir(), "node_modules/p/link.js")); err != nil {
			t.Skip(err)
		}
		if f := w.read(t.Context(), "p", false); describe(f.claims) != "tool own" || len(f.skipped) != 1 || !strings.Contains(f.skipped[0], want) {
			t.Errorf("%s: got %q, skipping %q; want %q", file, describe(f.claims), f.skipped, want)
		}
	}
}

func TestStopsAtTooManyModules(t *testing.T) {
	w := newWorld(t)
	for i := range mostModules + 10 {
		w.write(fmt.Sprintf("%d.js", i), fmt.Sprintf(`import "./%d.js"`, i+1))
	}
	if f := w.read(t.Context(), "./0.js", false); len(f.skipped) != 1 || !strings.Contains(f.skipped[0], errTooMuch.Error()) {
		t.Errorf("skipped %q", f.skipped)
	}
}

func TestStopsAtTooLongAChainOfCalls(t *testing.T) {
	var source strings.Builder
	for i := range deepest {
		fmt.Fprintf(&source, "function f%d(ctx) { f%d(ctx) }\n", i, i+1)
	}
	fmt.Fprintf(&source, "function f%d(ctx) { %s }\n", deepest, registering("deep"))
	w := newWorld(t)
	w.write("index.js", source.String()+applying("f0(ctx);"+registering("own")))
	if got := describe(w.read(t.Context(), "./index.js", false).claims); got != "tool own" {
		t.Errorf("got %q", got)
	}
}

// FuzzModule checks that any source is survived, and that no name is made up.
func FuzzModule(f *testing.F) {
	for _, s := range samples() {
		if len(s.source) < 1000 {
			f.Add(s.source)
		}
	}
	root := f.TempDir()
	f.Fuzz(func(t *testing.T, source string) {
		m, err := parseModule([]byte(source), root)
		if err != nil {
			return
		}
		r := newReader(context.Background(), root)
		r.start(m)
		for _, c := range r.claimed() {
			if c.Kind != Route && c.Kind != Slot && !strings.Contains(source, c.Name) {
				t.Errorf("the source does not hold %q", c.Name)
			}
		}
		if r.depth != 0 {
			t.Errorf("the walk ended at depth %d", r.depth)
		}
	})
}
