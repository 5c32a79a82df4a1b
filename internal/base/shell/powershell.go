package shell

import (
	"cmp"
	"strings"
	"unicode"
)

// A scanner reads PowerShell, or cmd, which is near enough. It finds commands,
// words and redirections. Of expressions it knows only that a variable or a
// literal is harmless, and that a method's call may not be.
type scanner struct {
	*reader
	rest      string
	malformed bool
}

func (r *reader) powerShell(text string) {
	if !r.afford(len(text)) {
		return
	}
	first, s := len(r.Commands), scanner{reader: r, rest: text}
	if s.block(0); s.malformed {
		r.Obscure, r.Broken = true, true
		for i := first; i < len(r.Commands); i++ {
			r.Commands[i].Guessed = true
		}
	}
}

func (s *scanner) take(prefix string) (found bool) {
	s.rest, found = strings.CutPrefix(s.rest, prefix)
	return found
}

// until takes the text before end, and end itself.
func (s *scanner) until(end string) string {
	text, rest, found := strings.Cut(s.rest, end)
	s.rest, s.malformed = rest, s.malformed || !found
	return text
}

// block reads statements up to a closing bracket, or to the end if that is zero.
func (s *scanner) block(closing byte) (out stream) {
	var in stream
	for s.rest != "" && !s.Excess {
		switch next := s.rest[0]; {
		case next == ')' || next == '}':
			if s.rest = s.rest[1:]; next == closing {
				return out
			}
			s.malformed = true
		case s.take("||"), s.take("&&"), s.take(";"), s.take("\n"), s.take("\r"), s.take(" "), s.take("\t"):
		case s.take("|"):
			in = out
		default:
			before := s.downloads
			out = s.statement(in, s.take("&"))
			out.downloaded, in = in.downloaded || s.downloads > before, stream{}
		}
	}
	s.malformed = s.malformed || closing != 0
	return out
}

// statement reads a command or an expression. After the call operator it is a command.
func (s *scanner) statement(in stream, called bool) stream {
	c, before := Command{Dir: s.dir}, s.downloads
	var variable string
	expression := false
	for s.skipSpace(); s.rest != "" && !s.Excess && !strings.ContainsAny(s.rest[:1], ";|&\r\n)}"); s.skipSpace() {
		if s.redirection(&c) {
			continue
		}
		if len(c.Words) == 1 && variable != "" && (s.take("=") || s.take("+=")) {
			var value stream
			s.skipSpace()
			s.nested(func() { value = s.statement(stream{}, s.take("&")) })
			s.Commands = append(s.Commands, Command{Dir: c.Dir, Env: []string{strings.TrimPrefix(variable, "ENV:") + "=" + value.text}})
			s.set(powerShellName(variable), cmp.Or(value.text, Unknown))
			return stream{}
		}
		start := s.rest
		word := s.word(len(c.Words) == 0 && start[0] == '$')
		if len(c.Words) == 0 {
			expression = !called && (strings.ContainsAny(start[:1], `$@([{-!'"`) || strings.Trim(word, "0123456789.") == "" && word != ".")
			if start[0] == '$' {
				variable = strings.ToUpper(start[1 : len(start)-len(s.rest)])
			}
		}
		c.Words = append(c.Words, word)
	}
	switch {
	case len(c.Words) > 0 && Among(strings.ToLower(c.Words[0]), "if elseif else foreach for while do switch try catch finally function param return in"):
		c.Words = nil // their brackets have been read
	case expression:
		value := strings.Join(c.Words, " ")
		s.Obscure = s.Obscure || len(c.Words) > 1 && !isOption(c.Words[1]) && !Among(c.Words[1], "+ - * / in")
		c.Words = nil
		s.run(c, in, false)
		return stream{text: value}
	}
	return s.cmdlet(c, in, s.downloads > before)
}

func (s *scanner) skipSpace() {
	for {
		switch {
		case s.take(" "), s.take("\t"), s.take(","), s.take("`\n"), s.take("`\r\n"):
		case s.take("<#"):
			s.until("#>")
		case strings.HasPrefix(s.rest, "#"):
			s.rest = strings.TrimLeftFunc(s.rest, func(r rune) bool { return r != '\n' })
		default:
			return
		}
	}
}

