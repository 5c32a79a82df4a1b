package trim

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"outrigger/internal/base/llm"
)

const (
	longestCycle = 3 // turns
	warnAt       = 3 // rounds
	stopAt       = 8
)

// LoopGuidance is what a model that goes round in circles is told.
const LoopGuidance = "[Outrigger: you have now made the same calls several times, with the same results. " +
	"Do something else, or tell the user what is in the way. If you are waiting for something, sleep between looks.]"

// rounds returns how often the latest turns have repeated their calls and results
// exactly, since the user last spoke. Waiting for something is not repeating.
func (th *thread) rounds() (most int) {
	var turns []uint64 // the latest first
	for i := len(th.items) - 1; i >= 0; i-- {
		it := &th.items[i]
		if it.said && th.messages[it.message].Role == llm.User && !strings.HasPrefix(string(th.part(it).Text), "<") { // a tag is the host's
			turns = turns[:min(len(turns), th.turns()-it.turn)]
			break
		}
		back := th.turns() - it.turn
		if back >= longestCycle*stopAt || it.call != nil && it.call.waits {
			break
		}
		for len(turns) <= back {
			turns = append(turns, 0)
		}
		if it.call != nil {
			turns[back] = turns[back]*31 + xxhash.Sum64String(string(th.part(it).Text)) + xxhash.Sum64String(it.call.name)
		}
	}
	for cycle := 1; cycle <= longestCycle && cycle <= len(turns) && turns[cycle-1] != 0; cycle++ {
		n := 1
		for (n+1)*cycle <= len(turns) && slices.Equal(turns[:cycle], turns[n*cycle:(n+1)*cycle]) {
			n++
		}
		most = max(most, n)
	}
	return most
}

// stuck returns the refusal of a conversation that has gone on repeating itself though warned.
func (th *thread) stuck() *llm.Error {
	if th.rounds() < stopAt {
		return nil
	}
	return &llm.Error{Kind: llm.Invalid, Message: fmt.Sprintf(
		"Outrigger stopped this turn: the model has made the same calls %d times, with the same results. Tell it what to do next, or choose another model.", stopAt)}
}
