package document

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

const levels = 9 // of a list or an outline

func (o *office) readWord(main string, b *book) error {
	found, err := o.links(main)
	if err != nil {
		return err
	}
	s := &styles{byID: map[string]*style{}, kinds: map[string]*list{}, lists: map[string]*instance{}}
	err = errors.Join(o.walk(found.first("styles"), s.readStyles()), o.walk(found.first("numbering"), s.readLists()))
	if err == nil {
		err = o.flow(main, s, b.line)
	}
	said := map[string]bool{}
	for _, kind := range []string{"footnotes", "endnotes", "comments", "header", "footer"} {
		for _, l := range found.all {
			if l.kind != kind || err != nil {
				continue
			}
			err = o.flow(l.target, s, func(line string) {
				if kind != "header" && kind != "footer" {
					b.line(line)
				} else if line != "" && !said[line] {
					said[line] = true
					b.line("[" + kind + "] " + line)
				}
			})
		}
	}
	return err
}

// A style is what a paragraph or a named style says of headings and lists.
type style struct {
	parent, list   string
	heading, level int
}

func (s *style) set(e element) {
	switch e.name {
	case "pStyle", "basedOn":
		s.parent = e.attr("val")
	case "numId":
		s.list = e.attr("val")
	case "ilvl":
		s.level = max(0, min(e.number("val"), levels-1))
	case "outlineLvl":
		s.heading = max(0, e.number("val")) + 1
	case "name":
		if name := strings.ToLower(e.attr("val")); name == "title" {
			s.heading = 1
		} else if digit, is := strings.CutPrefix(name, "heading "); is {
			s.heading, _ = strconv.Atoi(digit) // any other name is no heading's
		}
	}
}

// styles are a document's, with the count that each of its lists has reached. Word saves no
// item's number, yet people refer to clauses by them.
type styles struct {
	byID  map[string]*style
	kinds map[string]*list
	lists map[string]*instance
}

type list [levels]struct {
	format, text string
	start, at    int
	begun        bool
}

// An instance goes on with the count of its kind of list, unless it restarts some levels.
type instance struct {
	kind     string
	restarts map[int]int
}

func (s *styles) readStyles() visitor {
	open := new(style)
	return visitor{start: func(e element) bool {
		if e.name == "style" {
			open = new(style)
			s.byID[e.attr("styleId")] = open
		}
		open.set(e)
		return true
	}}
}

func (s *styles) readLists() visitor {
	kind, in, level := new(list), &instance{restarts: map[int]int{}}, 0
	return visitor{start: func(e element) bool {
		switch e.name {
		case "abstractNum":
			kind = new(list)
			s.kinds[e.attr("abstractNumId")] = kind
		case "num":
			kind, in = new(list), &instance{restarts: map[int]int{}}
			s.lists[e.attr("numId")] = in
		case "abstractNumId":
			in.kind = e.attr("val")
		case "lvl", "lvlOverride":
			level = max(0, min(e.number("ilvl"), levels-1))
		case "start":
			kind[level].start = e.number("val")
		case "startOverride":
			in.restarts[level] = e.number("val")
		case "numFmt":
			kind[level].format = e.attr("val")
		case "lvlText":
			kind[level].text = fmt.Sprintf("%.100s", e.attr("val"))
		}
		return true
	}}
}

// prefix returns what goes before a paragraph, and counts it if it is an item.
func (s *styles) prefix(p style) string {
	if s == nil {
		return ""
	}
	for parent, n := s.byID[p.parent], 0; parent != nil && n < 16; parent, n = s.byID[parent.parent], n+1 {
		if p.heading = cmp.Or(p.heading, parent.heading); p.list == "" {
			p.list, p.level = parent.list, cmp.Or(p.level, parent.level)
		}
	}
	label := s.label(p)
	if p.heading > 0 && p.heading <= levels {
		return "\n" + strings.Repeat("#", p.heading) + " " + label
	} else if label == "" {
		return ""
	}
	return strings.Repeat("  ", p.level) + label
}

func (s *styles) label(p style) string {
	in := s.lists[p.list]
	if in == nil || s.kinds[in.kind] == nil {
		return ""
	}
	l := s.kinds[in.kind]
	item := &l[p.level]
	if start, restarts := in.restarts[p.level]; restarts {
		item.at = start
		delete(in.restarts, p.level)
	} else if item.at++; !item.begun {
		item.at = item.start
	}
	item.begun = true
	text := item.text
	for i := range l {
		if l[i].begun = l[i].begun && i <= p.level; !l[i].begun {
			l[i].at = l[i].start
		}
		text = strings.ReplaceAll(text, "%"+strconv.Itoa(i+1), numeral(l[i].at, l[i].format))
	}
	if item.format == "bullet" {
		return "- "
	}
	return strings.TrimLeft(text+" ", " ")
}

func numeral(n int, format string) string {
	switch {
	case format == "none":
		return ""
	case n < 1 || n > 99:
	case format == "lowerLetter":
		return strings.Repeat(string(rune('a'+(n-1)%26)), (n+25)/26)
	case format == "lowerRoman":
		return strings.Split(",x,xx,xxx,xl,l,lx,lxx,lxxx,xc", ",")[n/10] + strings.Split(",i,ii,iii,iv,v,vi,vii,viii,ix", ",")[n%10]
	case strings.HasPrefix(format, "upper"):
		return strings.ToUpper(numeral(n, "lower"+format[len("upper"):]))
	case strings.Contains(format, "Counting"): // Chinese and Japanese
		return strings.Split(",十,二十,三十,四十,五十,六十,七十,八十,九十", ",")[n/10] + strings.Split(",一,二,三,四,五,六,七,八,九", ",")[n%10]
	}
	return strconv.Itoa(n)
}
