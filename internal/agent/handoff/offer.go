package handoff

import (
	"fmt"
	"strconv"

	"mvdan.cc/sh/v3/syntax"

	"outrigger/internal/agent/engine/roster"
)

// Offer returns the one step with which a conversation goes on under an engine's own sign-in,
// or "" if no engine has one. The host that it is in comes last, as the user left that sign-in unused.
func Offer(conversation, host string, engines []roster.Status) string {
	var chosen roster.Status
	for _, e := range engines {
		if e.Ready && e.OwnLogin && e.SignedIn && (chosen.Name == "" || chosen.Name == host) {
			chosen = e
		}
	}
	if chosen.Name == "" {
		return ""
	}
	return fmt.Sprintf("To go on now in %s, under your own sign-in there, run `outrigger handoff %s --engine %s --own-login`.", chosen.Title, Word(conversation), chosen.Name)
}

// Word returns a conversation's id as one word of a shell command. Its host chose it.
func Word(id string) string {
	quoted, err := syntax.Quote(id, syntax.LangBash)
	if err != nil {
		return strconv.Quote(id)
	}
	return quoted
}
