//go:build unix

package roster

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"outrigger/internal/agent/engine"
	"outrigger/internal/agent/engine/peer"
	"outrigger/internal/base/hook"
)

func eachDriver(t *testing.T, test func(t *testing.T, name string)) {
	for _, name := range []string{"codex", "claude", "other"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, name)
		})
	}
}

func TestFaultsEndInAClearErrorAndLeaveNoProcess(t *testing.T) {
	t.Parallel()
	for fault, want := range map[string][]string{
		"crash":        {"stopped (exit status 3)", "the hull gave way"},
		"hang":         {"did not answer initialize within 200ms"},
		"garbage":      {"something other than its protocol", "{not json"},
		"turn-crash":   {"stopped (exit status 3)", "the hull gave way"},
		"turn-hang":    {"said nothing for 1s"},
		"turn-garbage": {"something other than its protocol"},
	} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			eachDriver(t, func(t *testing.T, name string) {
				r := newRig(t, name, "STAND_IN="+fault)
				switch fault {
				case "hang":
					r.Settings.Patience.Duration = 200 * time.Millisecond
				case "turn-hang":
					r.Settings.Silence.Duration = time.Second
				}
				session, err := r.start(name, hook.Fence{}, nil)
				if strings.HasPrefix(fault, "turn-") {
					must(t, err)
					if err = session.Prompt(t.Context(), "Row."); r.heard() != "So far" {
						t.Errorf("before the fault, %q was heard", r.heard())
					}
					wantError(t, session.Prompt(t.Context(), "Again."), want...)
				}
				if wantError(t, err, want...); !errors.Is(err, engine.ErrEnded) || strings.Contains(err.Error(), "\x1b") || strings.Contains(err.Error(), "aB3dE5") {
					t.Errorf("got %q", err)
				}
			})
		})
	}
}

func TestALineWithNoEndIsBounded(t *testing.T) {
	t.Parallel()
	_, err := newRig(t, "other", "STAND_IN=flood").start("other", hook.Fence{}, nil)
	wantError(t, err, "a line of more than 64 MiB")
}

func TestAnEngineThatIgnoresAnInterruptionIsEnded(t *testing.T) {
	t.Parallel()
	eachDriver(t, func(t *testing.T, name string) {
		r := newRig(t, name, "STAND_IN=turn-hang")
		r.Settings.Patience.Duration = 2 * time.Second
		session, err := r.start(name, hook.Fence{}, nil)
		must(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		if err := session.Prompt(ctx, "Row."); !errors.Is(err, context.DeadlineExceeded) || !errors.Is(err, engine.ErrEnded) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAnEngineThatDoesNotRunOurHooksIsRefused(t *testing.T) {
	t.Parallel()
	eachDriver(t, func(t *testing.T, name string) {
		_, err := newRig(t, name, "TRUST=untrusted").start(name, hook.Fence{}, func(p *peer.Program) {
			p.Hooked = func(context.Context) error { return context.DeadlineExceeded }
		})
		wantError(t, err, "does not run Outrigger's hooks")
	})
}

func TestAFenceThatNothingWouldEnforceIsRefused(t *testing.T) {
	for _, fence := range []hook.Fence{{Reach: hook.Reading}, {Reach: hook.Checking}, {Deny: []string{"*outrigger_team", "shell"}}, {Allow: []string{}}} {
		_, err := newRig(t, "other").start("other", fence, nil)
		wantError(t, err, "cannot be held to reading")
	}
}

func TestWithoutHooksEachRequestIsJudged(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		call, choice string
		action       hook.Action
		questions    int
	}{
		{`{"kind":"execute","rawInput":{"command":"ls","cwd":"src"}}`, "yes", hook.Action{Verb: hook.Shell, Command: "ls", Dir: "src"}, 0},
		{`{"rawInput":{"command":["sh","-c","cat secret"]}}`, "no", hook.Action{Verb: hook.Shell, Command: "sh -c 'cat secret'"}, 0},
		{`{"kind":"read","locations":[{"path":"secret"}]}`, "no", hook.Action{Verb: hook.Read, Paths: []string{"secret"}}, 0},
		{`{"kind":"edit","rawInput":{"file_path":"a"},"content":[{"type":"diff","path":"b"}]}`, "yes", hook.Action{Verb: hook.Write, Paths: []string{"a", "b"}}, 0},
		{`{"kind":"execute","title":"Something"}`, "no", hook.Action{Verb: hook.Shell}, 1},
		{`{"kind":"edit"}`, "no", hook.Action{Verb: hook.Write}, 1},
		{`{}`, "no", hook.Action{}, 1},
	} {
		r := newRig(t, "other", "CALL="+c.call)
		session, err := r.start("other", hook.Fence{}, nil)
		must(t, err)
		must(t, errors.Join(session.Prompt(t.Context(), "Row."), session.Close()))
		if diff := cmp.Diff([]hook.Action{c.action}, r.decided, cmpopts.EquateEmpty()); diff != "" ||
			!strings.Contains(r.heard(), `"`+c.choice+`"`) || len(r.questions) != c.questions || session.Facts().Guarded {
			t.Errorf("%s was answered %s after %v\n%s", c.call, r.heard(), r.questions, diff)
		}
	}
}
