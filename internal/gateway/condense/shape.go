package condense

import (
	"strings"

	"outrigger/internal/base/pattern"
	"outrigger/internal/base/process"
)

// Shorten takes out of a new output what its shape shows to be of little use. A
// file's content is left whole.
func (t *Text) Shorten() {
	if t.padding(); t.file {
		return
	}
	t.terminal()
	if t.json() || t.html() {
		return
	}
	t.chatter()
	t.generatedDiffs()
	t.searches()
	t.rows()
	t.comments()
	t.echoes()
}

// padding takes the spaces from before a listing's numbers.
func (t *Text) padding() {
	for i := range t.lines {
		if l := &t.lines[i]; l.sign == 0 && l.raw[0] == ' ' && len(strings.TrimRight(l.raw, "\r\n")) > len(l.body) && l.quotes {
			l.tidied = new(strings.TrimLeft(l.raw, " "))
		}
	}
}

func (l *line) tidy(text string) { l.body, l.tidied = text, new(text+"\n") }

// terminal leaves what a terminal would: no colours, and the last state of a progress bar.
func (t *Text) terminal() {
	for i := range t.lines {
		if l := &t.lines[i]; !l.quotes && strings.ContainsAny(l.body, "\x1b\b\r") {
			states := strings.Split(strings.TrimRight(process.Plain(l.body), "\r"), "\r")
			last := len(states) - 1
			var left []string
			for n, state := range states {
				if n == last || (&line{body: state}).vital() {
					left = append(left, state)
				}
			}
			l.tidy(strings.Join(left, " "))
		}
	}
}

// eachRun calls f for each run of at least so many lines to which kind gives one
// name that is not empty.
func (t *Text) eachRun(shortest int, kind func(*line) string, f func(from, to int)) {
	from, name := 0, ""
	for i := 0; len(t.lines) >= shortest && i <= len(t.lines); i++ {
		next := ""
		if i < len(t.lines) && t.lines[i].fate == kept {
			next = kind(&t.lines[i])
		}
		if next != name {
			if name != "" && i-from >= shortest {
				f(from, i)
			}
			from, name = i, next
		}
	}
}

// How the lines begin in which installers, builds and test runners report progress.
var progress = []string{
	"=== RUN", "=== PAUSE", "=== CONT", "--- PASS", "PASS ", "✓", "✔", "ok ", "?   ", "go: downloading",
	"Requirement already satisfied", "Collecting ", "Downloading ", "Downloaded ", "Using cached ", "Obtaining ", "Preparing ", "Getting requirements",
	"Installing ", "Building ", "Checking ", "Created wheel", "Stored in directory", "Attempting uninstall", "Found existing installation",
	"Uninstalling ", "Successfully uninstalled", "Compiling ", "Fetching ", "Unpacking ", "Setting up ", "Selecting previously", "Get:", "Hit:",
	"npm http", "Progress: ", "remote: Co", "Receiving objects", "Resolving deltas", "━", "[INFO] Download", "copying ", "creating ",
}

// chatter hides runs of progress and of passing tests, but for the last line of each.
func (t *Text) chatter() {
	t.eachRun(4, func(l *line) string {
		text := strings.TrimSpace(l.body)
		for _, start := range progress {
			if !l.quotes && (strings.HasPrefix(text, start) || strings.HasSuffix(text, "... ok") || strings.Contains(text, " PASSED")) {
				return "progress"
			}
		}
		return ""
	}, func(from, to int) { t.hide(from, to-1) })
}

// generatedDiffs hides the hunks of files that a program writes.
func (t *Text) generatedDiffs() {
	generated := false
	for i := range t.lines {
		switch l := &t.lines[i]; {
		case strings.HasPrefix(l.body, "diff --git ") && !l.quotes:
			generated = pattern.Mentions(l.body+"\n", ".lock\n", "-lock.json\n", "-lock.yaml\n", "go.sum\n", ".min.js\n", ".min.css\n", ".js.map\n")
		case generated && (l.sign != 0 || strings.HasPrefix(l.body, "@@ -")):
			l.fate = hidden
		case i > 0 && t.lines[i-1].sign != 0 && l.raw[0] != '\\': // that file's diff has ended
			generated = false
		}
	}
}

// searches names a file once for all of its matches, as ripgrep does on a terminal.
func (t *Text) searches() {
	file := func(l *line) string {
		path, _, found := strings.Cut(l.body, ":")
		if l.quotes || !found || len(path) < 8 || !strings.Contains(path, ".") || strings.ContainsAny(path, " \t") {
			return ""
		}
		return path
	}
	t.eachRun(3, file, func(from, to int) {
		path := file(&t.lines[from])
		for i := from; i < to; i++ {
			l := &t.lines[i]
			l.tidied = new(l.body[len(path)+1:] + "\n")
		}
		*t.lines[from].tidied = path + ":\n" + *t.lines[from].tidied
		*t.lines[to-1].tidied += "\n"
	})
}

// rows hides the middle of a long table, listing or log whose lines are all alike.
func (t *Text) rows() {
	const shortest, head, tail = 300, 150, 50
	t.eachRun(shortest, func(l *line) string {
		switch text := l.body; {
		case l.quotes || l.tidied != nil || text == "":
		case strings.Count(text, "|")+strings.Count(text, "\t")+strings.Count(text, ",") >= 2 && text[0] != ' ' && text[0] != '\t':
			return "table"
		case !strings.ContainsAny(text, " :") && strings.ContainsAny(text, `/\.`), pattern.Mentions(text, "├─", "└─"),
			len(text) > 10 && strings.Trim(text[1:10], "rwxsStT-") == "": // as ls -l begins
			return "listing"
		case len(text) > 20 && strings.Count(text[:20], ":") >= 2 && strings.IndexByte("[012", text[0]) >= 0:
			return "log"
		}
		return ""
	}, func(from, to int) { t.hide(from+head, to-tail) })
}

// comments hides the long comments of a configuration that a command has printed.
func (t *Text) comments() {
	t.eachRun(8, func(l *line) string {
		if text := strings.TrimSpace(l.body); !l.quotes && (text == "#" || strings.HasPrefix(text, "# ") || strings.HasPrefix(text, "; ")) {
			return "comment"
		}
		return ""
	}, func(from, to int) {
		if to < len(t.lines) && strings.ContainsAny(t.lines[to].body, "=:") { // and so not the summary of a TAP run
			t.hide(from+1, to)
		}
	})
}

// echoes hides a line that repeats the one before it, and a paragraph of prose that
// repeats any before it.
func (t *Text) echoes() {
	const paragraph = 200
	seen := map[string]bool{}
	for i := range t.lines {
		l := &t.lines[i]
		if l.fate != kept || l.quotes || l.tidied != nil {
			continue
		}
		if (seen[l.body] || i > 0 && l.raw == t.lines[i-1].raw) && !l.vital() {
			l.fate = repeated
		} else if len(l.body) >= paragraph {
			seen[l.body] = true
		}
	}
}
