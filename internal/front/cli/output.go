package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/text/width"
)

// jsonFlag gives --json to a command that prints data, and returns the command.
func (p *program) jsonFlag(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&p.json, "json", false, "print JSON")
	return cmd
}

// print writes a command's result: data under --json, with durations in seconds,
// and otherwise whatever text writes.
func (p *program) print(data any, text func(w io.Writer)) error {
	w := bufio.NewWriter(p.stdout)
	if !p.json {
		text(w)
		return w.Flush()
	}
	seconds := json.MarshalToFunc(func(e *jsontext.Encoder, d time.Duration) error {
		return e.WriteToken(jsontext.Float(d.Seconds()))
	})
	err := json.MarshalWrite(w, data,
		jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true), json.Deterministic(true), json.WithMarshalers(seconds))
	if err != nil {
		return err
	}
	fmt.Fprintln(w)
	return w.Flush()
}

// tell writes progress, advice or an error to standard error, and ends the line.
func (p *program) tell(text string) {
	for line := range strings.SplitSeq(text, "\n") {
		fmt.Fprintln(p.stderr, plain(line))
	}
}

func (p *program) notef(format string, args ...any) { p.tell(fmt.Sprintf(format, args...)) }

// when is a time in a list.
func when(t time.Time) string { return t.Local().Format("Jan 2 15:04") }

// plain makes someone else's text safe to show on one line of a terminal.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// writeExact gives a pipe the exact bytes, and a terminal nothing that it would obey.
func (p *program) writeExact(w io.Writer, text string) {
	if !isTerminal(p.stdout) {
		fmt.Fprint(w, text)
		return
	}
	for line := range strings.Lines(text) {
		fmt.Fprintln(w, plain(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")))
	}
}

// table writes rows in aligned columns, every cell as [plain] text. A heading is
// just the first row.
func table(w io.Writer, rows [][]string) {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], columns(cell))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(plain(cell))
			line.WriteString(strings.Repeat(" ", widths[i]-columns(cell)+2))
		}
		fmt.Fprintln(w, strings.TrimRight(line.String(), " "))
	}
}

// tableOr writes a table with a heading, or a sentence if it has no other row.
func tableOr(w io.Writer, rows [][]string, none string) {
	if len(rows) == 1 {
		rows = [][]string{{none}}
	}
	table(w, rows)
}

// columns returns how wide text is in a terminal, where Chinese takes two.
func columns(text string) (n int) {
	for _, r := range text {
		n++
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			n++
		}
	}
	return n
}
