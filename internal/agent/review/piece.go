package review

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"outrigger/internal/agent/aside"
	"outrigger/internal/agent/review/report"
	"outrigger/internal/agent/review/selection"
	"outrigger/internal/base/llm"
	"outrigger/internal/base/secret"
	"outrigger/internal/base/syntax"
)

// What is shown around a change, in lines.
const (
	margin          = 6
	longestFunction = 80 // one of up to so many is shown whole
)

// A file is a selected file as a model may see it: without its secrets.
type file struct {
	*selection.File
	lines   []string     // after the change
	rows    []report.Row // the whole diff
	changed []string     // the declarations that it touches
}

// A piece is as much of a file's diff as is reviewed at once.
type piece struct {
	file *file
	rows []report.Row
	text string // for a prompt
	key  string // in the cache

	result         *result // nil until it has been reviewed
	reused, halved bool
	class, problem string
}

// A result is what is kept of a piece's review.
type result struct {
	Findings []report.Finding `json:"findings"`
	Checked  bool             `json:"checked"` // every later stage has run too
}

// redactor returns a function that removes secrets. One that gives itself away anywhere in
// the change is also removed where it stands bare.
func redactor(ledger *selection.Ledger, scrub func(string) string) func(string) string {
	const shortest = 12 // a shorter one may be an ordinary word as well
	known := map[string]bool{}
	for _, f := range ledger.Files {
		for _, text := range []string{f.Before, f.After} {
			for _, found := range secret.Find(text) {
				if value := text[found.Start:found.End]; len(value) >= shortest && !strings.Contains(value, "\n") {
					known[value] = true
				}
			}
		}
	}
	var pairs []string
	for _, value := range slices.SortedFunc(maps.Keys(known), func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }) {
		pairs = append(pairs, value, aside.Mark)
	}
	replacer := strings.NewReplacer(pairs...)
	return func(text string) string {
		if scrub != nil {
			text = scrub(text)
		}
		return replacer.Replace(aside.Redact(text))
	}
}

// linesOf returns a text's lines without their secrets. Both sides of a change go through
// it whole, since a part of a private key does not look like one.
func (r *run) linesOf(text string) (lines []string) {
	for line := range strings.Lines(r.redact(text)) {
		lines = append(lines, strings.TrimSuffix(line, "\n"))
	}
	return append(lines, make([]string, max(0, strings.Count(text, "\n")+1-len(lines)))...)[:lineCount(text)]
}

func lineCount(text string) int {
	if text == "" {
		return 0
	}
	return strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
}

func (r *run) prepare(selected *selection.File) *file {
	f := &file{File: selected, lines: r.linesOf(selected.After)}
	old := r.linesOf(f.Before)
	var decls []syntax.Decl
	parsed, err := syntax.Parse(f.Path, []byte(f.After))
	if err == nil { // any other file is shown by its margins
		decls = parsed.Decls
	}
	shown, touched := make([]bool, len(f.lines)+2), make([]int, len(f.lines)+2) // the latter counts changed lines up to each
	show := func(from, to int) {
		for line := max(from, 1); line <= min(to, len(f.lines)); line++ {
			shown[line] = true
		}
	}
	for _, region := range f.Regions {
		show(region.NewStart+1-margin, region.NewStart+len(region.New)+margin)
		for line := region.NewStart + 1; line <= region.NewStart+max(len(region.New), 1); line++ {
			touched[line] = 1
		}
	}
	for line := 1; line < len(touched); line++ {
		touched[line] += touched[line-1]
	}
	for i, d := range decls {
		start, end := max(int(d.Start), 1), min(int(d.End), len(f.lines))
		if !d.Kind.Listed() || d.Kind == syntax.Source || d.Kind == syntax.Package || d.Flags&syntax.Local != 0 || start > end || touched[end] == touched[start-1] {
			continue
		}
		if f.changed = append(f.changed, parsed.Qualified(int32(i))); end-start < longestFunction {
			show(start, end)
		} else {
			show(int(d.Line), int(d.Line))
		}
	}
	line := 1
	unchangedUpTo := func(last int) {
		for ; line <= last; line++ {
			if shown[line] {
				f.rows = append(f.rows, report.Row{Sign: " ", Line: line, Text: f.lines[line-1]})
			}
		}
	}
	for _, region := range f.Regions {
		unchangedUpTo(region.NewStart)
		for _, text := range old[region.OldStart:][:len(region.Old)] {
			f.rows = append(f.rows, report.Row{Sign: "-", Text: text})
		}
		for range region.New {
			f.rows = append(f.rows, report.Row{Sign: "+", Line: line, Text: f.lines[line-1]})
			line++
		}
	}
	unchangedUpTo(len(f.lines))
	return f
}