func (s *scanner) redirection(c *Command) bool {
	rest := s.rest
	if len(rest) > 1 && strings.ContainsAny(rest[:1], "123456*") {
		rest = rest[1:]
	}
	if rest[0] != '>' && rest[0] != '<' {
		return false
	}
	if s.rest = strings.TrimPrefix(rest[1:], ">"); s.take("&1") || s.take("&2") {
		return true
	}
	s.skipSpace()
	if target := s.word(false); rest[0] == '<' {
		c.Reads = append(c.Reads, target)
	} else if !strings.EqualFold(target, "nul") {
		c.write(target)
	}
	return true
}

// word reads one word, with slashes for backslashes. A variable that may be
// assigned to ends at the sign.
func (s *scanner) word(assignable bool) string {
	var b strings.Builder
	for s.rest != "" && !s.Excess && !strings.ContainsAny(s.rest[:1], " \t\r\n;|&,<>)}") && (!assignable || s.rest[0] != '=') {
		switch {
		case s.take("@'"):
			b.WriteString(s.until("\n'@"))
		case s.take("'"):
			b.WriteString(s.until("'"))
		case s.take(`@"`):
			s.quoted(&b, "\n\"@")
		case s.take(`"`):
			s.quoted(&b, `"`)
		case s.take("@{"), s.take("{"):
			s.nested(func() { s.block('}') })
			b.WriteString(Unknown)
			return b.String()
		case s.take("@("), s.take("("):
			s.group(&b)
		default:
			s.piece(&b)
		}
	}
	return strings.ReplaceAll(s.home(b.String()), `\`, "/")
}

func (s *scanner) home(word string) string {
	if word == "~" || strings.HasPrefix(word, "~/") || strings.HasPrefix(word, `~\`) {
		return s.variable("HOME") + word[1:]
	}
	return word
}

// group reads what parentheses hold: a value, or the arguments of a method.
func (s *scanner) group(b *strings.Builder) {
	before := b.String()
	before = strings.ToLower(before[max(len(before)-32, 0):])
	var value stream
	s.nested(func() { value = s.block(')') })
	if at := strings.LastIndexAny(before, ".:"); at >= 0 {
		method := before[at+1:]
		if strings.HasPrefix(method, "download") {
			s.downloads++
		}
		if !Among(method, "trim split tostring tolower toupper contains startswith endswith substring") {
			s.Obscure = true
			s.Commands = append(s.Commands, Command{Dir: s.dir, Mentions: strings.Fields(value.text)})
		}
		value.text = ""
	}
	if text := cmp.Or(value.text, Unknown); s.afford(len(text)) {
		b.WriteString(text)
	}
}

func (s *scanner) quoted(b *strings.Builder, end string) {
	for !s.take(end) {
		if s.rest == "" || s.Excess {
			s.malformed = true
			return
		}
		s.piece(b)
	}
}

// piece reads a variable, a substitution or one byte.
func (s *scanner) piece(b *strings.Builder) {
	name := func(text string) int {
		return len(text) - len(strings.TrimLeftFunc(text, func(r rune) bool { return r == '_' || r == ':' || unicode.IsLetter(r) || unicode.IsDigit(r) }))
	}
	var variable string
	switch {
	case s.take("$("):
		var value strings.Builder
		s.group(&value)
		b.WriteString(value.String())
		return
	case s.take("${"):
		variable = s.until("}")
	case s.rest[0] == '$' && name(s.rest[1:]) > 0:
		n := name(s.rest[1:])
		variable, s.rest = s.rest[1:1+n], s.rest[1+n:]
	case s.rest[0] == '%' && name(s.rest[1:]) > 0 && strings.HasPrefix(s.rest[1+name(s.rest[1:]):], "%"):
		s.rest = s.rest[1:]
		variable = s.until("%")
	default:
		if s.rest[0] == '`' && len(s.rest) > 1 {
			s.rest = s.rest[1:]
		}
		b.WriteByte(s.rest[0])
		s.rest = s.rest[1:]
		return
	}
	if strings.EqualFold(variable, "null") {
		b.WriteString("$null")
	} else if value := s.variable(powerShellName(variable)); s.afford(len(value)) {
		b.WriteString(value)
	}
}

func powerShellName(variable string) string {
	if name := strings.TrimPrefix(strings.ToUpper(variable), "ENV:"); name != "USERPROFILE" {
		return name
	}
	return "HOME"
}
