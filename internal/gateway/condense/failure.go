package condense

import "strings"

// endBytes is how much is kept at each end of a long line, which is where a host that
// wraps an output in JSON puts its status.
const endBytes = 150

func ends(text string, n int, between string) string {
	if len(text) <= 2*n+len(between) {
		return text
	}
	return strings.ToValidUTF8(text[:n], "") + between + strings.ToValidUTF8(text[len(text)-n:], "")
}

// tellsStatus reports whether a line says how a command ended, in any host's words.
func (l *line) tellsStatus() bool {
	lower := strings.ToLower(ends(l.body, endBytes, ""))
	return containsAny(lower, "exit code", "exit status", "exited with", "exit_code", "exitcode", "timed out")
}

// fails reports whether a line may tell of a failure. It errs towards yes.
func (l *line) fails() bool { return !l.quotes && alarming(l.body) }

func alarming(text string) bool {
	return containsAny(strings.ToLower(text), "fail", "error", "err!", "fatal", "panic", "exception", "traceback", "assert", "not ok",
		"denied", "not found", "no such", "cannot", "unable", "abort", "fault", "killed", "warn", "✗", "✘", "✕", "×", "❌", "失败", "错误")
}

func (l *line) vital() bool { return l.fails() || !l.quotes && l.tellsStatus() }

func containsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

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

// shorten keeps a line's two ends, and whatever between them first tells of a failure.
func (t *Text) shorten(i, most int) {
	l, n := &t.lines[i], max(most/2, endBytes)
	if len(l.raw) <= 2*(n+markerBytes) {
		return
	}
	gap := marker("part of the line hidden", pending)
	short := ends(l.raw, n, gap)
	for at := n; at < len(l.raw)-n && !l.quotes && !alarming(short); at += endBytes / 2 {
		if piece := l.raw[at-endBytes/2 : at+endBytes/2]; alarming(piece) {
			short = ends(l.raw, n, gap+strings.ToValidUTF8(piece, "")+gap)
		}
	}
	l.quotes, l.tidied = false, &short
}
