package e2e

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"outrigger/internal/base/dialect"
	"outrigger/internal/scripted"
)

const wholeReply = "The first words of a reply, then the middle of it, and at last its very end: omega."

// A storm is a server whose providers fail in every way, a fifth of the time.
type storm struct {
	replica
	person, scraper          string
	whole, refused, complete atomic.Int64 // replies; complete counts the damaged ones that looked it
}

func newStorm(t *testing.T) *storm {
	var mu sync.Mutex
	dice := rand.New(rand.NewPCG(1, 2))
	faults := []scripted.Reply{rateLimited(time.Second), {Status: http.StatusInternalServerError}, {Status: http.StatusOK, Body: "<html>"}}
	for fault := scripted.Stall; fault <= scripted.ErrorMid; fault++ {
		faults = append(faults, scripted.Reply{Text: wholeReply, Fault: fault})
	}
	address, tables := freeAddress(t), []string{"[timeouts]\nfirst_output = \"300ms\"\nstall = \"300ms\"\nwait = \"2s\""}
	for _, protocol := range dialect.Protocols() {
		p, table := startProvider(t, string(protocol), protocol)
		p.Answer, tables = func(r scripted.Request) scripted.Reply {
			mu.Lock()
			defer mu.Unlock()
			if dice.IntN(5) == 0 {
				return faults[dice.IntN(len(faults))]
			} else if body := string(r.Body); strings.Contains(body, "Keep a log") && !strings.Contains(body, "log.txt") {
				return scripted.Reply{Calls: []scripted.Call{{Name: "shell", Arguments: `{"command":"date >log.txt"}`}}}
			}
			return scripted.Reply{Text: wholeReply}
		}, append(tables, table)
	}
	s := &storm{replica: replica{world: newWorld(t, append(tables, fmt.Sprintf("[shared]\nlisten = %q\ndrain = \"1s\"", address))...), url: "http://" + address}}
	s.person = strings.TrimSpace(s.outrigger("people", "add", "ada").stdout)
	s.scraper = strings.TrimSpace(s.outrigger("people", "add", "scraper", "--metrics").stdout)
	s.start()
	return s
}

// rage asks in every protocol, and runs tasks, until the function that it returns is called.
func (s *storm) rage(also ...func(n int)) (calm func()) {
	ctx, cancel := context.WithCancel(context.Background())
	judge := func(looksComplete bool, answer string) {
		switch {
		case !looksComplete:
			s.refused.Add(1)
		case strings.Contains(answer, "omega"):
			s.whole.Add(1)
		default:
			s.complete.Add(1)
			s.t.Errorf("a damaged reply looks complete: %s", answer)
		}
	}
	asker := func(path, field, end string) func(int) {
		return func(n int) {
			body := fmt.Sprintf(`{"model":"auto","stream":true,"max_tokens":99,%q:[{"role":"user","content":"%d %s"}]}`, field, n, strings.Repeat("x", n%9*4000))
			answer := fetch(s.url+path, s.person, body)
			judge(strings.Contains(answer, end), strings.NewReplacer(`"`, "", ",", "").Replace(answer))
		}
	}
	var workers sync.WaitGroup
	for _, work := range append(also, asker("/v1/chat/completions", "messages", `"finish_reason":"stop"`), asker("/v1/responses", "input", "response.completed"),
		asker("/v1/messages", "messages", "message_stop"), func(int) {
			o := s.outrigger("run", "Keep a log")
			judge(o.err == nil, o.stdout)
			time.Sleep(500 * time.Millisecond)
		}) {
		workers.Go(func() {
			for n := 0; ctx.Err() == nil; n++ {
				work(n)
				time.Sleep(20 * time.Millisecond)
			}
		})
	}
	return func() {
		cancel()
		workers.Wait()
		s.t.Logf("%d whole replies, %d visible failures, %d damaged ones that looked complete", s.whole.Load(), s.refused.Load(), s.complete.Load())
		if s.whole.Load() == 0 || s.refused.Load() == 0 {
			s.t.Error("the storm lacked successes or failures")
		}
	}
}

func (w *world) wantSoundStores() {
	w.t.Helper()
	if report := w.outrigger("doctor").stdout; !regexp.MustCompile(`(?mi)^ok +stores`).MatchString(report) {
		w.t.Error(report)
	}
}