// room returns how many bytes of diffs go into one call. The rest of the window is for
// rules, related code and the answer.
func (r *run) room() int {
	const unknownWindow, mostAtOnce = 32_000, 16_000 // in tokens; a model misses more in a longer prompt
	tokens := min(cmp.Or(r.Window, unknownWindow)*2/5, mostAtOnce)
	if r.MostPrompt > 0 {
		tokens = min(tokens, r.MostPrompt/2)
	}
	return tokens * llm.BytesPerToken
}

// piecesOf cuts a diff between its hunks where it can.
func (r *run) piecesOf(selected *selection.File) (pieces []*piece) {
	const gutter = 8
	f := r.prepare(selected)
	start, size, gap, last := 0, 0, 0, 0
	for i, row := range f.rows {
		if row.Line > last+1 {
			gap = i
		}
		if last = max(last, row.Line); size+len(row.Text)+gutter > r.room() && i > start {
			end := i
			if gap > (start+i)/2 {
				end = gap
			}
			pieces, start, size = append(pieces, r.pieceOf(f, f.rows[start:end])), end, 0
			for _, carried := range f.rows[end:i] {
				size += len(carried.Text) + gutter
			}
		}
		size += len(row.Text) + gutter
	}
	return append(pieces, r.pieceOf(f, f.rows[start:]))
}

func (r *run) pieceOf(f *file, rows []report.Row) *piece {
	var b strings.Builder
	fmt.Fprintf(&b, "FILE %q, %s", f.Path, f.Status)
	if f.OldPath != "" {
		fmt.Fprintf(&b, " from %q", f.OldPath)
	}
	if len(rows) < len(f.rows) {
		b.WriteString(", in part")
	}
	b.WriteString("\n")
	last := 0
	for _, row := range rows {
		if row.Line > last+1 {
			b.WriteString("  ...\n")
		}
		if last = max(last, row.Line); row.Line == 0 {
			fmt.Fprintf(&b, "     -|%s\n", aside.Line(row.Text))
		} else {
			fmt.Fprintf(&b, " %4d%s|%s\n", row.Line, row.Sign, aside.Line(row.Text))
		}
	}
	p := &piece{file: f, rows: rows, text: b.String()}
	p.key = digest(reviewing, r.Model, f.Rule, r.Background, r.Language, fmt.Sprint(r.Lean, r.NoFilter, r.Recheck, r.Deep), p.text, strings.Join(f.lines, "\n"))
	return p
}

// halve returns a group that did not fit as two, or nil if it is too small to be the cause.
func (r *run) halve(group []*piece) [][]*piece {
	const fewestRows = 16
	if half := len(group) / 2; half > 0 {
		return [][]*piece{group[:half], group[half:]}
	}
	p := group[0]
	if p.halved = len(p.rows) >= fewestRows; !p.halved {
		return nil
	}
	half := len(p.rows) / 2
	return [][]*piece{{r.pieceOf(p.file, p.rows[:half])}, {r.pieceOf(p.file, p.rows[half:])}}
}

// around returns the rows of the diff near a finding.
func (f *file) around(finding report.Finding) []report.Row {
	const near, most = 5, 60
	first := slices.IndexFunc(f.rows, func(row report.Row) bool { return row.Line == finding.Start })
	if finding.Start == 0 || first < 0 {
		return nil
	}
	last := first
	for last+1 < len(f.rows) && f.rows[last].Line < finding.End && last-first < most {
		last++
	}
	return f.rows[max(0, first-near):min(len(f.rows), last+1+near)]
}
