package review

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"outrigger/internal/agent/aside"
	"outrigger/internal/agent/review/report"
)

// place puts a finding on the lines that it quotes. The line that the model gives only
// chooses among copies of them. If that leaves any doubt, the finding has no line.
func (p *piece) place(f *report.Finding, said int) {
	f.Path = p.file.Path
	spans, whole := locate(p.file.lines, f.Code)
	if len(spans) > 1 {
		spans = slices.DeleteFunc(spans, func(s span) bool { return !p.shows(s.start) })
	}
	if len(spans) > 1 {
		spans = slices.DeleteFunc(spans, func(s span) bool { return said < s.start || said > s.end })
	}
	if len(spans) == 1 && !p.removes(f.Code, spans[0], said) {
		f.Start, f.End = spans[0].start, spans[0].end
		f.Code = strings.Join(p.file.lines[f.Start-1:f.End], "\n")
	}
	if f.Start == 0 || !whole || strings.Contains(f.Code+f.Suggestion, aside.Mark) { // applying it would do damage
		f.Suggestion = ""
	}
}

func (p *piece) shows(line int) bool {
	return slices.ContainsFunc(p.rows, func(row report.Row) bool { return row.Line == line })
}

// removes reports whether a quote may be of removed lines, and not of their copy at s.
func (p *piece) removes(quote string, s span, said int) bool {
	var removed []string
	for _, row := range p.rows {
		if row.Sign == "-" {
			removed = append(removed, row.Text)
		} else if row.Sign == "+" && row.Line >= s.start && row.Line <= s.end {
			return false
		}
	}
	spans, _ := locate(removed, quote)
	return spans != nil && (said < s.start || said > s.end)
}

// holds reports whether a quote is of this piece, and long enough to mean anything.
func (p *piece) holds(quote string) bool {
	const shortest = 4
	lines := make([]string, len(p.rows))
	for i, row := range p.rows {
		lines[i] = row.Text
	}
	spans, _ := locate(lines, quote)
	return spans != nil && len(squeeze(quote)) >= shortest
}

// A span is a run of lines, counted from 1.
type span struct{ start, end int }

// gutter is what a model may copy along with a line: our margin, or a diff's sign.
var gutter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^ *\d*[ +-]?\||^[+-]`) })

// locate finds each place where a quote stands, whatever its spacing and blank lines. It
// reports whether it is of whole lines there.
func locate(lines []string, quote string) (spans []span, whole bool) {
	var numbers []int
	var texts []string
	for i, line := range lines {
		if text := squeeze(line); text != "" {
			numbers, texts = append(numbers, i+1), append(texts, text)
		}
	}
	for _, reading := range []string{quote, gutter().ReplaceAllString(quote, ""), strings.Trim(quote, "`")} {
		wanted := slices.DeleteFunc(strings.Split(reading, "\n"), func(line string) bool { return squeeze(line) == "" })
		for i := range wanted {
			wanted[i] = squeeze(wanted[i])
		}
		whole = true
		for i := 0; len(wanted) > 0 && i+len(wanted) <= len(texts); i++ {
			if here := texts[i:][:len(wanted)]; within(here, wanted) {
				spans, whole = append(spans, span{numbers[i], numbers[i+len(wanted)-1]}), whole && slices.Equal(here, wanted)
			}
		}
		if spans != nil {
			break
		}
	}
	return spans, whole
}

// within lets a quote start and end in the middle of a line.
func within(lines, quote []string) bool {
	last := len(quote) - 1
	if last == 0 {
		return strings.Contains(lines[0], quote[0])
	}
	return strings.HasSuffix(lines[0], quote[0]) && strings.HasPrefix(lines[last], quote[last]) && slices.Equal(lines[1:last], quote[1:last])
}

func squeeze(text string) string {
	return strings.Join(strings.Fields(aside.Line(strings.TrimSpace(text))), "")
}
