package board

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

func open(t testing.TB, tasks int, chained bool) (*Board, string) {
	path := filepath.Join(t.TempDir(), "board.db")
	b, err := At(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = b.Close() })
	drafts := make([]Draft, tasks)
	for i := range drafts {
		if drafts[i] = (Draft{Key: fmt.Sprint("k", i), Title: "A task"}); chained && i > 0 {
			drafts[i].Needs = []string{drafts[i-1].Key}
		}
	}
	if _, err := b.Plan(t.Context(), "test", drafts...); err != nil && tasks > 0 {
		t.Fatal(err)
	}
	return b, path
}

// A model is the board as its rules describe it, with nothing kept that can be worked out.
type model []*modelTask

type modelTask struct {
	state            State
	needs            []int
	token            string
	attempts, ledger int
}

func (m model) reaches(from int, found func(id int) bool) bool {
	return slices.ContainsFunc(m[from-1].needs, func(id int) bool { return found(id) || m.reaches(id, found) })
}

func (m model) shown(id int) State {
	switch t := m[id-1]; {
	case t.state != Open:
		return t.state
	case m.reaches(id, func(id int) bool { return m[id-1].state == Failed || m[id-1].state == Cancelled }):
		return Blocked
	case slices.ContainsFunc(t.needs, func(id int) bool { return m[id-1].state != Done }):
		return Waiting
	}
	return Open
}

func TestTheBoardFollowsItsModel(t *testing.T) {
	b, _ := open(t, 0, false)
	rapid.Check(t, func(t *rapid.T) {
		ctx := context.Background()
		if _, err := b.db.Exec(`DELETE FROM ledger; DELETE FROM needs; DELETE FROM tasks; DELETE FROM sqlite_sequence`); err != nil {
			t.Fatal(err)
		}
		var m model
		var tokens []string
		revision := 0
		pick := func(t *rapid.T) int {
			if len(m) == 0 {
				t.Skip()
			}
			return rapid.IntRange(1, len(m)).Draw(t, "task")
		}
		// outcome checks that a change was made exactly if it was allowed.
		outcome := func(id int, allowed bool, err error) bool {
			if allowed != (err == nil) {
				t.Fatalf("allowed is %t, and the error is %v", allowed, err)
			} else if allowed {
				revision++
				m[id-1].ledger++
			}
			return allowed
		}
		t.Repeat(map[string]func(*rapid.T){
			"plan": func(t *rapid.T) {
				d, task := Draft{Title: "t"}, &modelTask{state: Open}
				for range rapid.IntRange(0, min(len(m), 2)).Draw(t, "needs") {
					task.needs = append(task.needs, pick(t))
					d.Needs = append(d.Needs, fmt.Sprint(task.needs[len(task.needs)-1]))
				}
				_, err := b.Plan(ctx, "lead", d)
				m = append(m, task)
				outcome(len(m), true, err)
			},
			"require": func(t *rapid.T) {
				id, need := pick(t), pick(t)
				_, err := b.Require(ctx, "lead", id, need)
				if outcome(id, m[id-1].state == Open && id != need && !m.reaches(need, func(other int) bool { return other == id }), err) {
					m[id-1].needs = append(m[id-1].needs, need)
				}
			},
			"claim": func(t *rapid.T) {
				asked := pick(t) * rapid.IntRange(0, 1).Draw(t, "named")
				id := asked
				for next := len(m); asked == 0 && next > 0; next-- {
					if m.shown(next) == Open {
						id = next
					}
				}
				c, err := b.Claim(ctx, "same name", asked, "")
				if outcome(id, id != 0 && m.shown(id) == Open, err) {
					m[id-1].state, m[id-1].token, tokens = Claimed, c.Token, append(tokens, c.Token)
					m[id-1].attempts++
				}
			},
			"report": func(t *rapid.T) {
				id, state := pick(t), rapid.SampledFrom([]State{Done, Done, Failed, NeedsReview, Open}).Draw(t, "state")
				token := m[id-1].token
				if old := rapid.IntRange(-len(tokens), len(tokens)).Draw(t, "old"); old > 0 {
					token = tokens[old-1]
				}
				_, err := b.Report(ctx, Report{ID: id, Token: token, State: state})
				if outcome(id, m[id-1].state == Claimed && token == m[id-1].token, err) {
					m[id-1].state = state
				}
			},
			"order": func(t *rapid.T) {
				id, order := pick(t), rapid.SampledFrom([]Order{Rerun, Cancel, Release, Answer}).Draw(t, "order")
				to, allowed := map[Order]map[State]State{
					Rerun: {Failed: Open, Cancelled: Open}, Cancel: {Open: Cancelled, Claimed: Cancelled, NeedsReview: Cancelled},
					Release: {Claimed: Open, NeedsReview: Open}, Answer: {NeedsReview: Claimed},
				}[order][m[id-1].state]
				if _, err := b.Direct(ctx, "lead", order, id, 0, "why"); outcome(id, allowed, err) {
					m[id-1].state = to
				}
			},
		})
		v, err := b.View(ctx, len(m))
		if err != nil || v.Revision != revision || len(v.Tasks) != len(m) {
			t.Fatalf("%+v, %v; want the revision %d", v, err, revision)
		}
		for _, got := range v.Tasks {
			ledger, _ := b.Ledger(ctx, got.ID)
			if v.Counts[got.State]--; got.State != m.shown(got.ID) || got.Attempts != m[got.ID-1].attempts || len(ledger) != m[got.ID-1].ledger {
				t.Fatalf("%+v, want %s and %+v", got, m.shown(got.ID), m[got.ID-1])
			}
		}
		for state, left := range v.Counts {
			if left != 0 {
				t.Fatalf("the count of %s is off by %d", state, left)
			}
		}
	})
}

