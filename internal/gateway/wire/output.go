package wire

import (
	"slices"

	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
)

// Refused returns the failure that a provider reported inside a reply.
func Refused(holder rawjson.Node) error { return &Refusal{Body: string(holder.Value())} }

// An Output is what every decoder has: it passes events on, keeps the first
// error, and gathers the ending.
type Output struct {
	Emit   llm.Emit
	Native bool // the client speaks the provider's protocol
	Err    error

	Finish   llm.Event
	Usage    llm.Usage
	Complete bool // the provider has said so
}

// Ending implements part of [Decoder].
func (o *Output) Ending() (llm.Event, bool) {
	o.Finish.Kind, o.Finish.Usage = llm.Finish, &o.Usage
	return o.Finish, o.Complete
}

// Send emits e, unless an earlier event failed.
func (o *Output) Send(e llm.Event) {
	if o.Err == nil {
		o.Err = o.Emit(e)
	}
}

// SendText emits a fragment of text, reasoning or arguments, unless it is empty.
func (o *Output) SendText(kind llm.EventKind, index int, text llm.Text) {
	if text != "" {
		o.Send(llm.Event{Kind: kind, Index: index, Text: text})
	}
}

// Unknown appends the fields of n that were not read, if the client can use them.
func (o *Output) Unknown(fields []rawjson.Field, n rawjson.Node, in string) []rawjson.Field {
	if !o.Native {
		return fields
	}
	return n.Rest(fields, in)
}

// Boundary returns the Extra of a TextDelta that opens the block n. It is not
// nil if the client should see the provider's own blocks.
func (o *Output) Boundary(n rawjson.Node) []rawjson.Field {
	if !o.Native {
		return nil
	}
	return n.Rest([]rawjson.Field{}, "")
}

// Latest adds fields to kept, replacing those of the same name.
func Latest(kept, fields []rawjson.Field) []rawjson.Field {
	const most = 64 // bounds the search below
	for _, f := range fields {
		if i := slices.IndexFunc(kept, func(k rawjson.Field) bool { return k.In == f.In && k.Name == f.Name }); i >= 0 {
			kept[i] = f
		} else if len(kept) < most {
			kept = append(kept, f)
		}
	}
	return kept
}