func TestSoak(t *testing.T) {
	long(t)
	length, _ := time.ParseDuration(cmp.Or(os.Getenv("E2E_SOAK"), "10m"))
	s := newStorm(t)
	calm := s.rage()
	const samples = 100
	series := map[string][]int{}
	for range samples {
		time.Sleep(length / samples)
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.server.Process.Pid))
		text := fetch(s.url+"/metrics", s.scraper, "") + string(status)
		for _, name := range []string{"goroutines{}", "heap_live_bytes{}", "RssAnon:"} {
			n, _ := strconv.Atoi(strings.Fields(text[strings.LastIndex(text, name)+len(name):])[0])
			series[name] = append(series[name], n)
		}
	}
	calm()
	for name, values := range series {
		median := func(part []int) int { return slices.Sorted(slices.Values(part))[len(part)/2] }
		middle, last := median(values[samples*2/5:samples*3/5]), median(values[samples*4/5:])
		if t.Log(name, "first fifth", median(values[:samples/5]), "middle", middle, "last", last); last > middle*5/4 {
			t.Error(name, "keeps growing")
		}
	}
	s.wantSoundStores()
}

func TestKillsAtRandomMoments(t *testing.T) {
	long(t)
	s := newStorm(t)
	var acknowledged []string
	calm := s.rage(func(n int) {
		if title := fmt.Sprint("task-", n, "."); s.outrigger("team", "add", title).err == nil {
			acknowledged = append(acknowledged, title)
		}
	})
	dice := rand.New(rand.NewPCG(3, 4))
	for kills := 0; kills < 100; {
		time.Sleep(time.Duration(dice.IntN(900)) * time.Millisecond)
		s.outrigger("token") // which starts it, unless a task has
		if pid := regexp.MustCompile(`"pid": (\d+)`).FindStringSubmatch(s.outrigger("status", "--json").stdout); pid != nil {
			time.Sleep(time.Duration(dice.IntN(300)) * time.Millisecond)
			if exec.Command("kill", "-KILL", pid[1]).Run() == nil {
				kills++
			}
		}
	}
	calm()
	s.wantSoundStores()
	wantAll(t, "the board", s.outrigger("team", "-n", "100000", "--json").stdout, acknowledged...)
	if listed := s.outrigger("conversation", "-n", "0"); listed.err != nil || strings.Contains(listed.stdout, " running ") {
		t.Error(listed)
	}
}

// TestAFullDisk needs the right to mount.
func TestAFullDisk(t *testing.T) {
	long(t)
	p, table := startProvider(t, "up", dialect.Chat)
	w := newWorld(t)
	home := filepath.Join(w.home, ".outrigger")
	build(t, "", "mount", "-t", "tmpfs", "-o", "size=16m,mode=700", "tmpfs", home)
	t.Cleanup(func() {
		w.outrigger("stop")
		must(t, exec.Command("umount", "--lazy", home).Run())
	})
	w.write(".outrigger/config.toml", "listen = \"127.0.0.1:0\"\n"+table)
	must(t, os.WriteFile(filepath.Join(w.work, "a.txt"), []byte("a"), 0o600))
	p.Answer = func(scripted.Request) scripted.Reply { return scripted.Reply{Text: "Ahoy."} }
	writes := func(word string) [][]string {
		return [][]string{
			{"memory", "add", "The hull is " + word + strings.Repeat(" and long", 200)}, {"team", "add", word, "--detail", strings.Repeat("x", 60000)},
			{"run", word + strings.Repeat(" x", 30000)}, {"config", "set", "response_language", word}, {"checkpoint", "create", word}, {"trust"},
		}
	}
	for _, args := range writes("before")[:5] {
		must(t, w.outrigger(args...).err)
	}
	stored := func() string {
		return w.outrigger("memory", "search", "hull").stdout + w.outrigger("team").stdout + w.outrigger("conversation", "--json").stdout +
			w.outrigger("config", "get", "response_language").stdout + w.outrigger("checkpoint", "list", "--json").stdout
	}
	before := stored()
	for _, running := range []bool{true, false} {
		if !running {
			must(t, w.outrigger("stop").err)
		}
		_ = os.WriteFile(filepath.Join(home, "filler"), make([]byte, 17<<20), 0o600) // as much as fits
		for _, args := range writes("during") {
			if o := w.outrigger(args...); o.err == nil || !regexp.MustCompile(`no space left|disk is full`).MatchString(o.stderr) {
				t.Errorf("%s, with the server running %t: %s", args[0], running, o)
			}
		}
		must(t, os.Remove(filepath.Join(home, "filler")))
		if after := stored(); after != before {
			t.Errorf("before:\n%.2000s\nafter:\n%.2000s", before, after)
		}
	}
	w.wantSoundStores()
	must(t, w.outrigger("run", "After").err)
}
