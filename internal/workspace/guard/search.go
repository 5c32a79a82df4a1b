package guard

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"outrigger/internal/base/hook"
	"outrigger/internal/base/shell"
	"outrigger/internal/workspace/tree"
)

// A search shows the lines of files that it does not name.
type search struct {
	patterns []string // in Go's syntax; with none, every line is shown
	binary   bool     // it shows what is not text, too
	advice   string   // how to leave a file out, with %s for its name

	skipsHidden bool
	skips       func(tree.Standing) bool // nil if it cares nothing for git
	globs       []string                 // over the end of a path; with "!" they exclude, and the last to fit wins
	overrides   bool                     // a glob brings back what is hidden or ignored
	types       []string
}

const (
	leaveOut  = "Leaving %s out would avoid that."
	greps     = "grep egrep fgrep zgrep"
	searchers = greps + " rg ag git-grep"
)

func programOf(c *shell.Command) string {
	if c.Name == "git" {
		return "git-" + c.Subcommand()
	}
	return c.Name
}

// showsNoLines reports whether c is a search that only names files, counts or tests.
func showsNoLines(c *shell.Command) bool {
	name := programOf(c)
	return shell.Among(name, searchers) && (c.Has("-l -c -q --files --files-with-matches --files-without-match --name-only --count --count-matches --quiet") ||
		name != "rg" && c.Has("-L")) || name == "diff" && c.Has("-q --brief")
}

// descends reports whether c reads all that is in a folder that it is given.
func descends(c *shell.Command) bool {
	return shell.Among(programOf(c), "rg ag git-grep") || shell.Among(c.Name, greps+" diff") && c.Has("-r -R --recursive --dereference-recursive")
}

// searchOf returns which files c would open, and which of their lines it would show.
func searchOf(c *shell.Command) search {
	name := programOf(c)
	s := search{binary: true, advice: leaveOut}
	if !shell.Among(name, searchers) {
		return s
	}
	s.patterns, s.binary = patternsOf(c), c.Has("-a --text")
	unrestricted := 0
	for _, a := range c.Args {
		switch {
		case shell.Among(a.Option, "--include --glob --iglob"), name == "rg" && a.Is("-g"):
			s.globs = append(s.globs, a.Value)
		case shell.Among(a.Option, "--exclude --exclude-dir --ignore"):
			s.globs = append(s.globs, "!"+a.Value)
		case name == "rg" && a.IsAmong("-t --type"):
			s.types = append(s.types, a.Value)
		case a.IsAmong("-u --unrestricted"):
			unrestricted += strings.Count(a.Option, "u")
		}
	}
	switch name {
	case "rg", "ag":
		if name == "ag" {
			unrestricted *= 2
		}
		s.skipsHidden, s.overrides, s.advice = unrestricted < 2 && !c.Has("-. --hidden"), true, "With -g '!%s' it would not."
		if unrestricted == 0 && !c.Has("--no-ignore --no-ignore-vcs --skip-vcs-ignores") {
			s.skips = isIgnored
		}
	case "git-grep":
		s.advice = "With ':!*%s' it would not."
		for _, spec := range files(c) {
			if strings.HasPrefix(spec, ":") {
				s.globs = append(s.globs, "!"+strings.TrimLeft(strings.TrimPrefix(spec, ":(exclude)"), ":!^"))
			} else if isWild(spec) {
				s.globs = append(s.globs, spec)
			}
		}
		if untracked := c.Has("--untracked"); !c.Has("--no-index --no-exclude-standard") {
			s.skips = func(file tree.Standing) bool { return !file.Tracked && (file.Ignored || !untracked) }
		}
	default:
		s.advice = "With --exclude=%s it would not."
	}
	return s
}

