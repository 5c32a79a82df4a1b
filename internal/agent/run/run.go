// Package run keeps the conversations that Outrigger runs itself, on any engine.
//
// A conversation is a stored record and a transcript. It is live while an engine is running
// for it. Whoever wants to follow one reads its transcript from a cursor, so the terminal,
// the console and dsh all see the same thing, and none of them owns it.
package run

import (
	"time"

	"outrigger/internal/agent/engine"
	"outrigger/internal/base/hook"
)

// A Plan is how a conversation runs. It is fixed at its start, but for the model.
type Plan struct {
	Engine       string     `json:"engine"`
	Model        string     `json:"model,omitempty"` // empty is the default
	OwnLogin     bool       `json:"own_login,omitzero"`
	Folder       string     `json:"folder"`
	Parent       string     `json:"parent,omitempty"`   // the conversation of ours that started it
	Delegated    bool       `json:"delegated,omitzero"` // it is a subagent's or a team member's, with or without a Parent
	Persona      string     `json:"persona,omitempty"`
	Instructions string     `json:"instructions,omitempty"`
	Fence        hook.Fence `json:"fence,omitzero"`
	MostCalls    int        `json:"most_calls,omitzero"` // of tools, in one turn
}

// A Request is something to say in a conversation.
type Request struct {
	ID string // of the conversation, or empty for a new one
	// Plan is for a new conversation. For an old one, an Engine must be its own, a Model
	// replaces its model, and a Fence can only narrow its reach.
	Plan
	Title  string // the prompt's beginning, by default
	Prompt string
	Env    []string // the caller's, which is never stored; nil keeps the last one, or else is the server's
	// Approvals says how the turn's questions are answered. Refusing, a child leaves them to its parent.
	Approvals Approvals
	// KeepOpen leaves the engine running for a while after the turn, for the next prompt.
	KeepOpen bool
	// OnlySteer fails if the turn has ended, and does not begin another.
	OnlySteer bool
}

// Approvals is a way to answer questions.
type Approvals string

// The ways.
const (
	Refusing Approvals = ""
	Asking   Approvals = "ask" // someone is watching, and will call [Manager.Answer]
	Allowing Approvals = "allow"
)

// A State says how a conversation's last turn ended, or that it has not.
type State string

// The states.
const (
	Running     State = "running"
	Done        State = "done"
	Failed      State = "failed"
	Interrupted State = "interrupted"
)

// An Activity is what a conversation is doing now. Every companion shows it.
type Activity string

// The activities.
const (
	Resting    Activity = "resting"
	Starting   Activity = "starting"
	Thinking   Activity = "thinking"
	Answering  Activity = "answering"
	Reading    Activity = "reading"
	Editing    Activity = "editing"
	Commanding Activity = "running"
	Waiting    Activity = "waiting" // for the user
	Stuck      Activity = "stuck"   // its last turn failed
)

// Info describes a conversation.
type Info struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	Plan
	Facts   engine.Facts `json:"facts,omitzero"`
	State   State        `json:"state"`
	Route   string       `json:"route,omitempty"` // the last to answer, if known
	Input   int          `json:"input_tokens"`
	Output  int          `json:"output_tokens"`
	Created time.Time    `json:"created"`
	Updated time.Time    `json:"updated"`

	// These are never stored.
	Activity  Activity `json:"activity,omitempty"`
	Questions []Entry  `json:"questions,omitempty"` // that wait for an answer
}

// EnforcedBy says what holds a conversation to its fence: "guards", "sandbox", "both" or
// "none". It goes by what the engine has confirmed, not by what was asked of it.
func (i Info) EnforcedBy() string {
	sandboxed := i.Facts.Sandbox != "" && i.Facts.Sandbox.Within(i.Fence.Reach)
	switch {
	case i.Facts.Guarded && sandboxed:
		return "both"
	case i.Facts.Guarded:
		return "guards"
	case sandboxed:
		return "sandbox"
	}
	return "none"
}

// The kinds of entry, besides those of an engine's events.
const (
	Prompt   engine.Kind = "prompt"   // Text is the user's
	Question engine.Kind = "question" // ID, Reason; Text is the call
	Answer   engine.Kind = "answer"   // ID; Failed means no
	End      engine.Kind = "end"      // of a turn: State; Text is what went wrong
)

// An Entry is one step of a transcript.
type Entry struct {
	N int64 `json:"n"` // its place, from 1
	engine.Event
	Reason string `json:"reason,omitempty"`
	State  State  `json:"state,omitempty"`
}

// A Cursor is a place in a transcript.
type Cursor struct {
	ID    string
	After int64
}

// A Receipt is the place just before a prompt.
type Receipt struct {
	Cursor
	Steered bool // the prompt joined a turn that was under way
}

// An Update is a conversation as it stands, with its entries since a [Cursor].
type Update struct {
	Info    Info    `json:"conversation"`
	Entries []Entry `json:"entries"`
}

// join returns entries with each stretch of text, or of reasoning, as one.
func join(entries []Entry) []Entry {
	joined := []Entry{}
	for len(entries) > 0 {
		n, text := 1, []byte(entries[0].Text)
		for ; n < len(entries) && streams(entries[n].Kind) && entries[n].Kind == entries[0].Kind; n++ {
			text = append(text, entries[n].Text...)
		}
		whole := entries[n-1]
		whole.Text = string(text)
		joined, entries = append(joined, whole), entries[n:]
	}
	return joined
}

func streams(kind engine.Kind) bool { return kind == engine.Text || kind == engine.Reasoning }
