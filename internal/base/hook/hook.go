// Package hook is the vocabulary of an agent's life: an event, and a decision
// about it. Every host's hooks are translated to it once, at the edge.
package hook

import (
	"github.com/go-json-experiment/json/jsontext"

	"outrigger/internal/base/conversation"
	"outrigger/internal/base/tool"
)

// A Kind is a moment in a conversation.
type Kind string

// The kinds of event.
const (
	Start      Kind = "start" // a conversation or a subagent begins, or is resumed
	Prompt     Kind = "prompt"
	BeforeTool Kind = "before-tool"
	AfterTool  Kind = "after-tool"
	Stop       Kind = "stop" // the agent is about to end its turn
	Compacted  Kind = "compacted"
)

// An Event is something that has happened, or is about to.
type Event struct {
	Kind         Kind
	Host         string
	Conversation string // the id that its model requests and tool calls carry too
	Parent       string // the conversation that started this one, if it is a subagent's
	Run          string // our id for the conversation, or for its parent, if we run it on an engine
	Folder       string
	Env          []string // the agent's, if that is not this process's
	Text         string   // the prompt, a tool's output, or the agent's last message
	Call         Call     // for BeforeTool and AfterTool
	CanAsk       bool     // the host can put a question to the user
	Mode         Mode     // empty if the host does not say
}

// Info says where the event's conversation runs.
func (e *Event) Info() conversation.Info {
	return conversation.Info{ID: e.Conversation, Host: e.Host, Parent: e.Parent, Folder: e.Folder}
}

// Caller returns who the event's agent is to a tool.
func (e *Event) Caller() tool.Caller {
	return tool.Caller{Conversation: e.Conversation, Run: e.Run, Folder: e.Folder, Env: e.Env}
}

// A Mode says whether a host is in a plan mode of its own.
type Mode string

// The modes.
const (
	Planning Mode = "planning"
	Working  Mode = "working"
)

// A Call is one call of one of the host's tools.
type Call struct {
	ID      string
	Tool    string // in the host's own words
	Input   jsontext.Value
	Failed  bool
	Relayed bool // Tool is another program's, called through ours
	Action
	// At BeforeTool, the guard sets these for the steps after it.
	Impact       Impact
	Repositories []string // the folders in which it has git change something
}

// An Impact is the most that a call may do to the user's files.
type Impact uint8

// The impacts.
const (
	MayChange Impact = iota // whatever is not known to be one of the others
	OnlyLooks
	OnlyChecks // it runs the project's tests, build or linter
	Risky      // it may destroy work, so it deserves a checkpoint of its own
)

// An Action is what a call does, in no host's words. The zero value is a call of
// which we know nothing.
type Action struct {
	Verb    Verb
	Paths   []string // what is read or written (for Shell, known to be written), absolute or relative
	Command string   // for Shell: the command line, or text typed into a running shell
	Model   string   // the model of ours that a subagent is to run on
	Dir     string   // for Shell: where it runs, if not in the folder

	PowerShell bool   // for Shell: Command is in that language
	NamesOnly  bool   // for Read: it lists files, and shows nothing of what they hold
	Filter     string // for Read: a glob that picks the files to search
	Pattern    string // for Read: a regular expression, whose matching lines it shows
	Discreet   bool   // for Read: a search that passes over credential files by itself
}

// A Verb is a kind of action.
type Verb string

// The verbs.
const (
	Read  Verb = "read"
	Write Verb = "write"
	Shell Verb = "shell"
	Other Verb = "other" // known to touch no file itself, as asking, browsing and delegating do not
)

// A Verdict is what should happen next. Where steps differ, the greatest wins.
type Verdict uint8

// The verdicts.
const (
	NoObjection Verdict = iota // never an approval: the host's own rules still apply
	Continue                   // at Stop: the agent goes on, with Reason as its prompt
	Ask
	Deny
)

func (v Verdict) String() string { return [...]string{"none", "continue", "ask", "deny"}[v] }

// A Decision answers an event. Its zero value is no objection.
type Decision struct {
	Verdict Verdict
	Reason  string
	Context string // for the model to read, at Start, Prompt, AfterTool and Compacted
	Warning string // for the user: something optional failed, or was skipped
	Changed string // at AfterTool: a section of standing context that cannot wait for the next prompt
	// Answered means, at AfterTool, that the call was one to ask about, and waits no longer.
	Answered bool
}
