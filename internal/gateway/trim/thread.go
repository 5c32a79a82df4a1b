package trim

import (
	"slices"

	"github.com/cespare/xxhash/v2"

	"outrigger/internal/base/llm"
	"outrigger/internal/gateway/condense"
)

// A level is how much of an item is shown. It only ever rises.
type level uint8

const (
	fresh    level = iota // shortened by its shape, and by what was shown before it
	limited               // a result is cut to fit, and an edit loses the text that it replaced
	outlined              // the skeleton of code; anything else is cleared
	cleared
)

// smallest is the size of a text below which no marker would pay.
const smallest = 200

// An item is one part of a message, as the model is shown it.
type item struct {
	key           uint64 // of its place and content
	message, part int
	inner         int // which part of a result; otherwise -1
	kind          llm.PartKind
	said          bool // by the user or the system, so it is never changed
	sealed        bool // a signature covers it, so it is never changed either
	turn          int  // how many assistant messages there have been, with its own
	call          *call

	level    level
	size     int      // of the original
	view     llm.Text // empty if it is the original
	mentions []string // files that its prose names
}

// files returns those that the item shows or changes.
func (it *item) files() []string {
	if it.call == nil {
		return nil
	}
	return it.call.files
}

func (it *item) shownSize() int {
	if it.view != "" {
		return len(it.view)
	}
	return it.size
}

// A thread is a history, rendered under some decisions. Rendering is a pure function
// of the two, so a thread is only a cache. It grows with its conversation, and is
// made again when a decision or an earlier message changes.
type thread struct {
	decisions
	messages  []llm.Message // which it last followed
	style     style
	items     []item
	shown     condense.Shown
	calls     map[string][]*call // by id, of the last turn that used it
	originals map[string]string  // behind markers, and not stored yet
	name      func(original string) string
}

// A style is the settings that bear on rendering.
type style struct{ skeletons bool }

// under returns an empty thread, in the same style.
func (th *thread) under(d decisions) *thread {
	return &thread{decisions: d, style: th.style, name: th.name, calls: map[string][]*call{}, originals: map[string]string{}}
}

// itemize lists the parts of a history. Reasoning and attachments are there only for their size.
func itemize(messages []llm.Message) (items []item) {
	turn, repeats := 0, map[uint64]uint64{}
	for m := range messages {
		role := messages[m].Role
		if role == llm.Assistant && (m == 0 || messages[m-1].Role != llm.Assistant) {
			turn++
		}
		thought := false // most clients carry a call's signature on the reasoning before it
		add := func(p, inner int, part *llm.Part, id string) {
			it := item{message: m, part: p, inner: inner, kind: part.Kind, turn: turn, size: llm.Weight(part), said: role != llm.Assistant && inner < 0, sealed: part.Seal.Kind != 0}
			if part.Kind == llm.CallPart {
				it.sealed, thought = it.sealed || thought, false
			} else if part.Seal.Kind == llm.Thought {
				thought = true
			}
			it.key = xxhash.Sum64String(string(part.Text)) ^ xxhash.Sum64String(id)*3
			if it.said { // it must not take the place, and the view, of the same words from the model
				it.key = ^it.key
			}
			repeats[it.key]++ // some providers give every call the same id
			it.key += repeats[it.key]
			items = append(items, it)
		}
		for p := range messages[m].Parts {
			part := &messages[m].Parts[p]
			if part.Kind != llm.ResultPart {
				add(p, -1, part, part.ID)
			}
			for inner := range part.Parts {
				add(p, inner, &part.Parts[inner], part.ID+" result")
			}
		}
	}
	return items
}

// follow returns a thread of these messages: th itself, if they only add to it.
func (th *thread) follow(messages []llm.Message) *thread {
	// What the user and the system say is not rendered, so it may change or move.
	rendered := func(it item) bool { return !it.said }
	items, known := itemize(messages), 0
	for i := range items {
		for rendered(items[i]) && known < len(th.items) && !rendered(th.items[known]) {
			known++
		}
		switch it := &items[i]; {
		case known < len(th.items) && th.items[known].key == it.key:
			old := &th.items[known]
			it.call, it.level, it.view, it.mentions = old.call, old.level, old.view, old.mentions
			known++
		case known < len(th.items) && rendered(*it):
			return th.under(th.decisions).follow(messages)
		default:
			th.render(it, &messages[it.message].Parts[it.part])
		}
	}
	if slices.ContainsFunc(th.items[known:], rendered) { // the history has been wound back
		return th.under(th.decisions).follow(messages)
	}
	th.items, th.messages = items, messages
	return th
}

// apply returns the messages as the model is to see them, and the texts that it replaced.
func (th *thread) apply() (out []llm.Message, hidden []llm.Text) {
	out, copied := slices.Clone(th.messages), -1
	for i := range th.items {
		it := &th.items[i]
		if it.view == "" {
			continue
		}
		if copied != it.message {
			out[it.message].Parts, copied = slices.Clone(out[it.message].Parts), it.message
		}
		p := &out[it.message].Parts[it.part]
		if it.inner >= 0 {
			p.Parts = slices.Clone(p.Parts)
			p = &p.Parts[it.inner]
		}
		p.Text, hidden = it.view, append(hidden, p.Text)
	}
	return out, hidden
}

func (th *thread) bytes() (n int) {
	for i := range th.items {
		n += th.items[i].shownSize()
	}
	return n
}

func (th *thread) originalBytes() (n int) {
	for i := range th.items {
		n += th.items[i].size
	}
	return n
}

// memory returns about how many bytes the thread keeps alive.
func (th *thread) memory() int {
	const overhead = 64 << 10 // of the tools' definitions, and the like
	return th.originalBytes() + th.bytes()/2 + th.shown.Bytes() + 256*len(th.items) + overhead
}

// part returns an item's original.
func (th *thread) part(it *item) *llm.Part {
	p := &th.messages[it.message].Parts[it.part]
	if it.inner >= 0 {
		return &p.Parts[it.inner]
	}
	return p
}

func (th *thread) turns() int {
	if len(th.items) == 0 {
		return 0
	}
	return th.items[len(th.items)-1].turn
}