func TestARefusalNamesItsCauseAndChangesNothing(t *testing.T) {
	b, _ := open(t, 2, true)
	ctx := t.Context()
	first, _ := b.Claim(ctx, "ada", 0, "")
	refusals := map[string]error{}
	_, refusals["ada holds it"] = b.Claim(ctx, "bob", 1)
	_, refusals["it waits for 1"] = b.Claim(ctx, "bob", 2)
	_, refusals["a needs b needs a"] = b.Plan(ctx, "x", Draft{Key: "a", Title: "a", Needs: []string{"B"}}, Draft{Key: "b", Title: "b", Needs: []string{"a"}})
	_, refusals["neither a key"] = b.Plan(ctx, "x", Draft{Title: "fine"}, Draft{Title: "itself", Needs: []string{"4"}})
	_, refusals["has changed since"] = b.Direct(ctx, "x", Cancel, 1, first.Revision-1, "")
	_, _ = b.Renew(ctx, "ada", 1)
	_, refusals["not the token"] = b.Report(ctx, Report{ID: 1, Token: first.Token, State: Done})
	for want, err := range refusals {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if v, _ := b.View(ctx, 1); v.Summary() != "Tasks: 1 claimed, 1 waiting, of which 1 are not listed." {
		t.Error(v.Summary())
	}
}

func TestRacingProcessesClaimEachTaskOnce(t *testing.T) {
	if path := os.Getenv("RACE_FOR"); path != "" {
		b, err := At(path)
		for err == nil {
			var c Claim
			if c, err = b.Claim(t.Context(), "racer", 0, ""); err == nil {
				fmt.Println("claimed", c.ID)
			}
		}
		if !errors.Is(err, ErrNothingReady) {
			t.Fatal(err)
		}
		return
	}
	const tasks = 1000
	_, path := open(t, tasks, false)
	outputs := make([]string, 32)
	var racers sync.WaitGroup
	for i := range outputs {
		racers.Go(func() {
			cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
			cmd.Env = []string{"RACE_FOR=" + path, "GORACE=atexit_sleep_ms=0"}
			out, err := cmd.Output()
			if outputs[i] = string(out); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	racers.Wait()
	all := strings.Join(outputs, "")
	for id := 1; id <= tasks; id++ {
		if n := strings.Count(all, fmt.Sprintln("claimed", id)); n != 1 {
			t.Errorf("task %d was claimed %d times", id, n)
		}
	}
}

// BenchmarkBoard times each operation at 10,000 tasks: all ready, and in one chain.
func BenchmarkBoard(b *testing.B) {
	for _, chained := range []bool{false, true} {
		board, _ := open(b, 10_000, chained)
		ctx := b.Context()
		timed := func(name string, operation func() (any, error)) {
			b.Run(fmt.Sprintf("chained=%t/%s", chained, name), func(b *testing.B) {
				for b.Loop() {
					if _, err := operation(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
		timed("claim+finish", func() (any, error) {
			c, _ := board.Claim(ctx, "a", 0, "")
			return board.Report(ctx, Report{ID: c.ID, Token: c.Token, State: Done})
		})
		timed("add", func() (any, error) { return board.Plan(ctx, "a", Draft{Title: "t", Needs: []string{"10000"}}) })
		timed("require", func() (any, error) { return board.Require(ctx, "a", 10_000, 9000) })
		timed("get", func() (any, error) { return board.Get(ctx, 10_000) })
		timed("view", func() (any, error) { return board.View(ctx, 50) })
		c, _ := board.Claim(ctx, "a", 0, "")
		_, _ = board.Report(ctx, Report{ID: c.ID, Token: c.Token, State: Failed})
		timed("view after a failure", func() (any, error) { return board.View(ctx, 50) })
	}
}
