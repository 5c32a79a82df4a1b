// Package llm is the vocabulary of a model call: a request, a stream of events,
// and an error. Every protocol is translated to it once, at the edge.
//
// Large strings stay JSON-escaped ([Text]) and share the memory of the request
// that they came in. Plain strings, such as ids and names, never do.
package llm

import (
	"context"

	"outrigger/internal/base/dialect"
	"outrigger/internal/base/rawjson"
)

// A Func answers a request by calling emit, on the caller's goroutine, for each
// event. It returns nil only after a [Finish] event, and leaves req unchanged.
type Func func(ctx context.Context, req *Request, emit Emit) error

// Text is JSON-escaped text.
type Text = rawjson.Text

// A Request asks a model for the next assistant message.
type Request struct {
	Model    string
	Stream   bool
	Messages []Message // system messages included, where they stood
	Tools    []Tool
	Choice   Choice
	Parallel rawjson.Value // true, false or absent: may the model make several calls at once

	MaxOutput   int // tokens; zero leaves it to the route
	Temperature rawjson.Value
	TopP        rawjson.Value
	Stop        []Text
	Reason      bool // the client asked the model to reason
	Effort      Effort
	Budget      int // tokens of reasoning, when the client gave a number
	Format      Format
	CacheKey    string

	Conversation string // empty means that the opening messages identify it
	Unattended   bool   // an agent's task, which would rather wait than fail
	Recall       Recall
	// Person is who asks, on a shared gateway. Their own Outrigger has shaped the context, so we do not.
	Person string

	// Origin is the protocol that the request came in. The Extra and Raw fields,
	// here and below, are in that protocol and go only to a route that speaks it.
	Origin    dialect.Protocol
	Extra     []rawjson.Field
	RawTools  rawjson.Value // Tools as the client declared them; whoever changes Tools clears it
	RichTools bool          // the tools use more of the protocol than a list of functions
	Betas     string        // the protocol's optional features that the client asked for
}

// A Recall is what a client declares of our tool for recalling hidden text, in a
// request that does not offer it. The zero value declares nothing.
type Recall string

// The declarations.
const (
	RecallAlways Recall = "always" // the model can reach it some other way
	RecallLater  Recall = "later"  // a request without tools is a summary, for a conversation that has it
)

// A Role says who speaks in a message. Tool results are parts of a User message.
type Role uint8

// The roles.
const (
	User Role = iota
	Assistant
	System
)

// A Message is one turn of a conversation.
type Message struct {
	Role  Role
	Parts []Part
	Extra []rawjson.Field
}

// A PartKind says which fields of a [Part] are set.
type PartKind uint8

// The kinds of part.
const (
	TextPart      PartKind = iota // Text
	ImagePart                     // Text is base64 data if Media is set, else a URL
	FilePart                      // as an image, with a Name
	ReasoningPart                 // Text, Seal
	CallPart                      // ID, Name, Namespace, Seal; Text is the arguments, a JSON object
	ResultPart                    // ID, Parts, Failed; Raw is the tools that a Search found
	OpaquePart                    // Raw; Text says in words what it was, if that matters to a model
)

// A Part is one piece of a message.
type Part struct {
	Kind      PartKind
	Style     ToolStyle // how the client spelled a call or result
	Failed    bool
	Text      Text
	ID        string
	Name      string
	Namespace string
	Media     string // a media type
	Parts     []Part
	Seal      Seal
	Cache     rawjson.Value // a cache_control object: the prefix up to here is worth caching
	Raw       rawjson.Value
	Extra     []rawjson.Field
}

// A ToolStyle is the form in which a client declares a tool and expects its calls.
type ToolStyle uint8

// The styles of tool. Inside a [Request] all but Hosted take JSON arguments.
const (
	Function ToolStyle = iota
	Freeform           // takes one string, which is its argument "input"
	Search             // finds more tools; the client runs it
	Hosted             // the provider runs it; only RawTools describes it
)

// A Tool is something the model may call.
type Tool struct {
	Style       ToolStyle
	Name        string
	Namespace   string
	Description Text
	Schema      rawjson.Value
	Strict      rawjson.Value // true, false or absent
	Cache       rawjson.Value
}

// A ChoiceMode says whether the model must call a tool.
type ChoiceMode string

// The modes. The zero value leaves it to the provider, which means auto.
const (
	ChooseAuto  ChoiceMode = "auto"
	ChooseNone  ChoiceMode = "none"
	ChooseAny   ChoiceMode = "required"
	ChooseNamed ChoiceMode = "named"
)

// A Choice constrains which tool the model calls.
type Choice struct {
	Mode      ChoiceMode
	Name      string
	Namespace string
}

// An Effort is a level of reasoning: "none", "minimal", "low", "medium", "high",
// "xhigh" or "max". The zero value leaves it to the model.
type Effort string

// NoEffort switches reasoning off.
const NoEffort Effort = "none"

// A Format asks for structured output. The zero value asks for text.
type Format struct {
	JSON   bool
	Name   string
	Schema rawjson.Value // absent means any JSON object
	Strict rawjson.Value
}

// Holds reports whether m, or a tool result in it, has a part of the given kind.
func (m *Message) Holds(kind PartKind) bool {
	for i := range m.Parts {
		if m.Parts[i].Kind == kind || Contains(m.Parts[i].Parts, kind) {
			return true
		}
	}
	return false
}
