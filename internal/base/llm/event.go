package llm

import "outrigger/internal/base/rawjson"

// Emit receives the events of a reply. An error ends the reply.
type Emit func(Event) error

// An EventKind says which fields of an [Event] are set.
type EventKind uint8

// The kinds of event. A reply is Start, then output, then Finish. Calls do not
// interleave: Arguments continue the latest Call.
const (
	Start     EventKind = iota // Name is the route that answers; Usage is an estimate of the input
	TextDelta                  // Text
	Reasoning                  // Text; empty when the model reasons out of sight
	Sealed                     // Seal closes the reasoning before it
	Call                       // ID, Name, Namespace, Style, Seal
	Arguments                  // Text is a fragment of the call's JSON arguments
	Opaque                     // Raw is a block or item that only the protocol of the request has
	Note                       // Extra or Raw adds to the output before it, in that protocol
	Pause                      // nothing more has arrived yet: a good time to flush
	Finish                     // Stop, Usage; Text is the stop sequence met, if known
)

// An Event is one step of a reply.
type Event struct {
	Kind      EventKind
	Style     ToolStyle
	Stop      Stop
	Index     int // which call, before the gateway has put calls in order; negative if unknown
	Text      Text
	ID        string
	Name      string
	Namespace string
	Seal      Seal
	Raw       rawjson.Value
	Usage     *Usage
	Extra     []rawjson.Field // unknown fields, when the route speaks the protocol of the request
}

// A Stop is the reason that a reply ended.
type Stop uint8

// The reasons.
const (
	StopEnd      Stop = iota // the model finished its turn
	StopTools                // it waits for tool results
	StopLength               // it met the output limit
	StopFiltered             // the provider withheld the rest
	StopPaused               // a hosted tool needs the turn to be sent again
)

// Usage counts the tokens of one call.
type Usage struct {
	Input      int // the whole prompt, including CacheRead and CacheWrite
	CacheRead  int
	CacheWrite int
	Output     int // including Reasoning
	Reasoning  int
	Cost       float64 // US dollars, when the provider reports it
	Estimated  bool    // the provider gave no count, so these are ours
}
