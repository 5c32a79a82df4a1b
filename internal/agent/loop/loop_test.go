package loop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"outrigger/internal/agent/engine"
	"outrigger/internal/base/hook"
	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/base/tool"
	"outrigger/internal/workspace/files"
)

// A reply is what a scripted model does with one request.
type reply struct {
	text   string
	calls  []string // a name, a space and the arguments
	stop   llm.Stop
	err    error // after the text
	during func()
}

// scripted returns a loop in a scratch folder, and a function that gives its last request as text.
func scripted(t *testing.T, replies ...reply) (l *Loop, last func() string) {
	var latest *llm.Request
	disk := files.Disk{Root: t.TempDir(), Open: true}
	l = &Loop{Caller: tool.Caller{Folder: disk.Root}, Complete: func(_ context.Context, req *llm.Request, emit llm.Emit) error {
		r := replies[0]
		if replies, latest = replies[1:], req; r.during != nil {
			r.during()
		}
		if r.text != "" {
			_ = emit(llm.Event{Kind: llm.TextDelta, Text: rawjson.Quote(r.text)})
		}
		for i, c := range r.calls {
			name, arguments, _ := strings.Cut(c, " ")
			_ = emit(llm.Event{Kind: llm.Call, ID: fmt.Sprint(len(replies), "-", i), Name: name})
			_ = emit(llm.Event{Kind: llm.Arguments, Text: rawjson.Quote(arguments)})
		}
		if r.err != nil {
			return r.err
		}
		return emit(llm.Event{Kind: llm.Finish, Stop: r.stop, Usage: &llm.Usage{Input: 10}})
	}}
	l.Tools = append(Reading(files.View{Source: disk, Root: disk.Root, Hidden: func(string) bool { return false }}), Running())
	l.Tools = append(l.Tools, Writing(disk)...)
	return l, func() string { return (&Loop{History: latest.Messages}).record() + string(latest.Choice.Mode) }
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for rest := text; len(parts) > 0; parts = parts[1:] {
		var found bool
		if _, rest, found = strings.Cut(rest, parts[0]); !found {
			t.Fatalf("%q is missing, or out of order, in:\n%s", parts[0], text)
		}
	}
}

func TestEachPartOfACompositeIsJudgedAndAFailureEndsAChain(t *testing.T) {
	l, last := scripted(t, reply{calls: []string{
		`write {"path":"a","content":"one"}`,
		`edit_and_run {"edits":[{"path":"a","old":"one","new":"two"},{"path":"secret","old":"x","new":"y"}],"command":"echo ran"}`,
		`inspect {"read":[{"path":"secret"},{"path":"a","limit":null}],"grep":null}`, `read {"file":1}`, `read {`, `nonesuch {}`,
	}}, reply{text: "Done"})
	l.Decide = func(_ context.Context, e *hook.Event) hook.Decision {
		if e.Kind == hook.BeforeTool && (e.Call.Verb == hook.Shell || e.Call.Paths[0] == "secret") {
			return hook.Decision{Verdict: hook.Deny, Reason: "Denied " + e.Call.Tool}
		}
		return hook.Decision{}
	}
	if a, err := l.Turn(t.Context(), "Go"); err != nil || a.Text != "Done" {
		t.Fatalf("%+v, %v", a, err)
	}
	wantAll(t, last(), "Created a", "Edited a", "Denied edit", "was not run", "Denied read", "1: two", "does not fit", "does not fit", "no tool")
	if strings.Contains(last(), "Denied shell") {
		t.Error("the command was tried after an edit failed")
	}
}

func TestNoDamagedReplyIsAnAnswer(t *testing.T) {
	broken, cut := reply{text: "Half", err: llm.Errorf(llm.Unavailable, "cut")}, reply{text: "Half", stop: llm.StopLength}
	for name, c := range map[string]struct {
		replies []reply
		want    string
	}{
		"asked again":  {[]reply{broken, cut, {text: "Whole"}}, "Whole<nil>"},
		"always broke": {[]reply{broken, broken, broken}, "cut"},
		"always cut":   {[]reply{cut, cut, cut}, errCutOff.Error()},
		"withheld":     {[]reply{{text: "Half", stop: llm.StopFiltered}}, " withheld its reply, under its content policy"},
	} {
		l, _ := scripted(t, c.replies...)
		if a, err := l.Turn(t.Context(), "Go"); fmt.Sprint(a.Text, err) != c.want {
			t.Errorf("%s: %q, %v", name, a.Text, err)
		}
	}
	l, _ := scripted(t, cut)
	if a, err := Ask(t.Context(), l.Complete, Question{Prompt: "Go"}); a.Text != "" || !errors.Is(err, errCutOff) {
		t.Errorf("%q, %v", a.Text, err)
	}
}

