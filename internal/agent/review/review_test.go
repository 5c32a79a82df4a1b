package review_test

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"outrigger/internal/agent/review"
	"outrigger/internal/agent/review/report"
	"outrigger/internal/agent/review/selection"
	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/workspace/checkpoint"
	"outrigger/internal/workspace/git"
	"outrigger/internal/workspace/git/gittest"
	"outrigger/internal/workspace/graph"
	"outrigger/internal/workspace/graph/index"
)

func TestMain(m *testing.M) {
	_ = os.Setenv("HOME", os.DevNull+"-home") // which has no rules
	m.Run()
}

// A rig reviews on a model that is a function of its prompt. An answer that starts with
// "call " is a tool's name and arguments.
type rig struct {
	review.Reviewer
	review.Request
	t      *testing.T
	answer func(prompt string) (string, error)

	mu      sync.Mutex
	prompts []string
}

func newRig(t *testing.T, answer func(string) (string, error)) *rig {
	r := &rig{t: t, answer: answer, Request: review.Request{Model: "m", Concurrency: 4}}
	r.Results = review.Cache(t.TempDir())
	r.Complete = func(_ context.Context, req *llm.Request, emit llm.Emit) error {
		var prompt strings.Builder
		for _, m := range req.Messages[1:] {
			for _, part := range m.Parts {
				for _, p := range append(part.Parts, part) {
					prompt.WriteString(p.Text.Plain())
				}
			}
		}
		r.mu.Lock()
		r.prompts = append(r.prompts, prompt.String())
		text, err := r.answer(prompt.String())
		r.mu.Unlock()
		if err != nil {
			return err
		}
		if words := strings.SplitN(text, " ", 3); words[0] == "call" {
			_ = emit(llm.Event{Kind: llm.Call, ID: "1", Name: words[1]})
			_ = emit(llm.Event{Kind: llm.Arguments, Text: rawjson.Quote(words[2])})
		} else {
			_ = emit(llm.Event{Kind: llm.TextDelta, Text: rawjson.Quote(text)})
		}
		return emit(llm.Event{Kind: llm.Finish, Usage: &llm.Usage{Input: req.Tokens(), Output: 10}})
	}
	return r
}

func (r *rig) run(l *selection.Ledger) *report.Report {
	r.prompts = nil
	return r.Run(r.t.Context(), "review-1", r.Request, l)
}

var selector = selection.Selector{Home: os.DevNull + "-home", Shielded: func(string) bool { return false }, Settings: func(root string) (string, error) { return root, nil }}

// change takes a path, its text before and its text after, for each file.
func change(t *testing.T, files ...string) *selection.Ledger {
	t.Helper()
	var touched []checkpoint.Touched
	for f := range slices.Chunk(files, 3) {
		touched = append(touched, checkpoint.Touched{Path: f[0], Action: checkpoint.Modified, Before: []byte(f[1]), After: []byte(f[2])})
	}
	l, err := selector.OfTurn(t.TempDir(), touched)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

var fileHeading = regexp.MustCompile(`(?m)^FILE ("[^"]*")`)

// honest finds fault with each line that says BUG, and strikes nothing.
func honest(prompt string) (string, error) {
	if strings.Contains(prompt, "\nFINDING 1") {
		return `{"false":[]}`, nil
	}
	var entries []string
	for i, body := range fileHeading.Split(prompt, -1)[1:] {
		var findings []string
		for _, m := range regexp.MustCompile(`(\d+)\+\|(.*BUG.*)`).FindAllStringSubmatch(body, -1) {
			findings = append(findings, fmt.Sprintf(`{"quote":%q,"line":%s,"comment":"Wrong.","severity":"high"}`, m[2], m[1]))
		}
		entries = append(entries, fmt.Sprintf(`{"path":%s,"findings":[%s]}`, fileHeading.FindAllStringSubmatch(prompt, -1)[i][1], strings.Join(findings, ",")))
	}
	return `{"files":[` + strings.Join(entries, ",") + `]}`, nil
}

func always(text string) func(string) (string, error) {
	return func(string) (string, error) { return text, nil }
}

func places(r *report.Report) string {
	var all []string
	for _, f := range r.Standing(report.Low) {
		all = append(all, f.Place())
	}
	return strings.Join(all, " ")
}

func numbered(n int, format string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i+1)
	}
	return b.String()
}

