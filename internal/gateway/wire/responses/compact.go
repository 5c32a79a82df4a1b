package responses

import (
	"strings"

	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/gateway/wire"
)

// A client may ask the server to compact, and then wants exactly one opaque item
// back. Ours holds a summary in plain text, so that it can follow the
// conversation to any route.

const (
	summaryPrefix = "otr1.summary."
	summaryPrompt = "This conversation is about to be replaced by your summary of it. Call no tool. Write what " +
		"is needed to carry on: the user's goals and constraints, what has been done and decided, the files " +
		"and commands that matter, errors still open, and the next steps."
)

func askForSummary(req *llm.Request) {
	req.Messages = append(req.Messages, llm.Message{Parts: []llm.Part{{Text: summaryPrompt}}})
	req.Choice, req.Format = llm.Choice{Mode: llm.ChooseNone}, llm.Format{}
}

func readCompaction(n rawjson.Node) llm.Part {
	if summary, ok := strings.CutPrefix(string(n.Get("encrypted_content").Text()), summaryPrefix); ok {
		return llm.Part{Text: `A summary of the conversation so far:\n\n` + llm.Text(summary)}
	}
	const lost = "[The earlier conversation was compacted by another provider, and this model cannot read it.]"
	return llm.Part{Kind: llm.OpaquePart, Raw: n.Value(), Name: wholeItem, Text: lost}
}

// compaction returns r with one compaction item for its output. Without a whole
// summary there is no item and the reply is incomplete, so no history is lost.
func compaction(r *llm.Reply) *llm.Reply {
	summary := llm.Texts(r.Parts, llm.TextPart)
	if r.Stop != llm.StopEnd || len(summary) == 0 {
		return &llm.Reply{Route: r.Route, Usage: r.Usage, Stop: llm.StopLength}
	}
	item := new(rawjson.Writer).Object("").Text("id", wire.NewID("cmp_")).Text("type", "compaction").
		Text("encrypted_content", append([]llm.Text{summaryPrefix}, summary...)...).End()
	return &llm.Reply{Route: r.Route, Usage: r.Usage, Parts: []llm.Part{{Kind: llm.OpaquePart, Raw: rawjson.Value(item.Bytes)}}}
}

// Compacting reports whether the client asked for a compaction.
func (r *Responder) Compacting() bool { return r.compact }

// AskToCompact ends a stream that has had no output. Codex fails its turn on an
// overflow error, but compacts and carries on after an unfinished turn that
// used more tokens than its window holds.
func (r *Responder) AskToCompact(w *rawjson.Writer) {
	const pastAnyWindow = 2 << 20
	r.create(w)
	r.reply.Usage = llm.Usage{Input: pastAnyWindow}
	mark := r.begin(w, "response.completed")
	r.writeResponse(w.Object("response").Bool("end_turn", false), &r.reply)
	wire.EndEvent(w.End(), mark)
}
