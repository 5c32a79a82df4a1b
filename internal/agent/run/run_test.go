package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"outrigger/internal/agent/engine"
	"outrigger/internal/base/hook"
)

// A puppet is an engine that does what its prompt's last line says.
type puppet struct {
	spec   engine.Spec
	client engine.Client
	ended  chan struct{}
	end    func()
}

func (p *puppet) Facts() engine.Facts {
	return engine.Facts{ID: "own", Resumes: p.spec.Engine != "forgetful", Guarded: true}
}
func (p *puppet) Steer(context.Context, string) error { return errors.ErrUnsupported }
func (p *puppet) Close() error                        { p.end(); return nil }

func (p *puppet) Prompt(ctx context.Context, text string) error {
	say := func(text string) { p.client.Emit(engine.Event{Kind: engine.Text, Text: text}) }
	switch text[strings.LastIndexByte(text, '\n')+1:] {
	case "ask":
		say(fmt.Sprint(p.client.Approve(ctx, engine.Question{Call: "deploy"})))
	case "crash":
		say("half")
		return fmt.Errorf("exit status 3: %w", engine.ErrEnded)
	case "hang":
		<-p.ended
		return engine.ErrEnded
	case "churn":
		for ctx.Err() == nil {
			p.client.Emit(engine.Event{Kind: engine.Call})
		}
		return ctx.Err()
	default:
		say("Let me see.")
		p.client.Emit(engine.Event{Kind: engine.Call, Tool: "read"})
		say(p.spec.Resume + "|")
		say(text)
	}
	return nil
}

type rig struct {
	*Manager
	t       *testing.T
	running atomic.Int32
}

func open(t *testing.T, path string) *rig {
	r := &rig{t: t}
	start := func(_ context.Context, spec engine.Spec, client engine.Client) (engine.Session, error) {
		if spec.Engine == "missing" {
			return nil, errors.New("it is not installed")
		}
		p := &puppet{spec: spec, client: client, ended: make(chan struct{})}
		r.running.Add(1)
		p.end = sync.OnceFunc(func() { r.running.Add(-1); close(p.ended) })
		return p, nil
	}
	var err error
	if r.Manager, err = Open(Options{Path: path, Start: start, Scrub: strings.NewReplacer("sk-key", "…").Replace}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := r.Shut(); err != nil || r.running.Load() != 0 {
			t.Errorf("%d engines were left, %v", r.running.Load(), err)
		}
	})
	return r
}

func inBubble(t *testing.T, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) { test(t, open(t, filepath.Join(t.TempDir(), "runs.db"))) })
}

func (r *rig) send(req Request) Cursor {
	r.t.Helper()
	req.Folder = os.TempDir()
	receipt, err := r.Send(r.t.Context(), req)
	if err != nil {
		r.t.Fatal(err)
	}
	synctest.Wait()
	return receipt.Cursor
}

func (r *rig) want(at Cursor, want string) {
	r.t.Helper()
	o, err := r.Await(r.t.Context(), at, nil)
	if got := fmt.Sprint(o.State, ": ", o.Text, o.Problem); err != nil || got != want {
		r.t.Fatalf("got %q and %v, want %q", got, err, want)
	}
}

func TestAConversationKeepsItsEngineAndResumes(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		at := r.send(Request{Plan: Plan{Engine: "e"}, Prompt: "one sk-key", KeepOpen: true})
		r.want(at, "done: |one …")
		r.want(r.send(Request{ID: at.ID, Prompt: "two", KeepOpen: true}), "done: |two")
		if _, err := r.Send(t.Context(), Request{ID: at.ID, Plan: Plan{Engine: "other"}, Prompt: "x"}); !strings.Contains(fmt.Sprint(err), "keeps its engine") {
			t.Error(err)
		}
		time.Sleep(idleFor + time.Second)
		r.want(r.send(Request{ID: at.ID, Prompt: "three"}), "done: own|three")
		if r.running.Load() != 0 {
			t.Error("the engine outlasted its turn")
		}

		at = r.send(Request{Plan: Plan{Engine: "forgetful"}, Prompt: "one"})
		r.want(r.send(Request{ID: at.ID, Prompt: "two"}),
			"done: |A record of this conversation so far:\nUser: one\nYou: Let me see.\nYou called read: \nYou: |one\n\nThe user now says:\ntwo")
	})
}

