package relay_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"outrigger/internal/base/config"
	"outrigger/internal/base/vault"
	"outrigger/internal/workspace/relay"
	"outrigger/internal/workspace/relay/relaytest"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "fixture" {
		relaytest.Main(os.Args[2:])
		return
	}
	m.Run()
}

type rig struct {
	*relay.Pool
	t        *testing.T
	env      []string
	unwanted atomic.Bool
}

func open(t *testing.T) *rig {
	t.Parallel()
	r, home := &rig{t: t, env: []string{"PATH=/bin", "OPENAI_API_KEY=provider-key", "MINE=my-own-value-1"}}, t.TempDir()
	r.Pool = relay.NewPool(relay.Options{
		Home: home, Scratch: t.TempDir(), Vault: vault.Open(home), Client: &http.Client{Transport: &http.Transport{}},
		Barred: func() []string { return []string{"OPENAI_API_KEY"} }, Wanted: func(relay.Server) bool { return !r.unwanted.Load() },
	})
	t.Cleanup(func() { must(t, r.Close()) })
	return r
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fixture(name string, args ...string) relay.Server {
	self, _ := os.Executable()
	return relay.Server{Name: name, Server: config.Server{Command: append([]string{self, "fixture"}, args...)}}
}

// say returns a call's text, or its error.
func (r *rig) say(s relay.Server, name, input string) string {
	result, err := r.Call(r.t.Context(), s, r.env, name, []byte(input))
	if err != nil {
		return "error: " + err.Error()
	}
	return result.Text
}

func (r *rig) want(got string, parts ...string) {
	r.t.Helper()
	for _, part := range parts {
		if lacking, negated := strings.CutPrefix(part, "!"); strings.Contains(got, lacking) == negated {
			r.t.Errorf("want %q in:\n%s", part, got)
		}
	}
}

func (r *rig) until(what string, holds func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatal("waited in vain for", what)
		}
	}
}

func TestOneProcessServesAllAndGetsOnlyWhatIsItsOwn(t *testing.T) {
	r, s := open(t), fixture("a", "-fillers", "120")
	s.Env = map[string]string{"API_TOKEN": "${secret:t}", "PASSED": "${MINE}", "LEVEL": "${UNSET:-info}"}
	s.Timeout.Duration = 30 * time.Second
	must(t, r.Vault.UpdateServer("a", func(v *vault.Server) error { v.Values = map[string]string{"t": "stored-value-2"}; return nil }))
	said := make([]string, 8)
	var group sync.WaitGroup
	for i := range said {
		group.Go(func() { said[i], _, _ = strings.Cut(r.say(s, "surroundings", "{}"), "\n") })
	}
	if group.Wait(); len(slices.Compact(said)) != 1 {
		t.Errorf("several processes answered: %q", said)
	}
	r.want(r.say(s, "surroundings", "{}"), "API_TOKEN=[secret]", "PASSED=[secret]", "LEVEL=info", "PATH=/bin", filepath.Base(r.Scratch), "!OPENAI", "!MINE")
	r.want(r.say(s, "echo", `{"id":12345678901234567891,"x":null}`), `{"id":12345678901234567891,"x":null}`)
	r.want(r.say(s, "absent", "{}"), "refused the call", "absent")
	if result, err := r.Call(t.Context(), s, nil, "picture", []byte("{}")); err != nil || len(result.Images) != 1 || string(result.Images[0]) != relaytest.Picture {
		t.Errorf("the picture came as %+v, %v", result, err)
	}
	r.say(s, "grow", "{}")
	r.until("the new tool", func() bool { return len(r.Status(s).Tools) == 129 })
	s.Timeout.Duration = time.Millisecond
	r.want(r.say(s, "hang", "{}"), "did not answer within 1ms")
	r.unwanted.Store(true)
	r.until("it to be stopped", func() bool { return r.Status(s).State == relay.Idle })
	if all := r.Survey(t.Context(), []relay.Server{s}, nil); all[0].State != relay.Idle || len(all[0].Tools) != 129 {
		t.Errorf("a search of a known server leaves it %s, with %d tools", all[0].State, len(all[0].Tools))
	}
}

