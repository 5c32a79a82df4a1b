package trim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"outrigger/internal/base/llm"
	"outrigger/internal/base/pattern"
)

func (c *conversation) budget() string {
	last, source := c.last, "as the provider counted them"
	if last.counted == 0 {
		source = "by estimate"
	}
	tokens := cmp.Or(last.counted, last.tokens)
	text := fmt.Sprintf("The last prompt to %s held %d tokens, %s. ", last.Name, tokens, source)
	if last.Window == 0 {
		text += "Its window is unknown."
	} else {
		text += fmt.Sprintf("That is %d%% of its window of %d.", 100*tokens/last.Window, last.Window)
	}
	return text + fmt.Sprintf(" About %d more are hidden behind markers.\n", llm.Tokens(max(c.thread.originalBytes()-c.thread.bytes(), 0)))
}

// A branch is one part of a prompt, with its parts in turn.
type branch struct {
	bytes int
	parts map[string]*branch
}

func (b *branch) add(bytes int, path ...string) {
	if b.bytes += bytes; len(path) == 0 {
		return
	}
	if b.parts == nil {
		b.parts = map[string]*branch{}
	}
	if b.parts[path[0]] == nil {
		b.parts[path[0]] = new(branch)
	}
	b.parts[path[0]].add(bytes, path[1:]...)
}

func (b *branch) write(w *strings.Builder, indent string) {
	const most = 6
	names := slices.SortedFunc(maps.Keys(b.parts), func(x, y string) int { return cmp.Or(b.parts[y].bytes-b.parts[x].bytes, cmp.Compare(x, y)) })
	for _, name := range names[:min(len(names), most)] {
		fmt.Fprintf(w, "%s%.80s: %d\n", indent, name, llm.Tokens(b.parts[name].bytes))
		b.parts[name].write(w, indent+"  ")
	}
	if len(names) > most {
		fmt.Fprintf(w, "%s(and %d smaller)\n", indent, len(names)-most)
	}
}

// composition says what the last prompt was made of, the largest parts first.
func (c *conversation) composition() string {
	var prompt branch
	for _, t := range c.last.tools {
		prompt.add(len(t.Name)+len(t.Description)+len(t.Schema), "tool definitions", t.Name)
	}
	th := c.thread
	for i := range th.items {
		it := &th.items[i]
		path := []string{"conversation", "your messages"}
		switch text := string(th.part(it).Text); {
		case it.said && strings.Contains(text, "<outrigger-context"):
			path = []string{"standing guidance"}
		case th.messages[it.message].Role == llm.System:
			path = []string{"system text"}
		case it.said && strings.HasPrefix(text, reminder):
			path = []string{"injected by the host"}
		case it.said:
			path[1] = "the user's messages"
		case it.kind == llm.ReasoningPart:
			path[1] = "your reasoning"
		case it.call != nil && pattern.Mentions(strings.ToLower(it.call.name), "skill"):
			path = []string{"skills"}
		case it.call != nil:
			path = []string{"conversation", "calls and results", strings.Join(append([]string{fmt.Sprint("turn ", it.turn), it.call.name}, it.files()...), " ")}
		}
		prompt.add(it.shownSize(), path...)
	}
	var w strings.Builder
	fmt.Fprintf(&w, "Estimated tokens, over %d turns:\n", th.turns())
	prompt.write(&w, "")
	return w.String()
}
