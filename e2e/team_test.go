package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"outrigger/internal/base/dialect"
	"outrigger/internal/scripted"
)

// Six tasks: a and b both rewrite one line, c needs both, and d, e and f follow.
func TestATeamLosesNoWorkToAConflictAKilledMemberOrAKilledServer(t *testing.T) {
	upstream, table := startProvider(t, "up", dialect.Chat)
	w := newWorld(t, table)
	do := func(program string, args ...string) string {
		t.Helper()
		o := w.run(program, args...)
		if o.err != nil {
			t.Fatal(args, o)
		}
		return o.stdout
	}
	put := func(name, text string) { must(t, os.WriteFile(filepath.Join(w.work, name), []byte(text), 0o600)) }
	put("shared.txt", "first\n")
	put("mine.txt", "first\n")
	do("git", "init", "-q")
	do("git", "add", ".")
	do("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qm", "first")
	put("mine.txt", "staged\n")
	do("git", "add", "mine.txt")
	put("mine.txt", "changed\n")
	put("untracked.txt", "new\n")
	userState := func() string {
		return do("git", "status", "--porcelain") + do("git", "diff") + do("git", "diff", "--cached")
	}
	before := userState()

	var stalled sync.Map
	stalls := make(chan string, 2)
	write := func(name, text string) scripted.Call {
		return scripted.Call{Name: "write", Arguments: encode(object{"path": name, "content": text})}
	}
	upstream.Answer = func(r scripted.Request) scripted.Reply {
		body, task := string(r.Body), "conflict"
		if match := regexp.MustCompile(`Your task, number \d: (\w)`).FindStringSubmatch(body); match != nil {
			task = match[1]
		}
		switch begun := regexp.MustCompile(`(Created|Replaced) \w+\.txt`).MatchString(body); { // the server's death may cut a write short
		case !begun && task == "conflict":
			return scripted.Reply{Calls: []scripted.Call{write("shared.txt", "a and b\n")}}
		case !begun && task <= "b":
			return scripted.Reply{Calls: []scripted.Call{write(task+".txt", task), write("shared.txt", task+"\n")}}
		case !begun:
			return scripted.Reply{Calls: []scripted.Call{write(task+".txt", task)}}
		}
		if _, again := stalled.LoadOrStore(task, true); !again && (task == "b" || task == "d") { // with its file written, and not committed
			stalls <- task
			return scripted.Reply{Fault: scripted.Stall}
		}
		return scripted.Reply{Text: "Changes: " + task + "\nChecks: none"}
	}
	stall := func(want string) {
		select {
		case task := <-stalls:
			if task != want {
				t.Fatal(task, "stalled first")
			}
		case <-time.After(time.Minute):
			t.Fatal(do(w.program, "team"))
		}
	}
	put("../plan.json", `[{"key":"a","title":"a","for":"ada"},{"key":"b","title":"b","for":"bob"},{"key":"c","title":"c","needs":["a","b"]},
		{"key":"d","title":"d","needs":["c"]},{"key":"e","title":"e","needs":["c"],"for":"cy"},{"title":"f","needs":["d","e"]}]`)
	do(w.program, "team", "plan", "../plan.json")
	for _, name := range []string{"ada", "bob", "cy"} {
		do(w.program, "team", "start", name)
	}

	stall("b")
	do(w.program, "jobs", "kill", regexp.MustCompile(`(member-\w+).* bob`).FindStringSubmatch(do(w.program, "jobs"))[1])
	wantAll(t, "the board", do(w.program, "team"), "killed, and holds task 2")
	do(w.program, "team", "recover")

	stall("d")
	var status struct{ PID int }
	must(t, json.Unmarshal([]byte(do(w.program, "status", "--json")), &status))
	server, err := os.FindProcess(status.PID)
	must(t, err)
	must(t, server.Kill())
	wantAll(t, "the board", do(w.program, "team"), "interrupted, and holds task 4")
	do(w.program, "team", "recover")
	do(w.program, "team", "wait")

	wantAll(t, "the board", do(w.program, "team"), "Tasks: 6 done.")
	last := regexp.MustCompile(`done \(@(\w+)\)`).FindStringSubmatch(do(w.program, "team", "show", "6"))[1] // who has the settled conflict
	for _, name := range []string{last, "ada", "bob", "cy"} {
		do(w.program, "team", "merge", name)
	}
	for _, name := range []string{"ada", "bob", "cy"} {
		do(w.program, "worktree", "exit", name)
	}
	if got := do("cat", "a.txt", "b.txt", "c.txt", "d.txt", "e.txt", "f.txt", "shared.txt"); got != "abcdefa and b\n" {
		t.Errorf("the project holds %q", got)
	}
	if after := userState(); after != before {
		t.Errorf("the user's changes were:\n%s\nand are:\n%s", before, after)
	}
	if conflicts := strings.Count(do(w.program, "conversation"), "Settle conflicts in shared.txt"); conflicts != 1 {
		t.Error(conflicts, "conflicts were settled")
	}
}
