package shell

import (
	"encoding/base64"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// counterparts names the POSIX program for each of PowerShell's and cmd's commands,
// so that one policy judges both. "true" stands for those that touch no file.
var counterparts = []struct{ posix, names string }{
	{"rm", "remove-item ri rm del erase rd rmdir"},
	{"cat", "get-content gc cat type import-csv format-hex"},
	{"tee", "set-content add-content clear-content out-file tee-object export-csv new-item ni ac clc tee"},
	{"cp", "copy-item cpi copy cp xcopy robocopy"},
	{"mv", "move-item rename-item mi move mv ren rni"},
	{"ls", "get-childitem gci dir ls get-item gi get-itemproperty get-filehash"},
	{"grep", "select-string sls findstr"},
	{"curl", "invoke-webrequest invoke-restmethod iwr irm"},
	{"eval", "invoke-expression iex"},
	{"cd", "set-location sl chdir push-location"},
	{"popd", "pop-location"},
	{"pwd", "get-location gl"},
	{"echo", "write-output write-host write"},
	{"test", "test-path resolve-path split-path"},
	{"mkfs", "format-volume clear-disk format"},
	{"true", "where-object where ? foreach-object % select-object select sort-object sort measure-object measure group-object " +
		"format-table ft format-list fl out-string out-null convertfrom-json convertto-json get-date get-process get-command " +
		"get-help get-member join-path start-sleep"},
}

func counterpart(name string) string {
	for _, row := range counterparts {
		if Among(name, row.names) {
			return row.posix
		}
	}
	return ""
}

func isCmdlet(name string) bool { return strings.Contains(name, "-") && counterpart(name) != "" }

// cmdlet runs one of PowerShell's commands as its counterpart.
func (s *scanner) cmdlet(c Command, in stream, fetched bool) stream {
	if len(c.Words) == 0 {
		return s.run(c, in, fetched)
	}
	name, words := strings.ToLower(c.Words[0]), c.Words[1:]
	switch posix := counterpart(name); {
	case name == "join-path":
		return stream{text: strings.Join(translate("", words), "/")}
	case posix == "":
	case posix == "true":
		c.Words = []string{posix}
		// Given a name in place of a block, ForEach-Object calls that method.
		s.Obscure = s.Obscure || Among(name, "foreach-object %") && len(words) > 0 && !Among(strings.ToLower(words[len(words)-1]), Unknown+" name fullname length path")
	case posix == "mkfs":
		c.Words = []string{posix, "/dev/" + Unknown}
	case posix == "eval":
		c.Words = slices.Concat([]string{"pwsh"}, translate(posix, words))
		if len(c.Words) > 1 {
			c.Words = slices.Insert(c.Words, 1, "-Command")
		}
	case posix == "curl" || posix == "echo":
		c.Words = slices.Concat([]string{posix}, words)
	default:
		c.Words = slices.Concat([]string{posix}, translate(posix, words))
		piped := Among(posix, "rm cat") && !slices.ContainsFunc(c.Words[1:], func(w string) bool { return !isOption(w) })
		if piped && in.text != "" || posix == "grep" && strings.Contains(in.text, "*") { // which reads the files that it is piped
			c.Words = append(c.Words, in.text)
		}
	}
	out := s.run(c, in, fetched)
	if c.Words[0] == "ls" && out.text != "" && !strings.Contains(out.text, "*") && !Among(name, "get-item gi") && !slices.Contains(c.Words, "--filter") {
		out.text += "/*"
	} else if slices.Contains(c.Words, "--filter") {
		out.text = ""
	}
	if c.Words[0] == "ls" && slices.Contains(c.Words, "-r") && strings.HasSuffix("/"+out.text, "/*") {
		out.text += "*"
	}
	return out
}

// translate turns parameters into options and operands. A parameter's name may be
// cut short, and joined to its value by a colon.
func translate(posix string, words []string) (args []string) {
	var first, last []string
	for i := 0; i < len(words); i++ {
		name, value, joined := strings.Cut(words[i], ":")
		name = strings.ToLower(name)
		is := func(parameters string) bool { return abbreviates(name, parameters) }
		next := func() string {
			if !joined && i+1 < len(words) {
				i++
				return words[i]
			}
			return value
		}
		switch {
		case is("-recurse -rf -fr") && posix != "cat", name == "/s":
			first = append(first, "-r")
		case is("-whatif") && !joined:
			first = append(first, "--dry-run")
		case is("-path -literalpath -filepath -name -childpath -command"):
			args = append(args, next())
		case is("-pattern"):
			first = append(first, "-e", next())
		case is("-destination -newname"):
			last = append(last, next())
		case is("-force"):
		case is("-filter -include"):
			first = append(first, "--filter", "--include="+next())
		case is("-value -encoding -exclude -itemtype -type -erroraction -totalcount -head -tail -first -depth -context -inputobject"):
			next()
		case isOption(name), Among(name, "/q /f /a /y /e /i /b /n /p /r"):
		case posix == "tee" && len(args) > 0: // the text to write
		default:
			args = append(args, words[i])
		}
	}
	return slices.Concat(first, args, last)
}

// abbreviates reports whether word is the start of one of a list of parameters.
func abbreviates(word, parameters string) bool {
	return isOption(word) && strings.Contains(" "+parameters, " "+word)
}

// windowsScript returns the script among the arguments of PowerShell or cmd, and
// whether it is inline.
func windowsScript(words []string) (text string, inline bool) {
	for i := 0; i < len(words); i++ {
		switch word := strings.ToLower(words[i]); {
		case word == "-":
		case Among(word, "/c /k //c") || abbreviates(word, "-command"):
			text = strings.Join(words[i+1:], " ")
			if text == "-" {
				return "", false
			}
			return text, true
		case abbreviates(word, "-ec -encodedcommand") && i+1 < len(words):
			data, err := base64.StdEncoding.DecodeString(words[i+1])
			if err == nil {
				data, err = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder().Bytes(data)
			}
			if err != nil {
				return Unknown, true
			}
			return string(data), true
		case Among(word, "-executionpolicy -ep -windowstyle -workingdirectory"):
			i++
		case strings.HasSuffix(word, ".ps1"):
			return words[i], false
		case !isOption(word) && !strings.HasPrefix(word, "/"):
			return strings.Join(words[i:], " "), true
		}
	}
	return "", false
}
