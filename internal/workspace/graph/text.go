package graph

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"outrigger/internal/base/prose"
	"outrigger/internal/base/syntax"
	"outrigger/internal/workspace/tree"
)

// Each answer's String is for a person or a model to read. A list that is cut says so.

// section writes a heading and up to limit items, unless there are none.
func section[T any](heading string, items []T, limit int, line func(T) string) string {
	if len(items) == 0 {
		return ""
	}
	var w strings.Builder
	fmt.Fprintf(&w, "%s (%d):\n", heading, len(items))
	for _, item := range items[:min(limit, len(items))] {
		w.WriteString("  " + strings.TrimSuffix(line(item), "\n") + "\n")
	}
	if len(items) > limit {
		fmt.Fprintf(&w, "  … %d more; raise the limit to see them\n", len(items)-limit)
	}
	return w.String()
}

func joined[T any](items []T, between string, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, between)
}

func itself(text string) string { return text }

func guess(guessed bool) string {
	if guessed {
		return " (guessed)"
	}
	return ""
}

// declaration returns the signature, which for a member is not enough to say whose it is.
func (s Symbol) declaration() string {
	switch {
	case s.Signature == "":
		return s.Kind.String() + " " + s.Qualified()
	case s.Container == "" || strings.Contains(s.Signature, s.Container+")"):
		return s.Signature
	}
	return s.Container + ": " + s.Signature
}

func (s Symbol) listed() string { return s.Ref() + "  " + s.declaration() + "\n" }

func (s Symbol) mapped() string {
	const longest = 110
	return fmt.Sprintf("  %d %s\n", s.Line, prose.Clip(s.declaration(), longest))
}

func (m Matches) String() string {
	return cmp.Or(joined(m, "", Symbol.listed), "Nothing matches.\n")
}

func (l Link) String() string { return l.Symbol.String() + l.remarks() }

// use is String for one that uses the symbol asked about, and points at the use.
func (l Link) use() string {
	return fmt.Sprintf("%s %s:%d%s", l.Qualified(), l.Path, cmp.Or(l.At, l.Line), l.remarks())
}

func (l Link) remarks() string {
	text := ""
	if l.Relation != syntax.Calls {
		text = " " + l.Relation.String()
	}
	if l.Via != "" {
		text += " via " + l.Via
	}
	return text + guess(l.Guessed)
}

func (n Neighbours) String() string {
	line := Link.use
	if n.kind == "callees" {
		line = Link.String
	}
	shown := min(len(n.Of), mostNamesakes)
	return joined(n.Of[:shown], "", func(s Linked) string {
		heading := strings.ToUpper(n.kind[:1]) + n.kind[1:] + " of " + s.String()
		return cmp.Or(section(heading, s.Links, n.limit, line), heading+": none.\n")
	}) + section("Others of that name", n.Of[shown:], n.limit, Linked.String)
}

func (x Explanation) String() string {
	text := fmt.Sprintf("%s %s, lines %d-%d\n", x.Kind, x.Symbol, x.Start, x.End)
	for _, line := range []string{x.Signature, x.Doc} {
		if line != "" {
			text += line + "\n"
		}
	}
	text += section("Members", x.Members, x.limit, Symbol.listed)
	outward := [...]string{"Calls", "Refers to", "Imports", "Extends", "Implements"}
	inward := [...]string{"Called by", "Referred to by", "Imported by", "Extended by", "Implemented by"}
	for _, relation := range []syntax.Relation{syntax.Extends, syntax.Implements, syntax.Imports, syntax.Calls, syntax.References} {
		only := func(links []Link) (kept []Link) {
			for _, l := range links {
				if l.Relation == relation {
					l.Relation = syntax.Calls // the heading says it
					kept = append(kept, l)
				}
			}
			return kept
		}
		text += section(outward[relation], only(x.Uses), x.limit, Link.String) + section(inward[relation], only(x.UsedBy), x.limit, Link.use)
	}
	return text
}

func (x Explanations) String() string {
	return joined(x.Of, "\n", Explanation.String) + section("\nOthers of that name", x.Others, DefaultLimit, Symbol.String)
}

func (r Route) String() string {
	if r.From == nil {
		return "No chain of uses leads from the one to the other.\n"
	}
	return r.From.String() + "\n" + joined(r.Steps, "", func(l Link) string {
		if l.At == 0 {
			return "  may run " + l.Symbol.String() + "\n"
		}
		return fmt.Sprintf("  at line %d %s %s%s\n", l.At, l.Relation, l.Symbol, guess(l.Guessed))
	})
}

