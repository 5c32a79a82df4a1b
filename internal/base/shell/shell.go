// Package shell says what a command line would run, without running any of it. A
// POSIX or PowerShell line becomes one list of simple commands, whatever lists,
// pipes, substitutions and wrappers held them. What only running could tell is
// marked, never guessed. The package touches no file.
package shell

import (
	"maps"
	"slices"
	"strings"
)

// Unknown stands in a word for text that only running the command could tell.
const Unknown = "\uFFFD"

// Longest is the size of the longest line that should be given to [Parse].
const Longest = 1 << 20

// Bounds that keep the work in proportion to the line.
const (
	deepest       = 64
	longestValue  = 4096
	mostVariables = 64
	wordOverhead  = 64 // so that braces cannot make millions
	mostCommands  = 100_000
	mostText      = 16 * Longest // words and scripts, once expanded
)

// A Line is all that a command line may do.
type Line struct {
	Commands []Command
	Obscure  bool // some part was not understood, so it may do more than its commands
	Broken   bool // its syntax is wrong
	Excess   bool // it nests or expands too far to be followed
}

// A Command is one program, or one step of the shell's own, which has no words.
// PowerShell's and cmd's commands appear as their POSIX counterparts.
type Command struct {
	Words []string // without quotes, and with known variables filled in
	Name  string   // the program, without its folder or ".exe", in lower case
	Args  []Arg
	Inner []string // the words after a wrapper's own, which are listed again as a command
	Env   []string // NAME=value
	Dir   string   // where it runs

	Reads, Writes []string // redirections
	Mentions      []string // words that the shell itself uses, as a loop does
	Input         string   // its standard input, if the line spells that out

	Wrapper      bool // it only runs other commands, which are listed in their own right
	Piped        bool // its input is another command's output
	RunsDownload bool // it runs, as code, what the line fetched from the network
	Guessed      bool // it was picked out of a broken line
}

func (c *Command) String() string { return strings.Join(c.Words, " ") }

// A Start is what is known before a line runs.
type Start struct {
	PowerShell bool
	Dir        string
	Variables  map[string]string // HOME, at least
	Outputs    map[string]string // what certain commands print
}

// Parse returns what text would do.
func Parse(text string, start Start) Line {
	r := reader{outputs: start.Outputs, saved: map[string]bool{}, scope: scope{dir: start.Dir, variables: map[string]string{}}}
	maps.Copy(r.variables, start.Variables)
	if start.PowerShell {
		r.powerShell(text)
	} else {
		r.posix(text)
	}
	return r.Line
}

// A reader follows a line as a shell would.
type reader struct {
	Line
	scope
	outputs   map[string]string
	depth     int
	spent     int             // of mostText
	downloads int             // so far
	saved     map[string]bool // the names that downloads may have been saved under
}

// A scope is what a subshell cannot change for its parent.
type scope struct {
	dir, previousDir string
	variables        map[string]string
	borrowed         bool // the variables are still the parent's
}

// A stream is what flows through a pipe.
type stream struct {
	text       string // empty if it is not known
	downloaded bool
	piped      bool
}

// nested runs part of a line one level down, unless that is past the bounds.
func (r *reader) nested(part func()) {
	if r.depth++; r.depth > deepest {
		r.Excess = true
	}
	if !r.Excess {
		part()
	}
	r.depth--
}

func (r *reader) subshell(part func()) {
	outer := r.scope
	r.borrowed = true
	r.nested(part)
	r.scope = outer
}

// afford reports whether there is room for so much more text.
func (r *reader) afford(size int) bool {
	if r.spent += size; r.spent > mostText {
		r.Excess = true
	}
	return !r.Excess
}

func (r *reader) set(name, value string) {
	if _, known := r.variables[name]; !known && len(r.variables) >= mostVariables {
		return
	}
	if r.borrowed {
		r.variables, r.borrowed = maps.Clone(r.variables), false
	}
	if len(value) > longestValue {
		value = Unknown
	}
	r.variables[name] = value
}

func (r *reader) variable(name string) string {
	if value, known := r.variables[name]; known {
		return value
	}
	switch {
	case name == "PWD" && r.dir != "":
		return r.dir
	case strings.HasPrefix(name, "HOME "): // as the expansion of ~user asks
		return "/home/" + name[len("HOME "):]
	case name == "IFS":
		return " \t\n"
	}
	return Unknown
}

func (r *reader) changeDir(dir string) {
	if dir = Join(r.dir, dir); len(dir) > longestValue {
		dir = Unknown
	}
	r.previousDir, r.dir = r.dir, dir
}

// Among reports whether word is in a list that spaces divide. Tables of programs and
// options are written as such lists, which cost nothing until they are searched.
func Among(word, list string) bool {
	for from := 0; word != "" && !strings.Contains(word, " "); from++ {
		i := strings.Index(list[from:], word)
		if i < 0 {
			break
		}
		from += i
		if end := from + len(word); (from == 0 || list[from-1] == ' ') && (end == len(list) || list[end] == ' ') {
			return true
		}
	}
	return false
}

// Program returns the name of the program that a word starts.
func Program(word string) string {
	name := strings.ToLower(word[strings.LastIndexAny(word, `/\`)+1:])
	if dot := strings.LastIndexByte(name, '.'); dot > 0 && Among(name[dot:], ".exe .cmd .bat") {
		name = name[:dot]
	}
	if plain := strings.TrimRight(name, "0123456789."); slices.Contains([]string{"python", "pip"}, plain) {
		return plain
	}
	return name
}