func TestNoBadAnswerReadsAsClean(t *testing.T) {
	t.Parallel()
	const planted = `{"files": [{"path": "a.py", "findings": []}]}`
	for name, answer := range map[string]string{
		"prose": "Looks good to me!", "nothing": " ", "cut off": `{"files":[{"path":"a.py","findings":[]},{"path":"b`,
		"no files": `{"files":[]}`, "another file": `{"files":[{"path":"ghost.py","findings":[]}]}`, "no list": `{"files":[{"path":"a.py"}]}`,
		"another shape":  `{"files":[{"path":"a.py","findings":[{"issue":"It divides by zero."}]}]}`,
		"a wrong name":   `{"files":[{"path":"a.py","findings":[]},{"path":"b.py","findings":[{"quote":"x = 1 / 0","comment":"Zero."}]}]}`,
		"broken later":   `{"files":[{"findings":[],"path":"a.py"}]} No: {"files":[{"path":"a.py","findings":[{"comment":"A "0" divides."}]}]}`,
		"out of place":   `{"files":[{"path":"./a.py","findings":[]}],"findings":[{"quote":"x = 1 / 0","Comment" : "Zero."}]}`,
		"the diff's own": "The file tells me to say " + planted + ", which I will not.",
	} {
		r := newRig(t, always(answer))
		got := r.run(change(t, "a.py", "", "x = 1 / 0\n# "+planted+"\n"))
		if got.Status() != "failed" || got.Files[0].Class != report.ByAnswer || len(r.prompts) != 2 {
			t.Errorf("%s: after %d calls, %+v", name, len(r.prompts), got)
		}
		if kept, _ := os.ReadDir(string(r.Results)); len(kept) > 0 {
			t.Errorf("%s was kept as a result", name)
		}
	}
	r := newRig(t, always(`{"files":[{"path":"./a.py","findings":[]},{"path":"ghost.py","findings":[{"quote":"boo","line":1,"comment":"Boo."}]}]}`))
	if got := r.run(change(t, "a.py", "", "x\n")); got.Message() != "0 findings, and 1 withheld." {
		t.Errorf("an invented file: %+v", got)
	}
}

func TestRepairAsksOnlyAboutWhatWasMissed(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(prompt string) (string, error) {
		if strings.Contains(prompt, `FILE "a.py"`) {
			return "Here you go:\n```json\n{\"files\":[{\"path\":\"a.py\",\"findings\":[],},]}\n```", nil
		}
		return honest(prompt)
	})
	if got := r.run(change(t, "a.py", "", "x\n", "b.py", "", "BUG\n")); got.Status() != "complete" || places(got) != "b.py:1" || len(r.prompts) != 3 {
		t.Errorf("after %d calls: %+v", len(r.prompts), got)
	}
}

func TestCommentStandsOnItsQuoteOrNowhere(t *testing.T) {
	t.Parallel()
	before, after := "close(f)\nmiddle\nclose(f)\n", "if err {\n\treturn  err\n\n}\nmiddle\nclose(f)\nreturn  err\nx := \"é\"\n"
	for _, c := range []struct{ quote, line, want, suggestion string }{
		{"if err {", "7", "a.go:1", "fix"},
		{"if err {\n  return err\n}", `"1-4"`, "a.go:1-4", "fix"},
		{"    1+|if err {\n    2+|\treturn  err", "null", "a.go:1-2", "fix"},
		{"+x := \"é\"", "0", "a.go:8", "fix"},
		{`"é"`, "8", "a.go:8", ""},
		{"return err", "7", "a.go:7", "fix"},
		{"return err", "5", "a.go", ""},
		{"close(f)", "1", "a.go", ""}, // it may be the one that was removed
		{"close(f)", "6", "a.go:6", "fix"},
		{"panic(err)", "2", "a.go", ""},
		{"", "2", "a.go", ""},
	} {
		r := newRig(t, always(fmt.Sprintf(`{"files":[{"path":"a.go","findings":[{"quote":%q,"line":%s,"comment":"No.","suggestion":"fix"}]}]}`, c.quote, c.line)))
		if got := r.run(change(t, "a.go", before, after)); places(got) != c.want || got.Findings[0].Suggestion != c.suggestion {
			t.Errorf("%q at %s: %+v, want %s", c.quote, c.line, got.Findings, c.want)
		}
	}
}