func TestSteeringAndTheStopHookKeepATurnGoing(t *testing.T) {
	var l *Loop
	l, last := scripted(t, reply{text: "One", during: func() { _ = l.Steer("Also this") }}, reply{text: "Two"}, reply{text: "Three"})
	l.Decide = func(_ context.Context, e *hook.Event) (d hook.Decision) {
		if e.Kind == hook.Stop && e.Text == "Two" {
			d = hook.Decision{Verdict: hook.Continue, Reason: "Not yet"}
		}
		return d
	}
	if a, err := l.Turn(t.Context(), "Go"); err != nil || a.Text != "Three" {
		t.Fatalf("%+v, %v", a, err)
	}
	wantAll(t, last(), "One", "Also this", "Two", "Not yet")
	if err := l.Steer("Late"); !errors.Is(err, engine.ErrIdle) {
		t.Error(err)
	}
}

func TestOutOfStepsAModelMustAnswer(t *testing.T) {
	l, last := scripted(t, reply{calls: []string{`glob {"pattern":"*"}`}}, reply{text: "So far"})
	l.MostSteps = 2
	if a, err := l.Turn(t.Context(), "Go"); err != nil || !a.hurried {
		t.Fatalf("%+v, %v", a, err)
	}
	wantAll(t, last(), hurry, "none")
}

func TestAnOverflowIsSummarisedAndKeepsTheUsersWords(t *testing.T) {
	l, last := scripted(t, reply{text: strings.Repeat("old ", 5000)}, reply{err: &llm.Error{Kind: llm.Overflow, Window: 1000}}, reply{text: "In short"}, reply{text: "Done"})
	var saved []llm.Message
	l.Save = func(from int, messages []llm.Message) error {
		saved = append(saved[:from], messages...)
		return nil
	}
	_, _ = l.Turn(t.Context(), "First")
	if a, err := l.Turn(t.Context(), "Second"); err != nil || a.Text != "Done" || len(last()) > 200 {
		t.Fatalf("%+v, %v after %s", a, err, last())
	}
	wantAll(t, last(), "In short", "Second")
	if diff := cmp.Diff(l.History, saved); diff != "" {
		t.Error(diff)
	}
}

func TestAnInterruptedOrCrashedCallIsAnsweredAndNeverRunAgain(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	l, last := scripted(t, reply{calls: []string{`write {"path":"a","content":""}`}, during: cancel}, reply{text: "Back"}, reply{text: "Back"})
	if _, err := l.Turn(ctx, "Go"); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	_, _ = l.Turn(t.Context(), "Again")
	wantAll(t, last(), "Call: write", "was not run", "Again")
	l.History = l.History[:2]
	_, _ = l.Turn(t.Context(), "Again")
	wantAll(t, last(), "Call: write", "may or may not have run", "Again")
	if _, err := os.Stat(filepath.Join(l.Caller.Folder, "a")); err == nil {
		t.Error("the call ran")
	}
}

func TestACommandIsBoundedInTimeAndOutput(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are sh's")
	}
	t.Parallel()
	caller := tool.Caller{Folder: t.TempDir()}
	_, err := runCommand(t.Context(), caller, command{Command: "echo first; yes | head -c 3000000; echo last >&2; exit 3"})
	wantAll(t, fmt.Sprint(err), "first", "bytes left out", "last\n[exit code: 3]")
	_, err = runCommand(t.Context(), caller, command{Command: "echo begun; sleep 60", Seconds: 1})
	wantAll(t, fmt.Sprint(err), "begun\n[ended after 1 seconds]")
}

func TestAStoredMessageComesBackWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text")
		m := llm.Message{Role: rapid.SampledFrom([]llm.Role{llm.User, llm.Assistant}).Draw(t, "role"), Parts: []llm.Part{
			textPart(text), resultPart("r", result{text, rapid.Bool().Draw(t, "failed"), []tool.Image{{Type: "image/png", Data: []byte(text)}}}),
			{Kind: llm.ReasoningPart, Text: rawjson.Quote(text), Seal: llm.Seal{Kind: llm.Signature, Issuer: "a1", Data: rawjson.Quote(text)}},
			{Kind: llm.CallPart, ID: "c", Name: "read", Text: rawjson.Quote(text)},
		}}
		data, _ := Marshal(m)
		if got, err := Unmarshal(data); err != nil || !cmp.Equal(got, m) {
			t.Fatal(err, cmp.Diff(m, got))
		}
	})
}
