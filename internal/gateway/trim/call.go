package trim

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"outrigger/internal/base/pattern"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/base/tool"
	"outrigger/internal/gateway/condense"
)

// A call is what a tool call does, as far as its name and arguments tell. Any client
// may be at the other end, so this goes by the words that tools commonly use.
type call struct {
	name     string
	turn     int
	answered bool
	file     string   // the one that it reads or writes, if it is only one
	files    []string // the base names of all such
	reads    bool     // its result is the file's content
	runs     bool     // and also what some other command printed
	writes   bool
	whole    bool // and all of the file
	replaces int  // bytes of old text that an edit quotes
	recalls  bool
	waits    bool // it polls, so the same result may rightly come again and again
	guides   bool // it or its result steers the agent, as a plan, a skill or the user's answer does
}

var (
	fileName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w@+-][\w.@+-]*\.[A-Za-z]\w{0,7}\b`) })
	printing = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:^|[;&('"\n]\s*)(?:cat|sed|nl|head|tail|bat|awk|get-content|git show)\s+([^|;&<>\n]*)`)
	})
	patching = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\*\*\* (?:Add|Update) File: (.+)`) })
)

func (c *call) read(arguments rawjson.Node) {
	name := strings.ToLower(c.name)
	if arguments.IsObject() && strings.HasSuffix(name, tool.Prefix+"tool_call") && arguments.Peek("name").IsString() {
		name = tool.Prefix + strings.TrimPrefix(arguments.Peek("name").Plain(), tool.Prefix)
	}
	c.recalls = strings.HasSuffix(name, tool.Prefix+"recall")
	c.guides = pattern.Mentions(name, "skill", "todo", "plan", "task", "agent", "question", "ask_", "toolsearch", "tool_search", "goal", tool.Prefix+"context")
	c.waits = pattern.Mentions(name, "wait", "poll", "sleep", "output", "stdin", "job", "monitor", "status", "list_agents")
	if !arguments.IsObject() {
		return
	}
	var file string
	for key, value := range arguments.Members() {
		switch key := strings.ToLower(string(key)); {
		case value.IsArray() && pattern.Mentions(key, "command", "cmd"):
			c.readCommand(strings.ReplaceAll(string(value.Value()), `","`, "\n"))
		case !value.IsString():
		case strings.HasPrefix(key, "old"):
			c.replaces += max(len(value.Text())-smallest, 0)
		case pattern.Mentions(key, "path", "file") && len(value.Text()) < 1024:
			file = value.Plain()
		case key == "command" && !strings.Contains(string(value.Text()), " "): // an editor's verb
			name = strings.ToLower(value.Plain())
		case pattern.Mentions(key, "command", "cmd", "input", "patch"):
			c.readCommand(value.Plain())
		}
	}
	c.whole = file != "" && pattern.Mentions(name, "write", "create")
	switch {
	case file == "":
	case c.whole || pattern.Mentions(name, "edit", "replace", "insert", "patch"):
		c.file, c.writes, c.files = file, true, append(c.files, base(file))
	case pattern.Mentions(name, "read", "view", "open"):
		c.file, c.reads, c.files = file, true, append(c.files, base(file))
	}
}

func (c *call) readCommand(command string) {
	c.waits = c.waits || pattern.Mentions(strings.ToLower(command), "sleep", "wait", "watch")
	for _, match := range patching().FindAllStringSubmatch(command, -1) {
		c.files, c.writes = append(c.files, base(match[1])), true
	}
	if c.writes {
		return
	}
	if match := printing().FindStringSubmatch(command[:min(len(command), 4096)]); match != nil {
		if operands := strings.Fields(match[1]); len(operands) > 0 {
			c.file, c.reads = strings.Trim(operands[len(operands)-1], `"']`), true
			c.files, c.runs = append(c.files, base(c.file)), !onlyPrints(command)
		}
	}
}

// onlyPrints reports whether each step of a command line does no more than show files.
func onlyPrints(command string) bool {
	quiet := strings.Fields("cat sed nl head tail bat awk get-content git cd pwd ls wc echo printf grep rg find bash sh zsh")
	for step := range strings.FieldsFuncSeq(command, func(r rune) bool { return r == ';' || r == '&' || r == '\n' }) {
		program, _, _ := strings.Cut(strings.Trim(step, " \t[]()'\""), " ")
		if strings.ContainsFunc(program, unicode.IsLetter) && program[0] != '-' && !slices.Contains(quiet, strings.ToLower(base(program))) {
			return false
		}
	}
	return true
}

func base(file string) string {
	return path.Base(strings.ReplaceAll(strings.TrimSpace(file), `\`, "/"))
}

func (c *call) extension() string { return strings.ToLower(strings.TrimPrefix(path.Ext(c.file), ".")) }

// readsFile is false of a log, which is output that went by way of a file.
func (c *call) readsFile() bool {
	return c.reads && !slices.Contains([]string{"log", "out", "output"}, c.extension())
}

func (c *call) isCode() bool {
	const sources = "go ts tsx js jsx mjs cjs py pyi rs java kt kts scala c h cc cpp cxx hpp cs rb php swift dart lua ex exs zig sh"
	return slices.Contains(strings.Fields(sources), c.extension())
}

func (c *call) isMarkdown() bool { return c.extension() == "md" || c.extension() == "mdx" }

// outline leaves the structure of a file, or clears a text that has none that we know.
func (c *call) outline(text *condense.Text) {
	switch {
	case c.isCode():
		text.Skeleton()
	case c.isMarkdown():
		text.Outline()
	default:
		text.Clear()
	}
}
