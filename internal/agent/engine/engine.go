// Package engine is the vocabulary of whatever carries a conversation: our own loop, or
// another agent's program. Each driver translates to it once, at the edge.
package engine

import (
	"context"
	"errors"

	"outrigger/internal/base/hook"
)

// BuiltIn names the engine that needs no other program.
const BuiltIn = "builtin"

// A Start begins a conversation, or takes one up again. The context bounds only the
// start. If it fails, no process is left.
type Start func(context.Context, Spec, Client) (Session, error)

// A Spec says how one conversation is to run.
type Spec struct {
	Run    string // our id for it, which every hook event and tool call of the engine carries
	Engine string
	Resume string // the engine's own id, from [Facts], to carry on from
	Folder string
	Env    []string // the caller's, as NAME=value

	Model        string // one of ours; or with OwnLogin one of the engine's, if any
	OwnLogin     bool   // the engine uses its own sign-in, and not the gateway
	Instructions string // added to the engine's own
	Fence        hook.Fence
}

// A Client is whoever a session works for. Its functions may be called from any
// goroutine, until the session's Close returns.
type Client struct {
	Emit func(Event)
	// Approve puts a question to the user, and waits. With nobody to ask, it is no.
	Approve func(context.Context, Question) bool
	// Decide runs the hook pipeline, for an engine that does not run our hooks itself. It
	// fills in the run, host and folder, and puts any question, so its verdict is never Ask.
	Decide func(context.Context, *hook.Event) hook.Decision
}

// A Session is a conversation on a running engine.
type Session interface {
	Facts() Facts
	// Prompt runs one turn to its end. Cancelling the context interrupts the turn: Prompt
	// then soon returns the context's error. After that, or any error but [ErrEnded], the
	// session takes another prompt.
	Prompt(ctx context.Context, text string) error
	// Steer adds to the turn under way. It fails with [errors.ErrUnsupported] if the engine
	// cannot, and with [ErrIdle] if the turn has ended.
	Steer(ctx context.Context, text string) error
	// Close ends the engine and every process that it started. It may be called twice.
	Close() error
}

// What a session may fail with.
var (
	ErrEnded = errors.New("the engine has ended")
	ErrIdle  = errors.New("no turn is under way")
)

// Facts are what a started engine has confirmed.
type Facts struct {
	ID      string `json:"id"` // the engine's own, as in its hook events and model requests
	Version string `json:"version,omitempty"`
	Resumes bool   `json:"resumes"` // a later start can carry on from ID
	// Guarded means that every tool call meets the hook pipeline, and so the fence.
	// Otherwise only those do that the engine asks about.
	Guarded bool `json:"guarded"`
	// Sandbox is what the engine's own sandbox lets through, as it reports. Empty is none.
	Sandbox hook.Reach `json:"sandbox,omitempty"`
}

// A Question is something that only the user can allow.
type Question struct {
	Call   string `json:"call"` // as the user reads it: a command, or a tool and its paths
	Reason string `json:"reason,omitempty"`
}

// A Kind says which fields of an [Event] are set.
type Kind string

// The kinds of event.
const (
	Text      Kind = "text"      // Text continues the reply
	Reasoning Kind = "reasoning" // Text continues the reasoning
	Call      Kind = "call"      // ID, Tool, Verb; Text is what it is about, such as a command or a path
	Result    Kind = "result"    // ID, Failed, Diff; Text is the output
	Usage     Kind = "usage"     // Input and Output add to the tokens used; Text is the route, if known
	Notice    Kind = "notice"    // Text is for the user
)

// An Event is one step of a turn.
type Event struct {
	Kind   Kind      `json:"kind"`
	Text   string    `json:"text,omitempty"`
	ID     string    `json:"id,omitempty"`
	Tool   string    `json:"tool,omitempty"`
	Verb   hook.Verb `json:"verb,omitempty"`
	Failed bool      `json:"failed,omitzero"`
	Diff   string    `json:"diff,omitempty"` // unified
	Input  int       `json:"input,omitzero"`
	Output int       `json:"output,omitzero"`
}
