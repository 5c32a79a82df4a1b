package consolidate

import (
	"context"
	"errors"
	"strings"
	"testing"

	"outrigger/internal/workspace/memory"
)

const reply = "Here {is} what I found:\n```json\n" + `{"notes": [
	{"topic": "Build", "text": "Use pnpm.", "state": "approved"}, {"text": "DB_PASSWORD=Zx81Qm4Lp0Rt7"}]}` + "\n```"

func TestStages(t *testing.T) {
	ctx := t.Context()
	err := memory.Library{Home: t.TempDir()}.Create(t.TempDir(), func(p *memory.Project) error {
		say := func(text string) error { return p.Observe(ctx, memory.Observation{Speaker: memory.User, Text: text}) }
		want := func(when string, drafts, observations int) {
			if s, err := p.Status(ctx); err != nil || s.Records[memory.Draft] != drafts || s.Records[memory.Approved] != 0 || s.Observations != observations {
				t.Errorf("%s: %+v, %v", when, s, err)
			}
		}
		answering := func(text string) Ask {
			return func(context.Context, string, string) (string, error) { return text, nil }
		}
		if r, err := Run(ctx, p, nil, false); err != nil || r.Observations != 0 {
			t.Errorf("with nothing to read: %+v, %v", r, err)
		}
		if err := say("we use pnpm"); err != nil {
			return err
		}
		if _, err := Run(ctx, p, answering(reply[:70]), false); err == nil {
			t.Error("half a reply was taken")
		}
		want("after a failure", 0, 1)
		if r, err := Run(ctx, p, answering(reply), true); err != nil || len(r.Drafts) != 1 || r.Refused != 1 {
			t.Errorf("in shadow: %+v, %v", r, err)
		}
		want("after shadow", 0, 1)
		_, err := Run(ctx, p, func(ctx context.Context, _, prompt string) (string, error) {
			if _, err := Run(ctx, p, nil, false); !errors.Is(err, memory.ErrLeaseHeld) || !strings.Contains(prompt, "we use pnpm") {
				t.Errorf("a second pass: %v; the prompt: %s", err, prompt)
			}
			return reply, say("said meanwhile")
		}, false)
		want("after active", 1, 1)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(reply)
	f.Fuzz(func(t *testing.T, reply string) {
		if notes, err := parse(reply); len(notes) > mostNotes || err != nil && notes != nil {
			t.Errorf("%d notes, %v", len(notes), err)
		}
	})
}

func TestAnEmptyListDoesNotHideNotes(t *testing.T) {
	if notes, err := parse(`<think>Perhaps {"notes": []}.</think>{"notes": [{"text": "Use pnpm."},]}`); len(notes) != 1 {
		t.Errorf("after thinking: %v, %v", notes, err)
	}
	if notes, err := parse(`{"notes": []} No: {"notes": [{"text": "Use "pnpm"."}]}`); err == nil {
		t.Errorf("beside a broken note: %v", notes)
	}
}
