package rules

import (
	"path"
	"slices"
	"strings"
)

// general is what every file is reviewed for. It is short because every call pays for it.
const general = "Wrong results, unhandled failures, lost or corrupted data, untrusted input that reaches a query, a command, a path or a page, " +
	"missing permission checks, credentials in the source, races, leaked resources, callers that the change breaks, and tests that cannot fail."

// languages are the faults that each kind of file invites, by extension or by name.
var languages = []struct{ names, faults string }{
	{".go", "Go: errors that are dropped or shadowed, writes to a nil map, goroutines that never end, a context that is not passed on, " +
		"copied locks, append on a shared slice, defer in a loop, unclosed bodies and rows, a typed nil in an interface."},
	{".py .pyi", "Python: mutable default arguments, an except that hides failures, late-bound closures, blocking calls in async code, " +
		"coroutines that are never awaited, shell=True, pickle or eval on input, naive datetimes, a generator that is consumed twice."},
	{".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte", "JavaScript and TypeScript: promises that nobody awaits, async callbacks to forEach, " +
		"0 or \"\" taken for missing, casts that hide null, unescaped HTML, prototype pollution, stale closures and effects without clean-up, mutated state."},
	{".rs", "Rust: unwrap or indexing on input, unsafe whose conditions do not hold, a lock or a blocking call across await, " +
		"casts that truncate, slicing a string off a character boundary, ignored Results, futures that are not safe to cancel."},
	{".java .kt .kts .scala .groovy", "JVM: null dereferences, == on boxed values and strings, equals without hashCode, resources that are not closed, " +
		"swallowed interrupts, shared collections and formatters, transactions that a self-call bypasses, queries in loops, unsafe deserialisation."},
	{".c .h .cc .cpp .cxx .hh .hpp .m .mm", "C and C++: bounds, use after free or move, double frees, leaks on error paths, uninitialised reads, " +
		"signed overflow and narrowing, invalidated iterators, dangling references and views, format strings, unchecked return values."},
	{".cs", "C#: async void, blocking on a task, undisposed objects, deferred queries that run twice, null dereferences, " +
		"culture-dependent parsing, cancellation tokens that are not passed on."},
	{".swift", "Swift: forced unwraps and casts, retain cycles, UI work off the main actor, continuations resumed twice or never, state that changes across await."},
	{".rb .erb .rake", "Ruby: nil receivers, a rescue that hides failures, interpolated SQL, mass assignment, queries in loops, send or html_safe on input, skipped validations."},
	{".php", "PHP: loose comparison, interpolated SQL, unescaped output, include or unserialize on input, unchecked uploads, missing CSRF checks."},
	{".sh .bash .zsh .ps1", "Shell: unquoted expansions, removal under a variable that may be empty, failures hidden by a pipe, unchecked cd, eval, predictable temporary files."},
	{".sql", "SQL: UPDATE or DELETE without the right WHERE, comparison with NULL, joins that multiply rows, migrations that lock a large table or lose data, missing indexes."},
	{".yml .yaml .json .toml .xml .ini .properties .tf", "Configuration: misspelt or repeated keys, wrong types and units, access that is wider than needed, " +
		"checks switched off, unpinned dependencies, and in a workflow untrusted text or code that meets secrets."},
	{"dockerfile containerfile", "Container images: secrets in layers or arguments, running as root, unpinned bases, downloads that are not verified."},
	{".html .css .scss .templ", "Pages: unescaped values, controls without a label or keyboard access, broken references, selectors that reach too far."},
	{".md .mdx .rst .txt .adoc", "Documentation: commands, names and claims that the code contradicts. Leave wording alone."},
}

func baseline(file string) Rule {
	name := strings.ToLower(path.Base(file))
	for _, l := range languages {
		if names := strings.Fields(l.names); slices.Contains(names, path.Ext(name)) {
			return Rule{Layer: System, Pattern: "**/*" + path.Ext(name), Text: general + "\n" + l.faults}
		} else if slices.Contains(names, name) {
			return Rule{Layer: System, Pattern: "**/" + name, Text: general + "\n" + l.faults}
		}
	}
	return Rule{Layer: System, Pattern: "**", Text: general}
}
