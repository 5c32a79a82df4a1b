//go:build unix

package chain_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"outrigger/internal/agent/chain"
	"outrigger/internal/base/config"
	"outrigger/internal/base/hook"
)

type rig struct {
	chain.Runner
	t      *testing.T
	folder string
}

func newRig(t *testing.T, chains ...config.Chain) *rig {
	r := &rig{chain.Runner{Depth: 3, Log: chain.Log{Home: t.TempDir()}, Env: []string{"PATH=/usr/bin:/bin"}, Permit: func(_, _ string) error { return nil }}, t, t.TempDir()}
	for _, c := range chains {
		r.Rules = append(r.Rules, chain.Rule{Chain: c})
	}
	return r
}

func (r *rig) answer(e hook.Event) hook.Decision {
	e.Folder = r.folder
	d, err := r.Answer(r.t.Context(), &e)
	if err != nil {
		r.t.Error(err)
	}
	return d
}

func (r *rig) fail(conversation, command, output string) hook.Decision {
	return r.answer(hook.Event{Kind: hook.AfterTool, Conversation: conversation, Text: output, Call: hook.Call{Tool: "Bash", Failed: true, Action: hook.Action{Command: command}}})
}

func (r *rig) runs() int {
	data, _ := os.ReadFile(filepath.Join(r.folder, "runs"))
	return len(data)
}

func TestAChainThatTriggersItselfStops(t *testing.T) {
	r := newRig(t, config.Chain{Name: "first", On: "tool-failed", Run: "exit 1"}, config.Chain{Name: "again", On: "chain-failed", Run: "echo >> runs; exit 1"})
	if d := r.fail("c", "make", ""); r.runs() != 2 || !strings.Contains(d.Warning, `stopped the chain "again"`) {
		t.Errorf("it ran %d times: %+v", r.runs(), d)
	}
}

func TestDepthPassesThroughACommand(t *testing.T) {
	r := newRig(t, config.Chain{Name: "nest", On: "tool-failed", Run: "echo depth $OUTRIGGER_CHAIN_DEPTH"})
	r.Env = append(r.Env, "OUTRIGGER_CHAIN_DEPTH=2")
	if d := r.fail("child", "make", ""); !strings.HasSuffix(d.Context, "depth 3") {
		t.Errorf("got %+v", d)
	}
	r.Env = append(r.Env, "OUTRIGGER_CHAIN_DEPTH=3")
	if d := r.fail("grandchild", "make", ""); d.Context != "" || d.Warning == "" {
		t.Errorf("got %+v", d)
	}
}

func TestALoopThroughTheAgentStopsUntilItIsQuiet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, config.Chain{Name: "retry", On: "tool-failed", Match: "npm *", Output: "ETIMEDOUT", Tell: "Try again."})
		r.Cooldown = 30 * time.Second
		if r.fail("c", "make", "ETIMEDOUT").Context != "" || r.fail("c", "npm ci", "E404").Context != "" {
			t.Error("it fired without a match")
		}
		var seen string
		for range 90 {
			switch d := r.fail("c", "npm ci", "ETIMEDOUT"); {
			case d.Context != "":
				seen += "T"
			case d.Warning != "":
				seen += "W"
			default:
				seen += "."
			}
			time.Sleep(20 * time.Second)
		}
		if seen != "T.T.T.W"+strings.Repeat(".", 83) {
			t.Errorf("got %s", seen)
		}
		time.Sleep(10 * time.Minute)
		if r.fail("c", "npm ci", "ETIMEDOUT").Context == "" {
			t.Error("it did not fire after the quiet")
		}
	})
}

func TestOfManyHooksAtOnceOneRunsTheCommand(t *testing.T) {
	r := newRig(t, config.Chain{Name: "install", On: "tool-failed", Run: "echo >> runs"})
	r.Cooldown = time.Hour
	var all sync.WaitGroup
	for _, conversation := range strings.Split("abcdef", "") {
		all.Go(func() { r.fail(conversation, "make", "") })
	}
	if all.Wait(); r.runs() != 1 {
		t.Errorf("it ran %d times", r.runs())
	}
}

func TestARefusedCommandDoesNotRun(t *testing.T) {
	r := newRig(t, config.Chain{Name: "install", On: "tool-failed", Run: "echo >> runs", Tell: "It is installed."})
	r.Permit = func(_, _ string) error { return errors.New("it is forbidden") }
	if d := r.fail("c", "make", ""); r.runs() != 0 || d.Context != "" || !strings.Contains(d.Warning, "forbidden") {
		t.Errorf("got %+v", d)
	}
}

func TestOnlyAFailingCheckKeepsAnAgentFromStopping(t *testing.T) {
	r := newRig(t, config.Chain{Name: "check", On: "stop", Run: "echo >> runs; test $(wc -c < runs) -le 5"})
	for i := range 6 {
		if d := r.answer(hook.Event{Kind: hook.Stop}); (d.Verdict == hook.Continue) != (i == 5) {
			t.Errorf("stop %d: %+v", i, d)
		}
	}
}
