// Package aside holds what reviewers beside a conversation share: showing a model other
// people's text as data, finding the JSON in its answer, and counting what it spends.
package aside

import (
	"errors"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/jsonc"

	"outrigger/internal/base/llm"
	"outrigger/internal/base/secret"
)

// Mark stands where a credential was.
const Mark = "[secret removed]"

// Redact returns text without its credentials, and with all of its line ends.
func Redact(text string) string { return secret.Redact(text, Mark) }

// Line returns text with nothing in it that a model or a terminal could take for the end
// of a line, or obey.
func Line(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\t' && (unicode.IsControl(r) || unicode.In(r, unicode.Zl, unicode.Zp, unicode.Bidi_Control)) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Quote puts a margin before each line. A prompt's own structure starts at the first
// column, so nothing that is quoted can pass for it.
func Quote(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString("| " + Line(strings.TrimRight(line, "\r\n")) + "\n")
	}
	return b.String()
}

// Cap returns text within so many tokens, the notice of what it leaves out included. It
// keeps the start and the end.
func Cap(text string, tokens int) string {
	const notice = "\n[… cut …]\n"
	most := tokens * llm.BytesPerToken
	if len(text) <= most {
		return text
	} else if most <= len(notice) {
		return ""
	}
	half := (most - len(notice)) / 2
	return strings.ToValidUTF8(text[:half], "") + notice + strings.ToValidUTF8(text[len(text)-half:], "")
}

// Objects returns the JSON objects in an answer that fit T, wherever they stand: in a
// fence, or among prose. One that the prompt holds too is left out, as it is the
// material's and not the model's. So is whatever stands inside broken JSON.
func Objects[T any](answer, prompt string) (found []T) {
	const mostAttempts = 64
	answer = spoken(answer)
	material := ""
	for range mostAttempts {
		start := opening(answer)
		if start < 0 {
			break
		}
		answer = answer[start:]
		tolerant := string(jsonc.ToJSON([]byte(answer))) // without trailing commas, and no shorter
		decoder := jsontext.NewDecoder(strings.NewReader(tolerant), jsontext.AllowInvalidUTF8(true))
		value, err := decoder.ReadValue()
		if err != nil {
			answer = answer[min(len(answer), max(1, failedAt(err, len(answer)))):]
			continue
		}
		answer = answer[min(len(answer), len(value)):]
		if material == "" {
			material = bare(prompt)
		}
		var object T
		if json.Unmarshal(value, &object, json.MatchCaseInsensitiveNames(true), jsontext.AllowInvalidUTF8(true)) == nil && !strings.Contains(material, bare(string(value))) {
			found = append(found, object)
		}
	}
	return found
}

// Mentions counts how often an answer gives a key, even in JSON that is broken or of another
// shape. If that is more often than [Objects] found it, some of what the model said is lost.
func Mentions(answer, key string) (n int) {
	for _, after := range strings.Split(strings.ToLower(spoken(answer)), `"`+key+`"`)[1:] {
		if strings.HasPrefix(strings.TrimSpace(after), ":") {
			n++
		}
	}
	return n
}

// spoken returns an answer without the thinking that some models put before it.
func spoken(answer string) string {
	if thought, after, has := strings.Cut(answer, "</think>"); strings.HasPrefix(thought, "<think>") || has && strings.HasSuffix(thought, "\n") {
		return after
	}
	return answer
}

// opening finds a brace that a key follows.
func opening(text string) int {
	for i := range len(text) {
		if text[i] == '{' && strings.HasPrefix(strings.TrimLeft(text[i+1:], " \t\r\n"), `"`) {
			return i
		}
	}
	return -1
}

func failedAt(err error, otherwise int) int {
	if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return int(e.ByteOffset)
	}
	return otherwise
}

// bare keeps only what survives quoting, numbering and laying out.
func bare(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || strings.ContainsRune("{}[]", r) {
			return r
		}
		return -1
	}, text)
}
