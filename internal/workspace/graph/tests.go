package graph

import (
	"maps"
	"path"
	"slices"
	"strings"

	shell "mvdan.cc/sh/v3/syntax"

	"outrigger/internal/base/syntax"
)

func isTestFile(file string) bool {
	if isGo(file) {
		return strings.HasSuffix(file, "_test.go")
	}
	name := strings.TrimSuffix(path.Base(file), path.Ext(file))
	for _, ending := range [...]string{"_test", "_spec", ".test", ".spec", ".e2e", "Test", "Tests", "Spec"} {
		if strings.HasSuffix(name, ending) {
			return true
		}
	}
	for folder := range strings.SplitSeq(file[:len(file)-len(path.Ext(file))], "/") {
		switch folder {
		case "test", "tests", "Tests", "__tests__", "spec":
			return true
		}
	}
	return strings.HasPrefix(name, "test_")
}

func (g *Graph) isTest(n int32) bool {
	it, f := &g.nodes[n], g.fileOf(n)
	prefixes := []string{"test"}
	if isGo(f.path) {
		prefixes = []string{"Test", "Fuzz", "Example"}
	}
	return it.kind.Callable() && (it.flags&syntax.Test != 0 || f.test && it.flags&syntax.Local == 0 && it.name != "TestMain" &&
		slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(it.name, prefix) }))
}

// tests returns the tests among some nodes. A file whose tests have no names, or whose
// set-up is among the nodes, is to be run whole.
func (g *Graph) tests(nodes []int32) (files []TestFile) {
	places, whole := map[*file]int{}, map[*file]bool{}
	for _, n := range nodes {
		it, f := &g.nodes[n], g.fileOf(n)
		// Something that nothing is seen to use is run by the test framework.
		setUp := f.test && !g.isTest(n) && (it.kind == syntax.Source || it.kind.Callable() && len(g.in.of(n)) == 0 && !strings.HasPrefix(it.name, "Benchmark"))
		if !setUp && !g.isTest(n) {
			continue
		}
		if _, ok := places[f]; !ok {
			places[f], files = len(files), append(files, TestFile{Path: f.path})
		}
		if whole[f] = whole[f] || setUp; whole[f] {
			files[places[f]].Names = nil
		} else {
			files[places[f]].Names = append(files[places[f]].Names, g.symbol(n).Qualified())
		}
	}
	return files
}

func (g *Graph) goTestCommands(tests []TestFile) (commands []string) {
	const mostNames = 12
	modules := map[string]bool{".": true}
	for _, f := range g.files {
		if path.Base(f.path) == "go.mod" {
			modules[path.Dir(f.path)] = true
		}
	}
	names, whole := map[string][]string{}, map[string]bool{}
	for _, t := range tests {
		if dir := path.Dir(t.Path); isGo(t.Path) {
			names[dir], whole[dir] = append(names[dir], t.Names...), whole[dir] || t.Names == nil
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(names)) {
		words, module := []string{"go", "test"}, dir
		for !modules[module] {
			module = path.Dir(module)
		}
		pkg := strings.TrimSuffix("./"+dir, "/.")
		if module != "." {
			words, pkg = append(words, "-C", "./"+module), "."+dir[len(module):]
		}
		if words = append(words, pkg); !whole[dir] && len(names[dir]) <= mostNames {
			words = append(words, "-run", "^("+strings.Join(slices.Sorted(slices.Values(names[dir])), "|")+")$")
		}
		for i, word := range words {
			words[i], _ = shell.Quote(word, shell.LangBash) // only a NUL fails, which no path has
		}
		commands = append(commands, strings.Join(words, " "))
	}
	return commands
}
