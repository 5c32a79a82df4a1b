// Package condense makes a tool's output shorter for a model to read. It decides
// line by line, and leaves a marker for each run of lines that it hides.
//
// It is deterministic, and keeps whatever it does not recognise. No function hides
// an exit status, and only [Text.Clear] and [Text.Limit] hide a failing line.
package condense

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// A Text is one output, with what has been decided about each line.
type Text struct {
	lines []line
	first int  // the number by which a marker names the first line
	mixed bool // it has listings with numbers of their own, which the markers' cannot match
	file  bool // it is a file's content, which an edit must be able to quote exactly
}

type line struct {
	raw    string // with its ending
	body   string // without that, and without a listing's number or a diff's sign
	quotes bool   // it is a line of a file, and so no news of a failure
	sign   byte   // of a diff's line
	fate   fate
	tidied *string // what stands for raw, if it was tidied; of a quoted line, with the same body
}

type fate uint8

const (
	kept fate = iota
	hidden
	repeated // it has been shown before
)

// Read splits an output into lines. If it is a file's content, what is kept of that
// will be exact.
func Read(output string, file bool) *Text {
	t := &Text{lines: make([]line, 0, strings.Count(output, "\n")+1), first: 1, file: file}
	for raw := range strings.Lines(output) {
		t.lines = append(t.lines, line{raw: raw, body: strings.TrimRight(raw, "\r\n"), quotes: file})
	}
	if len(t.lines) > 0 {
		t.lines[0].body = strings.TrimPrefix(t.lines[0].body, "\ufeff")
	}
	t.readNumbers()
	if !file {
		t.readDiff()
	}
	return t
}

// FirstLine returns the number by which markers name the first line of an output. In
// a numbered listing, it makes their numbers those of the file.
func FirstLine(output string) int { return Read(output, true).first }

// number splits "  12<TAB>text", "12: text" or "12:text". It gives -1 for any other line.
func number(body string) (n int, rest string) {
	digits := strings.TrimLeft(body, " ")
	end := 0
	for end < len(digits) && end < 9 && '0' <= digits[end] && digits[end] <= '9' {
		end++
	}
	if end == 0 || end == len(digits) || strings.IndexByte("\t: ", digits[end]) < 0 {
		return -1, ""
	}
	n, _ = strconv.Atoi(digits[:end]) // it is all digits
	return n, digits[end:]
}

// readNumbers finds the runs of lines that are numbered one after another.
func (t *Text) readNumbers() {
	const shortest = 3
	found := false
	for from := 0; from < len(t.lines); from++ {
		start, _ := number(t.lines[from].body)
		to, separator := from, 2
		for ; start >= 0 && to < len(t.lines); to++ {
			n, rest := number(t.lines[to].body)
			if n != start+to-from {
				break
			} else if rest != ":" && !strings.HasPrefix(rest, ": ") {
				separator = 1
			}
		}
		if to-from < shortest {
			continue
		}
		if t.mixed = t.mixed || found && t.first != start-from; t.mixed {
			t.first = 1
		} else {
			found, t.first = true, start-from
		}
		for i := from; i < to; i++ {
			_, rest := number(t.lines[i].body)
			t.lines[i].body, t.lines[i].quotes = rest[min(separator, len(rest)):], true
		}
		from = to - 1
	}
}

var hunkHeader = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@`) })

// readDiff goes by each hunk's own counts, since what follows one may begin with a sign
// too, as "--- FAIL" does.
func (t *Text) readDiff() {
	before, after := 0, 0 // lines still to come
	for i := range t.lines {
		l := &t.lines[i]
		switch sign := l.raw[0]; {
		case strings.HasPrefix(l.body, "@@ -"):
			before, after = 0, 0
			if counts := hunkHeader().FindStringSubmatch(l.body); counts != nil {
				before, _ = strconv.Atoi(cmp.Or(counts[1], "1")) // they are all digits
				after, _ = strconv.Atoi(cmp.Or(counts[2], "1"))
			}
		case sign == '-' && before > 0, sign == '+' && after > 0, sign == ' ' && before > 0 && after > 0:
			if sign != '+' {
				before--
			}
			if sign != '-' {
				after--
			}
			l.sign, l.body, l.quotes = sign, strings.TrimRight(l.raw[1:], "\r\n"), true
		case sign != '\\':
			before, after = 0, 0
		}
	}
}

// Marker matches what stands for hidden text, and what a model may make up in its likeness. Its group is the id.
var Marker = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[[^\[\]\n]{3,60}, recall:(\w{2,24})\]`) })

// pending stands for the id in a tidied line, until that is known.
const pending = "\x00recall\x00"

func marker(what, id string) string { return "[" + what + ", recall:" + id + "]" }

// markerBytes is about the length of one. A shorter run of lines is not worth hiding.
const markerBytes = 48

// runs calls f for each run of lines that share a fate.
func (t *Text) runs(f func(from, to int)) {
	for from, to := 0, 1; to <= len(t.lines); to++ {
		if to == len(t.lines) || t.lines[to].fate != t.lines[from].fate {
			f(from, to)
			from = to
		}
	}
}

func (t *Text) decide(from, to int, f fate) {
	for i := from; i < to; i++ {
		t.lines[i].fate = f
	}
}

func (t *Text) bytes(from, to int) (n int) {
	for i := from; i < to; i++ {
		n += len(t.lines[i].raw)
	}
	return n
}

// Render returns the shorter text, whose markers name the id under which the caller
// keeps the original. If it would not be shorter by that share, nothing is hidden
// and it returns false.
func (t *Text) Render(least float64, id func() string) (string, bool) {
	saved, tidied := 0, false
	t.runs(func(from, to int) {
		if size := t.bytes(from, to); size <= markerBytes {
			t.decide(from, to, kept)
		} else if t.lines[from].fate != kept {
			saved += size - markerBytes
		}
	})
	for _, l := range t.lines {
		if l.fate == kept && l.tidied != nil {
			saved, tidied = saved+len(l.raw)-len(*l.tidied), true
		}
	}
	size := t.bytes(0, len(t.lines))
	if saved <= 2*markerBytes || float64(saved) < least*float64(size) {
		for i := range t.lines {
			t.lines[i].fate, t.lines[i].tidied = kept, nil
		}
		return "", false
	}
	return t.write(id(), size-saved, tidied), true
}

func (t *Text) write(id string, size int, tidied bool) string {
	var b strings.Builder
	b.Grow(size + 2*markerBytes)
	if tidied {
		b.WriteString(marker("tidied", id) + "\n")
	}
	t.runs(func(from, to int) {
		if f := t.lines[from].fate; f != kept {
			what := map[fate]string{hidden: "hidden", repeated: "as shown earlier"}[f]
			switch {
			case t.mixed:
				what = fmt.Sprintf("output lines %d-%d %s", 1+from, to, what)
			case t.first+from > 0:
				what = fmt.Sprintf("lines %d-%d %s", t.first+from, t.first+to-1, what)
			default:
				what = fmt.Sprintf("lines up to %d %s", t.first+to-1, what)
			}
			b.WriteString(marker(what, id) + "\n")
			return
		}
		for _, l := range t.lines[from:to] {
			if l.tidied == nil {
				b.WriteString(l.raw)
			} else {
				b.WriteString(strings.ReplaceAll(*l.tidied, pending, id))
			}
		}
	})
	return b.String()
}
