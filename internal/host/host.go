// Package host is what the coding agents that Outrigger launches have in common.
// Each agent has a package below this one, which turns a [Request] into a [Launch]
// and changes nothing itself.
package host

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"outrigger/internal/agent/run"
	"outrigger/internal/base/hook"
	"outrigger/internal/base/llm"
)

// ClaudePrefix goes before our model names in Claude Code, whose menu keeps only
// the names that contain "claude". The gateway accepts a name with or without it.
const ClaudePrefix = "claude-outrigger/"

// ProviderID is our name in an agent's settings. Agents save it with each
// conversation, and hide or cannot open those of another id, so it never changes.
const ProviderID = "outrigger"

// TokenVariable carries the agents' token to a host that can read it from there.
const TokenVariable = "OUTRIGGER_API_KEY"

// A host that has our tools says so with this header, since its request for a summary may offer none.
const (
	RecallHeader = "Outrigger-Recall"
	RecallLater  = string(llm.RecallLater)
)

// A Host is one coding agent.
type Host struct {
	Command string // its program, and our subcommand
	Title   string
	Install string   // a command that installs it
	Prompt  string   // a system prompt that we give it, if any
	Tested  []string // the versions that the end-to-end tests run

	Attach  func(Request) (Launch, error) // nil if it cannot be launched
	Connect func(Request) (Connection, error)
	Hooks   Dialect // zero if it has none
	// The keys in an MCP call's _meta that hold its conversation's id, or failing
	// that the id that the call had in the hook before it.
	ConversationMeta, CallMeta string
	// Guarded lists the files and folders that could switch its hooks off. Those
	// that are not absolute count in every project.
	Guarded func(getenv func(string) string, userHome string) []string
	// PlanFiles is a glob of the files in which its own plan mode has the plan written.
	PlanFiles string
	// ModelPrefix goes before the name of a model of ours, in its own terms.
	ModelPrefix string
	// OwnErrors is in an edit's result when its own language servers have reported.
	OwnErrors string
	// HasSkills reports whether a conversation was handed our skills in the host's own way.
	// Any other hears of them through its hooks. It may be nil.
	HasSkills func(*hook.Event) bool
}

// A Request says what to attach to a host.
type Request struct {
	URL   string // the server's root, without /v1
	Token string // the agents' token

	Self     string // the path of this program
	Home     string // Outrigger's, absolute: hosts strip OUTRIGGER_HOME from what they run
	UserHome string
	// OwnLogin attaches only tools and hooks. The host keeps its own sign-in and
	// model, and URL, Token and the models are not set.
	OwnLogin bool

	// Run is our id for the conversation, if we run it on the host as an engine.
	Run string
	// Skills is the folder of the skills on offer, or empty if there are none.
	Skills string

	Lineup
	Chosen bool // the user named Main, so it beats a resumed conversation's model

	Args    []string                 // the user's own, for the host
	Getenv  func(name string) string // the user's environment
	Version func() (string, error)   // what the host prints for --version
	Dir     string                   // where the launch's files will be written
	// Spawn makes a command of the host's. Nil means the program on our own PATH.
	Spawn func(ctx context.Context, args ...string) *exec.Cmd
}

// A Lineup is the models that a host is given.
type Lineup struct {
	Main     Model
	Small    Model // for titles and other small calls
	Subagent Model
	Menu     []Model
	Wait     time.Duration // the longest that the server may hold a request
}

// Ours returns the arguments of one of our commands, as the host is to run it.
func (r Request) Ours(command ...string) []string {
	if command = append(command, "--home", r.Home); r.Run != "" {
		return append(command, "--run", r.Run)
	}
	return command
}

// HookSeconds is how long a hook may take. It outlasts a start of the server, and in a
// run also a question to the user.
func (r Request) HookSeconds() int {
	if r.Run != "" {
		return int((run.Patience + time.Minute).Seconds())
	}
	return 60
}

// Program describes us to one of our JavaScript shells.
func (r Request) Program() Object {
	program := Object{"binary": r.Self, "home": r.Home}
	if r.Run != "" {
		program["run"] = Object{"id": r.Run, "proof": Proof(r.Home, r.Run), "hookMillis": r.HookSeconds() * 1000}
	}
	return program
}

// Models returns the menu, led by the attached models even if it hides them.
func (r Request) Models() []Model {
	seen := map[string]bool{}
	return slices.DeleteFunc(append([]Model{r.Main, r.Small, r.Subagent}, r.Menu...), func(m Model) bool {
		repeated := seen[m.ID]
		seen[m.ID] = true
		return repeated
	})
}

// TimeoutMillis is what a host's own timeouts are raised to. The server watches
// for stalls, so the host need only outlast a wait and the reply that follows it.
func (r Request) TimeoutMillis() int64 { return (r.Wait + 30*time.Minute).Milliseconds() }

// A Model is one name that a host can ask for. Zero numbers are unknown.
type Model struct {
	ID                string
	Window, MaxOutput int
	Images, Reasoning bool
}

// What a host is told of a model that publishes no limits. Left alone, Claude Code
// assumes a million tokens. If this is still too much, the overflow makes it compact.
const (
	assumedWindow = 128_000
	assumedOutput = 16_384
)

// Limits returns the window and the output limit to tell a host. Hosts set the
// output limit aside from the window, so a limit near the window's size would have
// them compact on every turn.
func (m Model) Limits() (window, output int) {
	window = cmp.Or(m.Window, assumedWindow)
	share := window / 4
	if window < 64_000 {
		share = window / 8
	}
	return window, min(cmp.Or(m.MaxOutput, assumedOutput), share)
}

// A Launch is how to run a host.
type Launch struct {
	Args  []string          // all of them; never the token, since other users can read these
	Env   map[string]string // set over the user's environment
	Files []File            // to be written first, for the user's eyes only

	Notices []string // for the user, before the host starts
}

// A File is one that a launch needs.
type File struct {
	Path string
	Data []byte
}

// JSONFile names a file after its content, so that launches which run at the same
// time never overwrite each other's.
func (r Request) JSONFile(kind string, data []byte) File {
	sum := sha256.Sum256(data)
	return File{Path: filepath.Join(r.Dir, fmt.Sprintf("%s-%x.json", kind, sum[:8])), Data: data}
}

// Direct returns the variables that keep a client's requests to serverURL, with
// their prompts and token, away from the user's proxy.
func Direct(serverURL string, getenv func(string) string) map[string]string {
	list := cmp.Or(getenv("no_proxy"), getenv("NO_PROXY"))
	if u, err := url.Parse(serverURL); err == nil && list != "*" && !slices.Contains(strings.Split(list, ","), u.Hostname()) {
		list = strings.TrimPrefix(list+","+u.Hostname(), ",")
	}
	return map[string]string{"NO_PROXY": list, "no_proxy": list}
}