// toolSearch is that of a host's own tool. Each runs ripgrep, over hidden files too.
func toolSearch(a hook.Action) *search {
	return &search{
		patterns: []string{"(?i)" + a.Pattern}, globs: strings.Fields(a.Filter), overrides: true, skips: isIgnored,
		advice: "A narrower folder, or a glob that leaves %s out, would not.",
	}
}

func isIgnored(file tree.Standing) bool { return file.Ignored }

// patternsOf returns what a search looks for, or nil if any line may be shown.
func patternsOf(c *shell.Command) (patterns []string) {
	if c.Has("-v --invert-match -f --file --passthru") {
		return nil
	}
	for _, a := range c.Args {
		if a.IsAmong("-e --regexp") {
			patterns = append(patterns, a.Value)
		}
	}
	if operands, at := c.Operands(), leadingWords(c)-1; patterns == nil && at >= 0 && at < len(operands) {
		patterns = operands[at : at+1]
	}
	patterns = strings.Split(strings.Join(patterns, "\n"), "\n")
	for i, p := range patterns {
		switch {
		case strings.Contains(p, shell.Unknown):
			return nil
		case c.Name == "fgrep" || c.Has("-F --fixed-strings"):
			p = regexp.QuoteMeta(p)
		default:
			p = goSyntax(p, shell.Among(c.Name, "grep zgrep git") && !c.Has("-E -P --extended-regexp --perl-regexp"))
		}
		if c.Has("-w --word-regexp") {
			p = `(?:^|\W)(?:` + p + `)(?:\W|$)`
		}
		if c.Has("-i --ignore-case") || (c.Name == "ag" || c.Has("-S --smart-case")) && patterns[i] == strings.ToLower(patterns[i]) {
			p = "(?i)" + p
		}
		patterns[i] = p
	}
	return patterns
}

// goSyntax rewrites an expression of grep's. In a basic one, it is the backslash
// that gives some marks their meaning.
func goSyntax(expression string, basic bool) string {
	var text strings.Builder
	for i := 0; i < len(expression); i++ {
		escaped := expression[i] == '\\' && i+1 < len(expression)
		if escaped {
			i++
		}
		c := expression[i]
		if escaped && (c == '<' || c == '>') {
			c = 'b'
		} else if basic && strings.IndexByte("(){}|+?", c) >= 0 {
			escaped = !escaped
		}
		if escaped {
			text.WriteByte('\\')
		}
		text.WriteByte(c)
	}
	return text.String()
}

// picks reports whether the globs and hidden names let s open a slash path below
// where it began, and whether a glob asked for it.
func (s *search) picks(below string, folder bool) (picked, asked bool) {
	for _, glob := range slices.Backward(s.globs) {
		glob, excludes := strings.CutPrefix(glob, "!")
		if doublestar.MatchUnvalidated("**/"+strings.Trim(strings.TrimPrefix(glob, "./"), "/"), below) && (excludes || !folder || s.overrides) {
			return !excludes, !excludes && s.overrides
		}
	}
	if !folder && slices.ContainsFunc(s.globs, func(glob string) bool { return !strings.HasPrefix(glob, "!") }) {
		return false, false
	} else if folder || s.types == nil {
		return !s.skipsHidden || path.Base(below)[0] != '.', false
	}
	// To ripgrep, a type is most often an extension, and ".env" is a shell script.
	extension := strings.TrimPrefix(path.Ext(below), ".")
	return slices.ContainsFunc(s.types, func(name string) bool {
		return name == "all" || name == extension || shell.Among(name+"."+extension, "sh.env yaml.yml config.cfg config.conf config.ini")
	}), false
}

// shows reports whether s would print some of that content. An expression that
// Go cannot read may match anything.
func (s *search) shows(content string) bool {
	if content == "" || !s.binary && strings.Contains(content, "\x00") {
		return false
	}
	return s.patterns == nil || slices.ContainsFunc(s.patterns, func(pattern string) bool {
		compiled, err := regexp.Compile("(?m)" + pattern)
		return err != nil || compiled.MatchString(content)
	})
}
