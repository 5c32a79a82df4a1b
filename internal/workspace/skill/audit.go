package skill

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A Finding is something that a skill would run, or that its reader would not see.
type Finding struct {
	Place   string `json:"place"`
	What    string `json:"what"`
	Concern string `json:"concern,omitempty"` // why it deserves a close look, if it does
}

// A Judge says what the guards have against a shell command, or nothing.
type Judge func(command string) (concern string)

var (
	atLoad = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?m)(?:^|\\s)!`([^`]+)`") })
	fenced = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?ms)^[ \\t]*```(\\S*)[^\\n]*\\n(.*?)^[ \\t]*```") })
)

// Audit reads every file of s, and runs none. It shows what is there to run, and cannot
// tell what prose would talk a model into.
func (s Skill) Audit(judge Judge) []Finding {
	found := []Finding{}
	note := func(place, what, concern string) { found = append(found, Finding{place, what, concern}) }
	if _, err := s.stamps(); err != nil {
		return append(found, Finding{".", "cannot be offered", err.Error()})
	}
	if hooks := s.field("hooks"); hooks != "" {
		note(File, "hooks: "+hooks, "Claude Code runs these by itself, past the guards.")
	}
	if tools := s.field("allowed-tools"); tools != "" {
		note(File, "allowed-tools: "+tools, "A host may use these without asking you.")
	}
	if strings.ContainsFunc(fmt.Sprint(s.front), invisible) { // which YAML's escapes can spell
		note(File, "invisible characters in the front matter", "They can hide instructions from you.")
	}
	err := walk(s.files, func(name string, info fs.FileInfo) error {
		if info.IsDir() {
			return nil
		} else if !info.Mode().IsRegular() {
			note(name, "a link or device, which is left out", "")
			return nil
		}
		text, unread := readText(s.files, name, 4*largestFile)
		kind := strings.ToLower(path.Ext(name))
		first, _, _ := strings.Cut(text, "\n")
		switch script := slices.Contains(strings.Fields(".sh .bash .zsh .py .js .mjs .cjs .ts .rb .pl .php .ps1 .bat .cmd .exe"), kind); {
		case unread != nil && (script || info.Mode()&0o100 != 0 || kind == ".md"):
			note(name, "a file that could not be audited", unread.Error()+".")
		case unread != nil:
			return nil
		case kind == ".sh" || kind == ".bash" || strings.HasPrefix(first, "#!") && strings.HasSuffix(first, "sh"):
			note(name, "a shell script", judge(text))
		case script || strings.HasPrefix(first, "#!"):
			note(name, "a program, which the guards cannot see into", "")
		case kind == ".md":
			found = append(found, commandsIn(name, text, judge)...)
		}
		if i := strings.IndexFunc(text, invisible); i >= 0 && unread == nil {
			note(placesIn(name, text)(i), "invisible characters", "They can hide instructions from you.")
		}
		return nil
	})
	if err != nil {
		note(".", "cannot be read", err.Error())
	}
	return found
}

func commandsIn(name, text string, judge Judge) (found []Finding) {
	const unguarded = "Claude Code runs this as the skill loads, past the guards."
	at := placesIn(name, text)
	for _, m := range atLoad().FindAllStringSubmatchIndex(text, -1) {
		found = append(found, Finding{at(m[2]), text[m[2]:m[3]], unguarded})
	}
	at = placesIn(name, text)
	for _, m := range fenced().FindAllStringSubmatchIndex(text, -1) {
		switch command := strings.TrimSpace(text[m[4]:m[5]]); strings.ToLower(text[m[2]:m[3]]) {
		case "!":
			found = append(found, Finding{at(m[4]), command, unguarded})
		case "sh", "bash", "zsh", "shell", "console":
			found = append(found, Finding{at(m[4]), command, judge(strings.ReplaceAll("\n"+command, "\n$ ", "\n"))})
		}
	}
	return found
}

// placesIn returns a function that names the lines of offsets, which must come in order.
func placesIn(name, text string) func(offset int) string {
	line, counted := 1, 0
	return func(offset int) string {
		line, counted = line+strings.Count(text[counted:offset], "\n"), offset
		return fmt.Sprintf("%s:%d", name, line)
	}
}

// invisible matches tag characters, zero-width spaces and overrides of direction.
func invisible(r rune) bool {
	return r >= 0xE0000 && r <= 0xE007F || r == 0x200B || r >= 0x202A && r <= 0x202E || r >= 0x2060 && r <= 0x2069
}

// Concerns returns the findings that deserve a close look.
func Concerns(found []Finding) []Finding {
	return slices.DeleteFunc(slices.Clone(found), func(f Finding) bool { return f.Concern == "" })
}
