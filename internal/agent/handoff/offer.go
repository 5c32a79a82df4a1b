package handoff

import (
	"strconv"

	"mvdan.cc/sh/v3/syntax"
)

// Word returns a conversation's id as one word of a shell command. Its host chose it.
func Word(id string) string {
	quoted, err := syntax.Quote(id, syntax.LangBash)
	if err != nil {
		return strconv.Quote(id)
	}
	return quoted
}