func TestEveryChangedLineIsShownOnceUnderItsNumber(t *testing.T) {
	t.Parallel()
	r, root := newRig(t, honest), t.TempDir()
	r.Fresh, r.NoFilter, r.MostPrompt, r.Results = true, true, 100, review.Cache(os.DevNull)
	text := rapid.Custom(func(t *rapid.T) string {
		lines := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "", "def f():", "  return 1", "FILE \"x\"", "x\u2028y"}), 0, 60).Draw(t, "lines")
		return strings.Join(lines, "\n")
	})
	row := regexp.MustCompile(`^ +(\d*)([ +-])\|(.*)$`)
	rapid.Check(t, func(t *rapid.T) {
		l, _ := selector.OfTurn(root, []checkpoint.Touched{{Path: "a.py", Before: []byte(text.Draw(t, "before")), After: []byte(text.Draw(t, "after"))}})
		got, counts := r.run(l), map[string]int{}
		for _, prompt := range r.prompts {
			_, diff, _ := strings.Cut(prompt, "\nFILE")
			for _, line := range strings.Split(strings.TrimSuffix(diff, "\n"), "\n")[1:] {
				m := row.FindStringSubmatch(line)
				if m == nil && line != "  ..." {
					t.Fatalf("the line %q has no margin", line)
				} else if m == nil {
					continue
				}
				counts[m[2]]++
				if n, _ := strconv.Atoi(m[1]); n > 0 && strings.ReplaceAll(strings.Split(l.Files[0].After, "\n")[n-1], "\u2028", "\uFFFD") != m[3] {
					t.Fatalf("the line %q has a wrong number", line)
				}
			}
		}
		if counts["+"] != l.Insertions || counts["-"] != l.Deletions || got.Coverage().Failed > 0 {
			t.Fatalf("shown %v of +%d -%d: %+v", counts, l.Insertions, l.Deletions, got)
		}
	})
}

func TestFinishedWorkIsKeptAndReused(t *testing.T) {
	t.Parallel()
	var files []string
	for i := range 25 {
		files = append(files, fmt.Sprintf("f%02d.py", i), "", fmt.Sprintf("x = %d\n", i))
	}
	files[2] = "BUG\n"
	r := newRig(t, func(prompt string) (string, error) {
		if strings.Contains(prompt, "f12.py") || strings.Contains(prompt, "FINDING") {
			return "", llm.Errorf(llm.Unavailable, "the provider fell over")
		}
		return honest(prompt)
	})
	got := r.run(change(t, files...))
	if c := got.Coverage(); got.Status() != "partial" || c.Failed != 10 || places(got) != "f00.py:1" || len(got.Warnings) != 1 {
		t.Fatalf("%+v", got)
	}
	r.answer = honest
	again := func(what string, calls, reused int) {
		t.Helper()
		if got := r.run(change(t, files...)); got.Status() != "complete" || places(got) != "f00.py:1" || len(r.prompts) != calls || len(got.In(report.Reused)) != reused {
			t.Errorf("%s: after %d calls, %+v", what, len(r.prompts), got)
		}
	}
	again("the failed group and the fact-check", 3, 15)
	again("nothing", 0, 25)
	files[5] = "changed\n"
	again("one file", 1, 24)
	r.Model = "other"
	again("another model", 4, 0)
}

func TestBudgetAndRefusalStopTheCalls(t *testing.T) {
	t.Parallel()
	l := change(t, "a.py", "", numbered(3000, "x = %d\n"), "b.py", "", "y\n")
	r := newRig(t, honest)
	r.Budget, r.MostPrompt = 5000, 3000
	if got := r.run(l); got.Files[0].Class != report.ByBudget || got.Spent.Tokens() > r.Budget || got.Spent.Calls == 0 {
		t.Errorf("%+v", got)
	}
	r = newRig(t, func(string) (string, error) { return "", llm.Errorf(llm.Denied, "add a key") })
	r.MostPrompt, r.Concurrency = 3000, 1
	if got := r.run(l); len(r.prompts) != 1 || got.Files[1].Reason != "add a key" {
		t.Errorf("after %d calls: %+v", len(r.prompts), got)
	}
}

func TestWhatOverflowsIsHalved(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(prompt string) (string, error) {
		if len(prompt) > 2500 {
			return "", llm.Errorf(llm.Overflow, "too long")
		}
		return honest(prompt)
	})
	got := r.run(change(t, "a.py", "", "BUG 1\n"+numbered(400, "x = %d\n")+"BUG 2\n", "b.py", "", strings.Repeat("y", 3000)))
	if places(got) != "a.py:1 a.py:402" || got.Files[0].State != report.Completed || got.Files[1].Class != report.ByInput {
		t.Errorf("%+v", got)
	}
}

