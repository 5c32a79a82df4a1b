package secret

import (
	"regexp"
	"strings"
	"sync"
)

var (
	// telling matches "password for staging is X", "with password X" and "密码是 X". Its groups
	// are the name of a token, if it is one, the opening quote and the value.
	telling = sync.OnceValue(func() *regexp.Regexp {
		const (
			name  = `(?:\b(?:pass(?:word|wd|phrase|code)|secret)\b|密码|口令|(\b(?:token|key)\b|密钥|令牌))`
			whose = `(?: (?:for|of|on|to|in|at)(?: \S+){1,3}?)?`
			is    = `(?:(?: (?:is|was|has been|now|still|just|set to|changed to|reset to|to))+:? | ?(?:[:=：]|是|为) ?)`
		)
		return regexp.MustCompile(`(?i)(?:` + name + whose + is + `|\b(?:with|and|use|using)(?: the)? password )(["'“]?)[*` + "`" + `]*([!-~]+)`)
	})
	// aboutOne matches what such a sentence says of a credential, in place of its value.
	aboutOne = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:[A-Z][A-Z\d]*(?:_[A-Z\d]+)+|\S*[/(]\S*|(?i:(?:base|argon|sha|md|pbkdf|aes|rsa|ed|hs|rs|es|utf|oauth|uuidv)-?\d+(?:id)?|1password|\d+\+?-[a-z]+)(?:-\w+)*)$`)
	})
)

// inProse finds the credentials that a sentence tells. [Find] does not, since in the source code
// and logs of a request it would be wrong too often.
func inProse(text string) (found []Finding) {
	s := scanner{rules: rules()}
	for _, at := range telling().FindAllStringSubmatchIndex(text, -1) {
		holds, quoted, start := password, at[5] > at[4], at[6]
		if at[2] >= 0 {
			holds = token
		}
		v := strings.TrimRight(text[start:at[7]], ".,;:!?)*`\"'")
		if s.secretValue(v, holds, quoted) && !s.variable(v, statement) && !aboutOne().MatchString(v) {
			found = append(found, Finding{start, start + len(v), Assignment})
		}
	}
	return found
}