func TestAFailingEngineEndsItsTurnAndLeavesTheTranscript(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.want(r.send(Request{Plan: Plan{Engine: "missing"}, Prompt: "one"}), "failed: it is not installed")
		r.want(r.send(Request{Plan: Plan{MostCalls: 3}, Prompt: "churn"}), "failed: the turn was stopped at its limit of 3 tool calls")
		at := r.send(Request{Prompt: "crash", KeepOpen: true})
		r.want(at, "failed: exit status 3: the engine has ended")
		if u, _ := r.Latest(t.Context(), at.ID, 10); len(u.Entries) != 3 || u.Entries[1].Text != "half" || u.Info.Activity != Stuck {
			t.Errorf("%+v", u)
		}

		at = r.send(Request{ID: at.ID, Prompt: "hang", KeepOpen: true})
		if _, err := r.Send(t.Context(), Request{ID: at.ID, Prompt: "x"}); !strings.Contains(fmt.Sprint(err), "cannot be steered") {
			t.Error(err)
		}
		if err := r.Interrupt(t.Context(), at.ID); err != nil || r.running.Load() != 0 {
			t.Error("an engine that ignored the interruption is still running", err)
		}
		r.want(at, "interrupted: ")
	})
}

func TestAQuestionGoesToWhoeverWatches(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.want(r.send(Request{Prompt: "ask"}), "done: false")
		r.want(r.send(Request{Prompt: "ask", Approvals: Allowing}), "done: true")
		r.want(r.send(Request{Prompt: "ask", Approvals: Asking}), "done: false") // after its patience

		parent := r.send(Request{Prompt: "hang", Approvals: Asking})
		for _, yes := range []bool{true, false} {
			child := r.send(Request{Plan: Plan{Parent: parent.ID}, Prompt: "ask"})
			info, _ := r.Get(t.Context(), parent.ID)
			if info.Activity != Waiting || r.Answer(parent.ID, info.Questions[0].ID, yes) != nil || r.Answer(parent.ID, info.Questions[0].ID, true) == nil {
				t.Fatalf("%+v", info)
			}
			r.want(child, fmt.Sprint("done: ", yes))
		}
	})
}

func TestAfterACrashARunningTurnIsInterrupted(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		at := r.send(Request{Prompt: "hang"})
		image := filepath.Join(t.TempDir(), "image.db")
		if _, err := r.db.Exec(`VACUUM INTO ?`, image); err != nil {
			t.Fatal(err)
		}
		next := open(t, image)
		next.want(at, "interrupted: "+errStopping.Error())
		next.want(next.send(Request{ID: at.ID, Prompt: "again"}), "done: own|again")
	})
}

func TestDeletingLeavesNothingOnDisk(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		at := r.send(Request{Prompt: "private words\nhang"})
		child := r.send(Request{Plan: Plan{Parent: at.ID}, Prompt: "hang"})
		for _, want := range []bool{true, false} {
			if found, err := r.Delete(t.Context(), at.ID); found != want || err != nil || r.running.Load() != 0 {
				t.Fatal(found, err, r.running.Load())
			}
		}
		r.want(child, "interrupted: ")
		for _, suffix := range []string{"", "-wal"} {
			if data, _ := os.ReadFile(r.Path + suffix); strings.Contains(string(data), "private words") {
				t.Errorf("runs.db%s still holds the prompt", suffix)
			}
		}
	})
}

func TestIsolationIsWhatTheEngineConfirms(t *testing.T) {
	for want, facts := range map[string]engine.Facts{
		"none": {Sandbox: hook.Writing}, "sandbox": {Sandbox: hook.Reading}, "guards": {Guarded: true}, "both": {Guarded: true, Sandbox: hook.Reading},
	} {
		if got := (Info{Plan: Plan{Fence: hook.Fence{Reach: hook.Reading}}, Facts: facts}).EnforcedBy(); got != want {
			t.Errorf("%+v: %s", facts, got)
		}
	}
}

func TestRacingCallersLeaveEveryTurnEnded(t *testing.T) {
	r := open(t, filepath.Join(t.TempDir(), "runs.db"))
	first, err := r.Do(t.Context(), Request{Plan: Plan{Folder: os.TempDir()}, Prompt: "one"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	var callers sync.WaitGroup
	for i := range 6 {
		callers.Go(func() {
			for range 15 {
				_, _ = r.Do(t.Context(), Request{ID: first.ID, Prompt: "more", KeepOpen: i%2 == 0}, nil) // it may meet a turn
				if i == 0 {
					_ = r.Close(t.Context(), first.ID)
				}
			}
		})
	}
	callers.Wait()
	u, _ := r.Watch(t.Context(), Cursor{ID: first.ID}, 0)
	open := 0
	for i, e := range u.Entries {
		if open += map[engine.Kind]int{Prompt: 1, End: -1}[e.Kind]; open < 0 || open > 1 || e.N != int64(i+1) {
			t.Fatalf("entry %d is %+v, with %d turns open", i+1, e, open)
		}
	}
	if open != 0 || u.Info.State == Running {
		t.Errorf("a turn was left open: %+v", u.Info)
	}
}