func TestADeadOrSlowServerHoldsUpNoOtherAndIsRestarted(t *testing.T) {
	r, good, slow := open(t), fixture("good"), fixture("slow", "-delay", "1h")
	good.Env = map[string]string{"API_TOKEN": "${MINE}"}
	missing := relay.Server{Name: "missing", Server: config.Server{Command: []string{"no-such-program"}}}
	r.Restart(t.Context(), good, r.env)
	all := r.Survey(t.Context(), []relay.Server{slow, missing, good}, r.env)
	r.want(fmt.Sprint(all[0].State, " ", all[1].State, " ", all[2].State, " ", all[1].Problem), "starting failed running", "no-such-program")
	r.want(r.say(good, "crash", "{}"), "error: ", "!my-own-value-1")
	r.until("the failure", func() bool { return r.Status(good).State == relay.Failed })
	r.want(r.Status(good).Problem, "dying with [secret]")
	r.until("the restart", func() bool { return r.say(good, "echo", "{}") == "{}" })
	r.say(good, "crash", "{}")
	r.until("the longer rest", func() bool { return strings.Contains(r.say(good, "crash", "{}"), "tried again in 2s") })
}

func TestAProjectsServerCannotBorrowTheUsersSecrets(t *testing.T) {
	r := open(t)
	must(t, r.Vault.UpdateServer("a", func(v *vault.Server) error { v.Values = map[string]string{"t": "the user's"}; return nil }))
	for value, want := range map[string]string{
		"${secret:t}": "its secret t is not stored", "${OPENAI_API_KEY}": "not given the keys of providers", "${ABSENT}": "ABSENT, which is not set", "at ${PROJECT}": "X=at ",
	} {
		s := fixture("a")
		s.Own, s.Project, s.Env = true, t.TempDir(), map[string]string{"X": value}
		r.want(r.say(s, "surroundings", "{}"), want)
	}
}

func TestWhoIsAsked(t *testing.T) {
	r, s := open(t), fixture("a")
	asked := func(conversation string, names ...string) (all []string) {
		return slices.DeleteFunc(names, func(name string) bool { return s.Question(r.Home, conversation, name) == "" })
	}
	r.want(fmt.Sprint(asked("c", "echo", "erase")), "[echo erase]") // nothing is known yet
	r.Restart(t.Context(), s, nil)
	must(t, s.Consented(r.Home, "c", "erase"))
	must(t, s.Consented(r.Home, "", "fail"))
	r.want(fmt.Sprint(asked("c", "echo", "erase", "fail"), asked("d", "echo", "erase"), asked("", "fail")), "[fail] [erase] [fail]")
	s.AskAlways, s.Allow = true, []string{"FA*"}
	r.want(fmt.Sprint(asked("c", "echo", "erase", "fail")), "[echo erase]")
}

func TestALoanLastsAsLongAsItsLender(t *testing.T) {
	var loans relay.Loans
	loans.Lend("run", []relay.Tool{{Name: "lookup"}})
	lending, stop := context.WithCancel(t.Context())
	go func() {
		for errand, err := loans.Next(lending, "run"); err == nil; errand, err = loans.Next(lending, "run") {
			if string(errand.Input) == "2" {
				stop()
			} else {
				loans.Answer(errand.ID, relay.Result{Text: errand.Name})
			}
		}
	}()
	for _, c := range [][4]string{{"run", "lookup", "1", "lookup"}, {"run", "bash", "1", "no plugin"}, {"other", "lookup", "1", "only during"}, {"run", "lookup", "2", "only during"}} {
		if r, err := loans.Call(t.Context(), c[0], c[1], []byte(c[2])); !strings.Contains(fmt.Sprint(r.Text, err), c[3]) {
			t.Errorf("%q gives %v, %v", c, r, err)
		}
	}
}
