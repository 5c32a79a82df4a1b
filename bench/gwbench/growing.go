package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"sync"
)

// tag is replaced by a number of each conversation's own, so that no two share a text.
const tag = "@@conversation"

// asAgent makes a conversation one that a gateway may shorten: it offers a way to recall,
// and reads files, reads one again, and runs tests. The marks move to the model's own
// words, which must still arrive.
func (c *conversation) asAgent(g generator) {
	c.task += tag
	c.tools[1].name, c.tools[2].name, c.tools[3].name = "outrigger_recall", "read", "bash"
	for i := range c.turns {
		t := &c.turns[i]
		t.text, t.tool, t.result = mark+t.text, "read", tag+t.result[len(mark):]
		switch i % 4 {
		case 1:
			t.tool, t.arguments, t.result = "bash", fmt.Sprintf(`{"command":"go test -v ./p%d"}`, i), tag+"\n"+g.testLog(len(t.result))
		case 3:
			t.arguments, t.result = c.turns[i-3].arguments, c.turns[i-3].result+"\n"+g.source(400)
		}
	}
}

func (g generator) testLog(size int) (log string) {
	for len(log) < size {
		log += fmt.Sprintf("=== RUN   Test_%[1]s_%[2]s\n--- PASS: Test_%[1]s_%[2]s (0.0%[3]ds)\n", g.word(), g.word(), g.IntN(10))
	}
	return log + "--- FAIL: TestLast\n" + g.prose(300) + "\nExit code 1"
}

// A nursery holds conversations that grow by one turn a request. There are as many as
// requests in flight, and a finished one makes way for another.
type nursery struct {
	stages []template // by the number of turns

	mu   sync.Mutex
	idle []talk
}

type talk struct {
	id    uint64
	turns int
}

func newNursery(c conversation, encode func(conversation) object) *nursery {
	n, all := new(nursery), c.turns
	for turns := range len(all) + 1 {
		c.turns = all[:turns]
		n.stages = append(n.stages, newTemplate(encode(c)))
	}
	return n
}

// take returns the conversation to go on with, which put gives back.
func (n *nursery) take() talk {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.idle) == 0 {
		return talk{id: rand.Uint64()}
	}
	t := n.idle[0]
	n.idle = n.idle[1:]
	return t
}

func (n *nursery) put(t talk) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if t.turns++; t.turns < len(n.stages) {
		n.idle = append(n.idle, t)
	}
}

func (n *nursery) render(t talk, d directive) []byte {
	return bytes.ReplaceAll(n.stages[t.turns].render(d), []byte(tag), fmt.Appendf(nil, "%d", t.id))
}
