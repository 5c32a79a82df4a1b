// Package dialect names the ways in which model APIs differ: the three
// protocols, and the quirks of the servers that speak them. Settings and presets
// name these; only the codecs and the shaping of a request act on them.
package dialect

import (
	"fmt"
	"slices"
	"strings"
)

// A Protocol is one family of model API.
type Protocol string

// The protocols that Outrigger serves and speaks.
const (
	Chat      Protocol = "chat"      // OpenAI Chat Completions
	Responses Protocol = "responses" // OpenAI Responses
	Messages  Protocol = "messages"  // Anthropic Messages
)

// Protocols lists every protocol.
func Protocols() []Protocol { return []Protocol{Chat, Responses, Messages} }

// Path returns the protocol's endpoint, relative to a base URL.
func (p Protocol) Path() string {
	if p == Chat {
		return "/chat/completions"
	}
	return "/" + string(p)
}

// UnmarshalText accepts a protocol's name in any letter case.
func (p *Protocol) UnmarshalText(text []byte) error {
	name := Protocol(strings.ToLower(strings.TrimSpace(string(text))))
	if !slices.Contains(Protocols(), name) {
		return fmt.Errorf(`unknown protocol %q: use "chat", "responses" or "messages"`, text)
	}
	*p = name
	return nil
}

// A Quirk is one way in which a server departs from the plainest form of its
// protocol. Quirks combine with |, and the zero value is the plainest form.
type Quirk uint32

// The quirks. docs/protocols.md says what each one changes.
const (
	ShortCallIDs      Quirk = 1 << iota // call ids are exactly nine letters and digits
	PlainContent                        // content is never null, and a string unless it holds an image
	NoToolChoice                        // tool_choice is refused
	NoForcedTool                        // a forced tool_choice is refused while reasoning
	SingleToolCall                      // parallel calls are refused
	NoSampling                          // temperature and top_p are refused
	NoStreamOptions                     // stream_options is refused
	KnownFieldsOnly                     // any unknown field is refused
	CompletionTokens                    // the output limit is max_completion_tokens
	CacheMarks                          // cache_control is accepted on Chat parts
	CacheKey                            // prompt_cache_key is accepted
	ReasoningRequired                   // a tool-call turn must carry reasoning_content
	ReasoningField                      // history carries reasoning as "reasoning"
	NoReasoningReplay                   // history must carry no reasoning
	ThoughtSignatures                   // a tool-call turn must carry Gemini's signature
	EffortObject                        // effort is reasoning.effort
	EffortSwitch                        // effort is thinking.type, enabled or disabled
	EffortFlag                          // effort is enable_thinking
	NoEffort                            // there is no effort control
	AdaptiveThinking                    // Messages thinking takes an effort, not a budget
	SubsetSchemas                       // schemas are the OpenAPI subset, without references
	BranchSchemas                       // a schema's type goes inside its anyOf branches
	JSONObjectOnly                      // structured output is json_object, with no schema
	ThinkTags                           // reasoning arrives as <think> in the answer
	ToolMarkup                          // tool calls may arrive as markup in the answer
	SystemInPlace                       // system messages may stand mid-conversation
	BudgetThinking                      // Messages thinking takes a budget, not an effort
	PlainTools                          // only plain function tools are accepted
	TextOnly                            // images and files are refused
	NoParallelField                     // parallel_tool_calls is refused
	endOfQuirks
)

func quirkNames() []string {
	return []string{
		"short-call-ids", "plain-content", "no-tool-choice", "no-forced-tool", "single-tool-call",
		"no-sampling", "no-stream-options", "known-fields-only", "completion-tokens", "cache-marks",
		"cache-key", "reasoning-required", "reasoning-field", "no-reasoning-replay", "thought-signatures",
		"effort-object", "effort-switch", "effort-flag", "no-effort", "adaptive-thinking",
		"subset-schemas", "branch-schemas", "json-object-only", "think-tags", "tool-markup",
		"system-in-place", "budget-thinking", "plain-tools", "text-only", "no-parallel-field",
	}
}

// Join combines a list of quirks, as settings and presets hold them.
func Join(list []Quirk) (all Quirk) {
	for _, q := range list {
		all |= q
	}
	return all
}

// Has reports whether q includes any of other.
func (q Quirk) Has(other Quirk) bool { return q&other != 0 }

// String names the quirks in q, separated by commas.
func (q Quirk) String() string {
	var names []string
	for i, name := range quirkNames() {
		if q.Has(1 << i) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

// MarshalText implements [encoding.TextMarshaler].
func (q Quirk) MarshalText() ([]byte, error) { return []byte(q.String()), nil }

// UnmarshalText accepts one quirk's name in any letter case.
func (q *Quirk) UnmarshalText(text []byte) error {
	i := slices.Index(quirkNames(), strings.ToLower(strings.TrimSpace(string(text))))
	if i < 0 {
		return fmt.Errorf("unknown quirk %q: use one of %s", text, endOfQuirks-1)
	}
	*q = 1 << i
	return nil
}
