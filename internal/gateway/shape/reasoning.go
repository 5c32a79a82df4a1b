package shape

import (
	"slices"
	"strings"

	"outrigger/internal/base/dialect"
	"outrigger/internal/base/llm"
)

// A turn is what a provider wants back with a call, and a client may not return.
type turn struct {
	reasoning []llm.Part // kept with the first call of a reply
	seal      llm.Seal
}

const (
	// unsignedCall is the signature that Google documents for a call it did not make.
	unsignedCall = "skip_thought_signature_validator"
	// nobody is the issuer of a seal that has been refused.
	nobody = "-"
)

// reasoning returns an assistant's parts with the reasoning that the route wants,
// and with no seal that it would refuse.
func (j *job) reasoning(parts []llm.Part) []llm.Part {
	parts = j.recall(parts)
	calls := llm.Contains(parts, llm.CallPart)
	kept, signed := parts[:0], false
	var thought llm.Seal // belongs to the next call
	for _, p := range parts {
		switch p.Kind {
		case llm.ReasoningPart:
			if p.Seal = j.ownSeal(p.Seal); p.Seal.Kind == llm.Thought {
				thought, p.Seal = p.Seal, llm.Seal{}
			}
			if !j.replays(&p, calls) {
				continue
			}
			if p.Seal.Issuer != j.issuer { // a route's own signed text holds nothing new to it
				p.Text, p.Seal.Data = j.mask(p.Text, inString), j.mask(p.Seal.Data, inArguments)
			}
		case llm.CallPart:
			if p.Seal = j.ownSeal(p.Seal); p.Seal.Kind == 0 {
				p.Seal = thought
			}
			if thought = (llm.Seal{}); p.Seal.Kind == 0 && !signed && j.has(dialect.ThoughtSignatures) {
				p.Seal = llm.Seal{Kind: llm.Thought, Data: unsignedCall}
			}
		default:
		}
		signed = signed || p.Seal.Kind != 0
		kept = append(kept, p)
	}
	return kept
}

func (j *job) replays(p *llm.Part, calls bool) bool {
	switch {
	case j.has(dialect.NoReasoningReplay):
		return false
	case p.Seal.Kind != 0:
		return true
	case p.Text == "":
		return false
	default:
		return j.has(dialect.ReasoningRequired) || j.Protocol == dialect.Chat && (calls || j.native)
	}
}

// ownSeal returns seal if this route may have issued it, and otherwise none.
func (j *job) ownSeal(seal llm.Seal) llm.Seal {
	var protocol dialect.Protocol
	switch seal.Kind {
	case llm.Signature, llm.Redacted:
		protocol = dialect.Messages
	case llm.Encrypted:
		protocol = dialect.Responses
	case llm.Details, llm.Thought:
		protocol = dialect.Chat
	}
	if protocol != j.Protocol {
		return llm.Seal{}
	}
	key := hash(string(seal.Data))
	if issuer, known := j.shaper.issuers.Get(key); known {
		seal.Issuer = issuer
	}
	switch {
	case seal.Issuer != "" && seal.Issuer != j.issuer:
		return llm.Seal{}
	case j.Unsealed:
		j.shaper.issuers.Put(key, nobody, share(0)) // or every later turn would be refused first
		return llm.Seal{}
	}
	return seal
}

// recall puts back what the client did not return of a reply that made calls.
func (j *job) recall(parts []llm.Part) []llm.Part {
	var remembered []llm.Part
	for i := range parts {
		if call := &parts[i]; call.Kind == llm.CallPart {
			if t, ok := j.shaper.turns.Get(hash(j.in.Conversation, call.ID)); ok {
				remembered = append(remembered, t.reasoning...)
				if t.seal.Kind != 0 {
					call.Seal = t.seal
				}
			}
		}
	}
	if len(remembered) == 0 || j.native && j.Protocol != dialect.Chat && seals(parts) >= max(seals(remembered), 1) {
		return parts
	}
	return append(remembered, slices.DeleteFunc(parts, func(p llm.Part) bool { return p.Kind == llm.ReasoningPart })...)
}

func seals(parts []llm.Part) (count int) {
	for i := range parts {
		if parts[i].Kind == llm.ReasoningPart && parts[i].Seal.Kind != 0 {
			count++
		}
	}
	return count
}

// issue records that this route made seal, and returns a copy that says so.
func (r *Repair) issue(seal llm.Seal) llm.Seal {
	if seal.Kind == 0 {
		return seal
	}
	r.shaper.issuers.Put(hash(string(seal.Data)), r.issuer, share(0))
	return llm.Seal{Kind: seal.Kind, Issuer: r.issuer, Data: llm.Text(strings.Clone(string(seal.Data)))}
}

// remember keeps a reply's reasoning under the ids of its calls.
func (r *Repair) remember() {
	reasoning := r.thoughts.Parts
	for _, c := range r.sent {
		if len(reasoning) > 0 || c.Seal.Kind != 0 {
			bytes := len(c.Seal.Data)
			for _, p := range reasoning {
				bytes += len(p.Text) + len(p.Seal.Data)
			}
			r.shaper.turns.Put(hash(r.conversation, c.ID), turn{reasoning, c.Seal}, share(bytes))
		}
		reasoning = nil
	}
}
