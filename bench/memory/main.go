// Command memory measures project memory through the built program: how long its commands and
// hooks take among 100,000 records, and how often a task finds the memory that it needs.
//
//	go run ./bench/memory -program PATH
package main

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"outrigger/bench/rig"
)

//go:embed queries.tsv
var querySet string

// A question is a task, and the memory that it should find.
type question struct{ set, memory, task string }

func questions() (all []question) {
	for line := range strings.Lines(querySet) {
		if f := strings.Split(strings.TrimSpace(line), "\t"); len(f) == 4 {
			all = append(all, question{f[0] + " " + f[1], f[2], f[3]})
		}
	}
	return all
}

// A project is a scratch folder with a home of its own.
type project struct{ rig.Scratch }

// A cost is the time of one process.
type cost struct{ wall, cpu time.Duration }

func (p project) run(input []byte, args ...string) ([]byte, cost) {
	cmd := p.Outrigger(args...)
	cmd.Stdin = bytes.NewReader(input)
	began := time.Now()
	output := rig.Must(rig.Output(cmd))
	return output, cost{time.Since(began), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}
}

func (p project) hook(event, conversation, prompt string) ([]byte, cost) {
	return p.run(rig.Must(json.Marshal(map[string]string{
		"hook_event_name": event, "session_id": conversation, "cwd": p.Folder, "prompt": prompt,
	})), "hook", "claude")
}

// fill imports the questions' memories first, so that being new cannot help them.
func (p project) fill(all []question, others []string) {
	var records []map[string]string
	for _, q := range all {
		records = append(records, map[string]string{"text": q.memory, "state": "approved"})
	}
	for _, text := range others {
		records = append(records, map[string]string{"text": text, "state": "approved"})
	}
	output, c := p.run(rig.Must(json.Marshal(map[string]any{"records": records})), "memory", "import", "--yes", "-")
	fmt.Printf("\n%s (%.1f s, %.1f s of CPU)\n", bytes.TrimSpace(output), c.wall.Seconds(), c.cpu.Seconds())
}

func (p project) measure(all []question) {
	costs, found, asked := map[string][]cost{}, map[string]int{}, map[string]int{}
	note := func(name string) func([]byte, cost) []byte {
		return func(output []byte, c cost) []byte {
			costs[name] = append(costs[name], c)
			return output
		}
	}
	var long strings.Builder
	for _, q := range all {
		long.WriteString(q.task + " ")
	}
	for i, q := range all {
		var top []struct{ Text string }
		rig.Check(json.Unmarshal(note("memory search")(p.run(nil, "memory", "search", "--json", "-n", "5", q.task)), &top))
		if asked[q.set]++; slices.ContainsFunc(top, func(r struct{ Text string }) bool { return r.Text == q.memory }) {
			found[q.set]++
		}
		id := fmt.Sprint("c", i)
		note("the program alone (--version)")(p.run(nil, "--version"))
		note("hook: first prompt")(p.hook("UserPromptSubmit", id, q.task))
		note("hook: later prompt")(p.hook("UserPromptSubmit", id, q.task))
		note("hook: first prompt, 2 KB")(p.hook("UserPromptSubmit", id+"long", long.String()))
	}
	for i := range 20 {
		note("memory add")(p.run(nil, "memory", "add", fmt.Sprint("The importer returns an error for file number ", i)))
	}
	for _, name := range slices.Sorted(maps.Keys(costs)) {
		var wall, cpu []float64
		for _, c := range costs[name] {
			wall, cpu = append(wall, c.wall.Seconds()*1e3), append(cpu, c.cpu.Seconds()*1e3)
		}
		fmt.Printf("  %-30s wall %5.1f ms (p95 %5.1f)   CPU %5.1f ms (p95 %5.1f)\n", name, rig.Median(wall), rig.Percentile(wall, 95), rig.Median(cpu), rig.Percentile(cpu, 95))
	}
	for _, set := range slices.Sorted(maps.Keys(asked)) {
		fmt.Printf("  recall@5, %s: %d of %d\n", set, found[set], asked[set])
	}
}

func main() {
	program := flag.String("program", "outrigger", "the built program")
	records := flag.Int("records", 100_000, "in the largest store")
	flag.Parse()
	all := questions()
	for _, size := range []int{0, len(all), 1000, *records} {
		p := project{rig.New(*program, "")}
		defer p.Remove()
		if size == 0 {
			fmt.Println("No memory")
		} else {
			p.fill(all, filler(size-len(all)))
		}
		p.measure(all)
	}
}