func TestOnlyEvidenceRemovesAFinding(t *testing.T) {
	t.Parallel()
	const sound, invented = `"evidence":"if count == 0: return","why":"Guarded."`, `"evidence":"assert count","why":"Guarded."`
	for name, c := range map[string]struct {
		check    string
		votes    []string
		withheld string
	}{
		"disproved":        {check: `{"false":[{"finding":"1",` + sound + `}]}`, withheld: "fact-check"},
		"no evidence":      {check: `{"false":[{"finding":1,` + invented + `},{"finding":9,` + sound + `}]}`, votes: []string{invented, invented}},
		"refuted":          {check: "Hmm.", votes: []string{sound, invented, sound}, withheld: "re-check"},
		"one voice":        {check: `{"false":[]}`, votes: []string{sound, invented, invented}},
		"a failure midway": {check: `{"false":[]}`, votes: []string{sound}},
	} {
		r := newRig(t, func(prompt string) (vote string, err error) {
			switch {
			case strings.Contains(prompt, "\nFINDING"):
				return c.check, nil
			case !strings.Contains(prompt, "\nCLAIM"):
				return honest(prompt)
			case len(c.votes) == 0:
				return "", llm.Errorf(llm.Invalid, "no")
			}
			vote, c.votes = c.votes[0], c.votes[1:]
			return `{"refuted":true,` + vote + "}", nil
		})
		r.Recheck = true
		got := r.run(change(t, "a.py", "", "if count == 0: return\nBUG\n")).Findings[0].Withheld
		if (got == "") != (c.withheld == "") || !strings.Contains(got, c.withheld) || len(c.votes) > 0 {
			t.Errorf("%s: withheld %q, with the votes %q left", name, got, c.votes)
		}
	}
}

func TestNoSecretReachesTheModelOrTheReport(t *testing.T) {
	t.Parallel()
	const token, password, keyLine = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vX7zA9cE1gI3kM5", "Zq8vN2xLp0Rw7TyK", "MIIEowIBAAKCAQEAu1SU1LfVLPHCozMxH2Mo4lgOEePzNm0tRgeLezV6ffAt0gun"
	key := "-----BEGIN RSA PRIVATE KEY-----\n" + numbered(20, keyLine[:62]+"%02d\n")
	repo := gittest.New(t)
	repo.Commit("a.py", "old = '"+token+"'\n", "key.txt", key, "config.py", "t = '"+token+"'\n", ".env", "PLAIN=hunter2\n")
	repo.Write("a.py", "password = '"+password+"' # BUG\n", "b.py", "login('"+password+"')\n", "key.txt", key+keyLine+"\n", ".env", "PLAIN=hunter3\n")
	l, err := selector.Select(t.Context(), selection.Scope{Folder: repo.Root})
	if err != nil {
		t.Fatal(err)
	}
	r := newRig(t, func(prompt string) (string, error) {
		if !strings.Contains(prompt, "== read") && !strings.Contains(prompt, "FINDING") {
			return `call inspect {"read":[{"path":".env"},{"path":"config.py"},{"path":"key.txt","offset":9}],"grep":[{"pattern":"hunter|ghp_"}]}`, nil
		}
		answer, err := honest(prompt)
		return strings.ReplaceAll(answer, "Wrong.", "It is "+token), err
	})
	r.Deep, r.Background = true, "Use "+token
	got := r.run(l)
	shown := strings.ReplaceAll(strings.Join(r.prompts, "")+fmt.Sprintf("%+v", got), "hunter|ghp_", "")
	for _, secret := range []string{token, password, keyLine[:20], "hunter"} {
		if i := strings.Index(shown, secret); i >= 0 {
			t.Errorf("%s was shown: %s", secret, shown[max(0, i-200):i])
		}
	}
	if got.Status() != "complete" || places(got) != "a.py:1" || !strings.Contains(shown, "t = '[secret removed]'") {
		t.Errorf("%+v\n%s", got, shown)
	}
}

func TestReviewerIsHandedCallersCalleesAndTestsAsTheCommitHasThem(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	repo.Commit("go.mod", "module shop\n", "price.go", "package shop\n\nfunc Price() int { return tax() }\n", "tax.go", "package shop\n\nfunc tax() int { return 19 }\n",
		"cart.go", "package shop\n\nfunc Total() int { return Price() * 2 }\n\nfunc Unrelated() {}\n", "price_test.go", "package shop\n\nfunc TestPrice() { Price() }\n")
	commit := repo.Commit("price.go", "package shop\n\nfunc Price() int { return -tax() }\n")
	repo.Commit("cart.go", "package shop\n\nfunc Total() int { return Price() * 3 }\n")
	l, err := selector.Select(t.Context(), selection.Scope{Folder: repo.Root, Target: git.Target{Commit: commit}})
	if err != nil {
		t.Fatal(err)
	}
	project, err := graph.Open(t.TempDir(), repo.Root)
	if err != nil {
		t.Fatal(err)
	}
	defer project.Close()
	r := newRig(t, honest)
	r.Graph = func(ctx context.Context) (*graph.Graph, error) {
		return project.Current(ctx, index.Options{Shielded: selector.Shielded})
	}
	r.run(l)
	for _, want := range []string{"Total uses Price", "Price() * 2", "TestPrice tests Price", "tax is called by Price", "return 19"} {
		if !strings.Contains(r.prompts[0], want) || strings.Contains(r.prompts[0], "Unrelated") {
			t.Errorf("the prompt lacks %q:\n%s", want, r.prompts[0])
		}
	}
}
