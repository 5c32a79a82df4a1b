package relay

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"outrigger/internal/base/pattern"
	"outrigger/internal/base/store"
)

// consentLasts bounds a conversation's yes, and so the folder that holds them.
const consentLasts = 7 * 24 * time.Hour

// Question returns what to ask the user before a conversation calls a tool, or "".
//
// A server's word that a tool is read-only spares the question, since the user chose to
// run that server. It buys nothing else: plan mode and fences do not go by it.
func (s Server) Question(home, conversation, name string) string {
	if pattern.Any(s.Allow, name) {
		return ""
	}
	question := fmt.Sprintf("This calls %s on the MCP server %s, which may change things that no checkpoint covers.", name, s.Name)
	if s.AskAlways {
		return question
	}
	if given, err := os.Stat(s.consentPath(home, conversation, name)); err == nil && time.Since(given.ModTime()) < consentLasts {
		return ""
	}
	if tools, _ := s.Offered(home); slices.ContainsFunc(tools, func(t Tool) bool { return t.Name == name && t.ReadOnly }) {
		return ""
	}
	if conversation != "" {
		question += " A yes covers this tool for the rest of the conversation."
	}
	if !s.Own {
		question += " `outrigger server allow " + s.Name + "` ends these questions."
	}
	return question
}

// Consented records that a call ran, which the user must have approved if there was a question.
func (s Server) Consented(home, conversation, name string) error {
	if conversation == "" || s.AskAlways || s.Question(home, conversation, name) == "" {
		return nil
	}
	path := s.consentPath(home, conversation, name)
	earlier, _ := os.ReadDir(filepath.Dir(path)) // there may be none
	for _, file := range earlier {
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > consentLasts {
			_ = os.Remove(filepath.Join(filepath.Dir(path), file.Name())) // it no longer counts
		}
	}
	return store.WriteFile(path, nil)
}

func (s Server) consentPath(home, conversation, name string) string {
	return filepath.Join(home, "servers", "approved", fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", s.key(), conversation, name))))
}
