package cli

import (
	"strings"
	"testing"

	"outrigger/internal/agent/engine"
	"outrigger/internal/agent/run"
)

func TestTheReplyToSteeringBeginsItsOwnLine(t *testing.T) {
	var shown strings.Builder
	screen := &turnScreen{program: &program{stdout: &shown}, live: true}
	screen.show(t.Context(), run.Update{Entries: []run.Entry{
		{Event: engine.Event{Kind: engine.Text, Text: "First"}},
		{Event: engine.Event{Kind: run.Prompt, Text: "Go left"}},
		{Event: engine.Event{Kind: engine.Text, Text: " reply."}},
		{Event: engine.Event{Kind: engine.Usage}},
		{Event: engine.Event{Kind: engine.Text, Text: "Second."}},
	}})
	if shown.String() != "First reply.\nSecond." {
		t.Errorf("got %q", shown.String())
	}
}
