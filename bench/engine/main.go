// Command engine measures how soon `outrigger run` sends its first request, and how much
// memory conversations take when they run at once. It runs on Linux.
//
//	go run ./bench/engine [-project DIR] [-engines builtin,codex] OUTRIGGER
//
// The project is only read. Other engines are looked for on the PATH, so put pinned ones there.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"outrigger/bench/rig"
)

const atOnce, steps = 20, 12

// A provider has each conversation read and search for some steps, and then holds it.
type provider struct {
	file    string
	asked   chan time.Time
	holding sync.WaitGroup
	release chan struct{}
}

func (p *provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	arrived := time.Now()
	body, _ := io.ReadAll(r.Body)
	delta, done := `{"content":"Done."}`, strings.Count(string(body), `"role":"tool"`)
	switch {
	case r.Method == http.MethodGet:
		fmt.Fprint(w, `{"data":[{"id":"m"}]}`)
		return
	case !strings.Contains(string(body), "Work long"):
		select {
		case p.asked <- arrived:
		default: // a title, or a later step
		}
	case done < steps:
		arguments := fmt.Sprintf(`{"read":[{"path":%q,"offset":%d}],"grep":[{"pattern":"func .*%c"}]}`, p.file, done+1, 'A'+done)
		delta = fmt.Sprintf(`{"tool_calls":[{"index":0,"id":"c%d","function":{"name":"inspect","arguments":%q}}]}`, done, arguments)
	default:
		p.holding.Done()
		<-p.release
	}
	rig.Reply(w, delta)
}

func main() {
	project, engines := flag.String("project", ".", "the folder to work in"), flag.String("engines", "builtin", "those to time")
	file := flag.String("file", "go.sum", "one of its files, for the conversations to read")
	if flag.Parse(); flag.NArg() != 1 {
		log.Fatal("give the path of an outrigger program")
	}
	p := &provider{file: *file, asked: make(chan time.Time, 1), release: make(chan struct{})}
	server := httptest.NewServer(p)
	defer server.Close()
	s := rig.New(flag.Arg(0), rig.Provider(server.URL)).In(*project)
	defer s.Remove()
	outrigger := s.Outrigger

	firstRequest := func(what, engine string, rounds int, before func()) {
		var times []time.Duration
		for range rounds {
			before()
			began := time.Now()
			rig.Must(rig.Output(outrigger("run", "--engine", engine, "Say done")))
			times = append(times, (<-p.asked).Sub(began).Round(100*time.Microsecond))
		}
		fmt.Printf("first request, %-32s median %v, worst %v\n", what+":", rig.Median(times), slices.Max(times))
	}
	firstRequest("builtin, empty home", "builtin", 1, func() {})
	time.Sleep(5 * time.Second) // the code graph is built behind the first conversation
	firstRequest("builtin, starting the server", "builtin", 11, func() { rig.Check(outrigger("stop").Run()) })
	for engine := range strings.SplitSeq(*engines, ",") {
		firstRequest(engine, engine, 11, func() { time.Sleep(200 * time.Millisecond) })
	}

	rig.Check(outrigger("stop").Run())
	p.holding.Add(atOnce)
	var commands []*exec.Cmd
	for range atOnce {
		commands = append(commands, outrigger("run", "Work long"))
		rig.Check(commands[len(commands)-1].Start())
	}
	p.holding.Wait()
	pid := number(string(rig.Must(outrigger("status", "--json").Output())), `"pid"`)
	memory := func(pid int, file, name string) int {
		return number(string(rig.Must(os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file)))), name)
	}
	total := memory(pid, "smaps_rollup", "Pss")
	for _, cmd := range commands {
		total += memory(cmd.Process.Pid, "smaps_rollup", "Pss")
	}
	fmt.Printf("%d conversations of %d steps at once: the server peaks at %d MiB; with all their commands, %d MiB (proportional)\n",
		atOnce, steps, memory(pid, "status", "VmHWM")>>10, total>>10)
	close(p.release)
	for _, cmd := range commands {
		rig.Check(cmd.Wait())
	}
}

func number(text, name string) int {
	return rig.Must(strconv.Atoi(regexp.MustCompile(name + `:\s*(\d+)`).FindStringSubmatch(text)[1]))
}
