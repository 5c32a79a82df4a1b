package llm

import (
	"strings"

	"outrigger/internal/base/rawjson"
)

// A Reply is a whole answer, gathered from its events by [Reply.Add]. It is
// complete once the Finish event has been added.
type Reply struct {
	Route        string
	Parts        []Part
	Stop         Stop
	StopSequence Text
	Usage        Usage
	Extra        []rawjson.Field

	text strings.Builder // of the last part
}

// AboutPart is the Name of a Note that describes the last part, not the reply.
const AboutPart = "part"

// Add takes in one event. It is an [Emit].
func (r *Reply) Add(e Event) error {
	switch e.Kind {
	case Start:
		r.Route = e.Name
	case TextDelta:
		r.extend(TextPart, &e)
	case Reasoning:
		r.extend(ReasoningPart, &e)
	case Sealed:
		r.extend(ReasoningPart, &e).Seal = e.Seal
	case Call:
		r.open(Part{Kind: CallPart, Style: e.Style, ID: e.ID, Name: e.Name, Namespace: e.Namespace, Seal: e.Seal, Extra: e.Extra})
	case Arguments:
		r.extend(CallPart, &e)
	case Opaque:
		r.open(Part{Kind: OpaquePart, Raw: e.Raw})
	case Note:
		if last := len(r.Parts) - 1; last >= 0 && e.Name == AboutPart {
			r.Parts[last].Extra = append(r.Parts[last].Extra, e.Extra...)
		} else {
			r.Extra = append(r.Extra, e.Extra...)
		}
	case Finish:
		r.Stop, r.StopSequence, r.Usage, r.Extra = e.Stop, e.Text, *e.Usage, append(r.Extra, e.Extra...)
	case Pause:
	}
	return nil
}

// Continues reports whether e adds to the last part, and does not open another.
// Unknown fields describe a part of their own.
func (r *Reply) Continues(e *Event) bool {
	if len(r.Parts) == 0 {
		return false
	}
	switch last := &r.Parts[len(r.Parts)-1]; e.Kind {
	case TextDelta:
		return last.Kind == TextPart && e.Extra == nil
	case Reasoning:
		return last.Kind == ReasoningPart && last.Seal.Kind == 0
	case Sealed:
		return last.Kind == ReasoningPart && last.Seal.Kind == 0 && e.Seal.Kind != Redacted
	case Arguments:
		return last.Kind == CallPart
	default:
		return false
	}
}

func (r *Reply) open(p Part) {
	r.Parts = append(r.Parts, p)
	r.text = strings.Builder{}
}

func (r *Reply) extend(kind PartKind, e *Event) *Part {
	if !r.Continues(e) {
		r.open(Part{Kind: kind, Extra: e.Extra})
	}
	last := &r.Parts[len(r.Parts)-1]
	r.text.WriteString(string(e.Text))
	last.Text = Text(r.text.String())
	return last
}

// Texts returns the text of each part of one kind.
func Texts(parts []Part, kind PartKind) []Text {
	var texts []Text
	for i := range parts {
		if parts[i].Kind == kind && parts[i].Text != "" {
			texts = append(texts, parts[i].Text)
		}
	}
	return texts
}

// Contains reports whether any of parts is of the given kind.
func Contains(parts []Part, kind PartKind) bool {
	for i := range parts {
		if parts[i].Kind == kind {
			return true
		}
	}
	return false
}
