package condense

import (
	"slices"
	"strings"
)

// Skeleton hides the bodies in source code. What stays is imports, declarations with
// their decorators, the members of types, and the first line of each comment.
//
// It goes by indentation, which every language's formatter keeps. A parser would not
// do, since a read is often a piece from the middle of a file.
func (t *Text) Skeleton() {
	type block struct {
		indent int
		holds  bool // declarations, and not statements
	}
	var open []block
	signature, commented := 0, false // how many more lines of parameters may stay
	for i := range t.lines {
		l := &t.lines[i]
		code := strings.TrimSpace(l.body)
		if code == "" {
			l.fate = hidden
			continue
		}
		indent := len(l.body) - len(strings.TrimLeft(l.body, " \t"))
		closes := strings.IndexByte(")]}", code[0]) >= 0 || code == "end"
		continues := closes || code == "{" || code[0] == '#' && indent == 0 || strings.HasSuffix(code, ":") && !strings.ContainsAny(code, " (")
		for len(open) > 0 && (open[len(open)-1].indent > indent || open[len(open)-1].indent == indent && !continues) {
			open = open[:len(open)-1]
		}
		inBody := slices.ContainsFunc(open, func(b block) bool { return !b.holds && b.indent < indent })
		switch comment := isComment(code); {
		case signature > 0:
			if signature--; closes || endsSignature(code) {
				signature = 0
			}
		case inBody || closes || code == "{":
			l.fate = hidden
		case comment:
			words := strings.Trim(code, "/*#!-= ") != ""
			if commented || !words {
				l.fate = hidden
			}
			commented = commented || words
		default:
			commented = false
			if holds := holdsDeclarations(code); !continues {
				open = append(open, block{indent, holds})
				if !holds && strings.Count(code, "(") > strings.Count(code, ")") && !endsSignature(code) && !strings.Contains(code, " = ") {
					signature = 8
				}
			}
		}
		if l.fate == hidden && (l.vital() || l.tellsStatus() && i < 4) {
			l.fate = kept
		}
	}
}

func endsSignature(code string) bool { return strings.IndexByte("{:;)", code[len(code)-1]) >= 0 }

func isComment(code string) bool {
	for _, start := range []string{"//", "/*", "* ", "*/", "# ", "##", "-- "} {
		if strings.HasPrefix(code, start) {
			return true
		}
	}
	return code == "*" || code == "#"
}

// holdsDeclarations reports whether a line opens a type, a module or a list of imports.
func holdsDeclarations(code string) bool {
	if code == "const (" || code == "var (" || code == "type (" {
		return true
	}
	head, _, _ := strings.Cut(code, "(")
	for word := range strings.FieldsSeq(head) {
		switch word, _, _ = strings.Cut(word, "<"); word {
		case "func", "function", "def", "fn", "fun", "new", "return":
			return false
		case "class", "interface", "enum", "impl", "trait", "namespace", "module", "mod", "object", "record", "extension", "protocol", "import", "use", "type":
			return true
		case "struct", "union": // in C, a function may return one
			return !strings.Contains(code, "(") && !strings.Contains(code, "=")
		}
	}
	return false
}

// Outline is the skeleton of a Markdown document: its headings and its lists.
func (t *Text) Outline() {
	fenced := false
	for i := range t.lines {
		l := &t.lines[i]
		text := strings.TrimSpace(l.body)
		fence := strings.HasPrefix(text, "```") || strings.HasPrefix(text, "~~~")
		fenced = fenced != fence
		bullet, _, _ := strings.Cut(strings.TrimLeft(text, "0123456789"), " ")
		if (fenced || !strings.HasPrefix(text, "#") && !slices.Contains([]string{"-", "*", "+", "."}, bullet)) && !l.vital() {
			l.fate = hidden
		}
	}
}
