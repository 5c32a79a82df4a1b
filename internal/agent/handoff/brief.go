// Package handoff makes the brief with which a conversation goes on in another host or on
// another engine. It asks no model, since it is most needed when none will answer.
package handoff

import (
	"fmt"
	"slices"
	"strings"

	"outrigger/internal/base/secret"
)

// Longest is the most bytes that a brief has. It fits one section of a hook's context.
const Longest = 7800

const (
	opening   = "You are taking over work that another agent began in this folder"
	goalTitle = "The user's goal"
)

// GoalOf returns a prompt, or if that is a brief the goal in it. So briefs do not nest, however often work is handed on.
func GoalOf(prompt string) string {
	if _, rest, found := strings.Cut(prompt, "## "+goalTitle+"\n- "); found && strings.HasPrefix(prompt, opening) {
		prompt, _, _ = strings.Cut(rest, "\n")
	}
	return prompt
}

// A Brief is what the next agent needs to know. It holds only what was recorded.
type Brief struct {
	Conversation string   `json:"conversation"`
	Host         string   `json:"host"`
	Folder       string   `json:"folder"`
	Goal         string   `json:"goal"`     // the user's first request
	Requests     []string `json:"requests"` // their later ones, the oldest first
	Decisions    []string `json:"decisions"`
	Changed      []string `json:"changed_files"`
	Open         []string `json:"open_work"`
	Account      string   `json:"account,omitempty"` // the agent's own, if it left one
	LastReply    string   `json:"last_reply,omitempty"`
	Start        string   `json:"start_checkpoint,omitempty"`
	Checkpoint   string   `json:"checkpoint,omitempty"` // at the hand-off
}

// Clip returns text without credentials, on one line, in at most so many bytes.
func Clip(text string, most int) string {
	const ellipsis, longestKey = "…", 16 << 10 // one that is cut in two might not be recognised
	text = strings.Join(strings.Fields(secret.Redact(text[:min(len(text), most+longestKey)], "[redacted]")), " ")
	if len(text) > most {
		return strings.ToValidUTF8(text[:most-len(ellipsis)], "") + ellipsis
	}
	return strings.ToValidUTF8(text, "?")
}

// latest returns the last items that fit in so many bytes, after a count of those that do not.
func latest(items []string, most int) (kept []string) {
	const longestItem, bullet, count = 400, len("- \n"), len("- (and 1000000 more)\n")
	most -= count
	for i, item := range slices.Backward(items) {
		item = Clip(item, longestItem)
		if most -= len(item) + bullet; most < 0 {
			kept = append(kept, fmt.Sprintf("(and %d more)", i+1))
			break
		}
		kept = append(kept, item)
	}
	slices.Reverse(kept)
	return kept
}

// Bounded returns b without credentials, and cut to fit [Longest]. Each part has room of its
// own, so that none can crowd out another.
func (b Brief) Bounded() Brief {
	b.Host, b.Goal, b.Account, b.LastReply = Clip(b.Host, 40), Clip(b.Goal, 1400), Clip(b.Account, 1200), Clip(b.LastReply, 600)
	b.Requests, b.Decisions, b.Changed, b.Open = latest(b.Requests, 1000), latest(b.Decisions, 800), latest(b.Changed, 1000), latest(b.Open, 1000)
	return b
}

// String returns the brief as the next agent reads it.
func (b Brief) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, opening+", in %s. What follows was recorded then: "+
		"check it against the files, do not redo what is done, and carry on with what is open.\n", b.Host)
	part := func(title string, items ...string) {
		if len(items) > 0 && items[0] != "" {
			fmt.Fprintf(&out, "\n## %s\n- %s\n", title, strings.Join(items, "\n- "))
		}
	}
	part(goalTitle, b.Goal)
	part("What the user asked next, oldest first", b.Requests...)
	part("What the user decided", b.Decisions...)
	part("Files changed since it began", b.Changed...)
	part("Open work", b.Open...)
	part("The agent's own account", b.Account)
	part("Its last reply", b.LastReply)
	if b.Checkpoint != "" {
		text := "The files at the hand-off are checkpoint " + b.Checkpoint + "."
		if b.Start != "" {
			text += " `outrigger checkpoint diff " + b.Start + "` shows all that has changed."
		}
		part("Checkpoint", text)
	}
	return out.String()
}