func (i Impact) String() string {
	tests := section("Tests to run", i.Tests, i.limit, func(t TestFile) string {
		const most = 8
		if len(t.Names) > most {
			return fmt.Sprintf("%s: %s and %d more", t.Path, strings.Join(t.Names[:most], ", "), len(t.Names)-most)
		}
		return strings.TrimSuffix(t.Path+": "+strings.Join(t.Names, ", "), ": ")
	})
	return section("Changed", i.Changed, i.limit, Symbol.String) +
		cmp.Or(section("Affected, the nearest first", i.Affected, i.limit, Link.use), "Nothing else is seen to use it.\n") +
		cmp.Or(tests, "No test is seen to reach it.\n") + section("Commands", i.Commands, i.limit, itself) +
		section("Not in the graph, so their effect is unknown", i.Unknown, i.limit, itself)
}

func (e Excerpt) String() string {
	var w strings.Builder
	fmt.Fprintf(&w, "## %s %s %s:%d-%d\n", e.Kind, e.Qualified(), e.Path, e.Start, e.End)
	for i, line := range e.Source {
		w.WriteString(numbered(e.Start+i, line))
	}
	if rest := e.End + 1 - e.Start - len(e.Source); rest > 0 {
		fmt.Fprintf(&w, "… %d more lines\n", rest)
	}
	w.WriteString(joined(e.Members, "", Symbol.listed))
	if len(e.Callers) > 0 {
		w.WriteString("Used by: " + joined(e.Callers, "; ", Link.use) + "\n")
	}
	if len(e.Callees) > 0 {
		w.WriteString("Calls: " + joined(e.Callees, "; ", Link.String) + "\n")
	}
	if e.Omitted > 0 {
		fmt.Fprintf(&w, "… %d more callers and callees\n", e.Omitted)
	}
	return w.String()
}

const relatedHeading = "## Also relevant\n"

func (x Exploration) String() string {
	text := joined(x.Excerpts, "", func(e Excerpt) string { return e.String() + "\n" })
	if len(x.Related) > 0 {
		text += relatedHeading + joined(x.Related, "", Symbol.listed)
	}
	return cmp.Or(text, "Nothing matches within the budget.\n")
}

func (m Map) String() string {
	return joined(m.Files, "", func(f MappedFile) string { return f.Path + "\n" + joined(f.Symbols, "", Symbol.mapped) }) + m.footer()
}

func (o Overview) String() string {
	const few = 4
	text := section("Modules", o.Modules, o.limit, func(m Module) string {
		uses := joined(m.Uses[:min(few, len(m.Uses))], ", ", func(d Dependency) string { return d.Path })
		return strings.TrimSuffix(fmt.Sprintf("%s: %s, %s; uses %s", m.Path, prose.Count(m.Files, "file"), prose.Count(m.Symbols, "symbol"), uses), "; uses ")
	})
	text += section("Hubs", o.Hubs, o.limit, func(h Hub) string { return fmt.Sprintf("%s, used by %s", h.Symbol, prose.Count(h.Files, "file")) })
	text += section("Clusters", o.Clusters, o.limit, func(c Cluster) string {
		return fmt.Sprintf("%s around %s, led by %s", prose.Count(len(c.Files), "file"), c.Folder, strings.Join(c.Files[:min(few, len(c.Files))], ", "))
	})
	return cmp.Or(text, "The project has no source files.\n")
}

func (s Status) String() string {
	languages := joined(slices.Sorted(maps.Keys(s.Languages)), ", ", func(name string) string { return fmt.Sprint(name, " ", s.Languages[name]) })
	return fmt.Sprintf("%s: %s (%s), %s, %s (%d guessed), %.1f MB\n", s.Root, prose.Count(s.Files, "file"), cmp.Or(languages, "no source"),
		prose.Count(s.Symbols, "symbol"), prose.Count(s.Edges, "edge"), s.Guessed, float64(s.Bytes)/1e6) +
		section("Skipped", s.Skipped, s.limit, func(skip tree.Skip) string { return skip.Path + ": " + skip.Reason }) +
		section("Read in part, for syntax that did not parse", s.Broken, s.limit, itself)
}
