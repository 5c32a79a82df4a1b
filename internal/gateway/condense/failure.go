package condense

import (
	"bytes"
	"strings"

	"outrigger/internal/base/pattern"
)

// endBytes is how much is kept at each end of a long line, which is where a host that
// wraps an output in JSON puts its status.
const endBytes = 150

// tellsStatus reports whether a line says how a command ended, in any host's words.
func (l *line) tellsStatus() bool {
	ends := l.body
	if len(ends) > 2*endBytes {
		ends = ends[:endBytes] + ends[len(ends)-endBytes:]
	}
	return pattern.Mentions(strings.ToLower(ends), "exit code", "exit status", "exited with", "exit_code", "exitcode", "timed out")
}

// fails reports whether a line may tell of a failure. It errs towards yes.
func (l *line) fails() bool { return !l.quotes && !l.namesATest() && alarming(l.body) }

// namesATest reports whether a line says only that a test began or passed, whatever it is called.
func (l *line) namesATest() bool {
	text := strings.TrimSpace(l.body)
	return strings.HasPrefix(text, "--- PASS: ") || strings.HasPrefix(text, "=== RUN ") ||
		strings.HasPrefix(text, "test") && strings.HasSuffix(text, "... ok") || strings.Contains(text, ".py::") && strings.Contains(text, " PASSED ")
}

var alarms = []string{
	"fail", "error", "err!", "fatal", "panic", "exception", "traceback", "assert", "not ok", "denied", "refused", "not found", "no such",
	"cannot", "unable", "abort", "fault", "killed", "crash", "critical", "severe", "warn", `"ok":false`, `"success":false`, `"passed":false`,
	"✗", "✘", "✕", "×", "❌", "失败", "错误", "异常",
}

func alarming(text string) bool { return pattern.Mentions(strings.ToLower(text), alarms...) }

// alarm returns the place of a word that tells of a failure, or an empty one.
func alarm(text string) (from, to int) {
	lower := []byte(text) // strings.ToLower would move what follows some letters
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	for _, word := range alarms {
		if at := bytes.Index(lower, []byte(word)); at >= 0 {
			return at, at + len(word)
		}
	}
	return 0, 0
}

func (l *line) vital() bool { return l.fails() || !l.quotes && l.tellsStatus() }

// hide hides the lines in a range, but for those that a model must see.
func (t *Text) hide(from, to int) {
	for i := from; i < to; i++ {
		if !t.lines[i].vital() {
			t.lines[i].fate = hidden
		}
	}
}

// Clear hides an old output but for how it ended: its status, and its first and last
// signs of failure.
func (t *Text) Clear() {
	var failing []int
	t.decide(0, len(t.lines), hidden)
	for i := range t.lines {
		switch l := &t.lines[i]; {
		case l.tellsStatus() && (!l.quotes || i < 4 || i >= len(t.lines)-2): // a host frames a file too
			l.fate = kept
			t.shorten(i, 0)
		case l.fails():
			failing = append(failing, i)
		}
	}
	for n, i := range failing {
		if n < 2 || n == len(failing)-1 {
			t.lines[i].fate = kept
			t.shorten(i, 0)
		}
	}
}

// Limit is the last resort for an output that must fit so many bytes. It keeps what
// [Text.Clear] does, and both ends.
func (t *Text) Limit(most int) {
	t.Clear()
	for _, end := range []struct{ at, step, room int }{{0, 1, most * 2 / 3}, {len(t.lines) - 1, -1, most / 3}} {
		for i := end.at; i >= 0 && i < len(t.lines) && end.room > markerBytes; i += end.step {
			t.lines[i].fate, t.lines[i].tidied = kept, nil
			t.shorten(i, end.room)
			end.room -= len(t.lines[i].raw)
		}
	}
}

// shorten keeps a line's two ends, and a sign of failure between them if they have none.
func (t *Text) shorten(i, most int) {
	l, n := &t.lines[i], max(most/2, endBytes)
	if len(l.raw) <= 2*(n+markerBytes) {
		return
	}
	gap := marker("part of the line hidden", pending)
	start, end := Head(l.raw, n), tail(l.raw, n)
	if !l.quotes && !alarming(start) && !alarming(end) {
		gap = around(l.raw[len(start):len(l.raw)-len(end)], gap)
	}
	l.quotes, l.tidied = false, new(start+gap+end)
}

// around returns what stands for the middle of a line: a gap, or a sign of failure between two.
func around(middle, gap string) string {
	from, to := alarm(middle)
	if to == 0 {
		return gap
	}
	return gap + tail(middle[:from], endBytes/2) + middle[from:to] + Head(middle[to:], endBytes/2) + gap
}
