package e2e

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"outrigger/internal/base/dialect"
	"outrigger/internal/scripted"
)

func (w *world) data(args ...string) (result object) {
	w.t.Helper()
	if o := w.outrigger(append(args, "--json")...); json.Unmarshal([]byte(o.stdout), &result) != nil || o.err != nil {
		w.t.Fatalf("%v", o)
	}
	return result
}

func TestCouncilOfRealEnginesFromReviewToAStaleVerdict(t *testing.T) {
	t.Parallel()
	providers, tables := map[string]*scripted.Provider{}, []string{"[council]\nmembers = ['dsh:d/m', 'codex:x/m', 'claude:c/m']\ncross_examine = true"}
	for _, name := range []string{"d", "x", "c"} {
		p, table := startProvider(t, name, dialect.Chat)
		providers[name], tables = p, append(tables, table)
	}
	scriptSteps(providers["d"],
		scripted.Reply{Text: `{"verdict": "revise", "summary": "Nearly.", "findings": [{"severity": "concern", "text": "Zero oars are not refused."}]}`},
		scripted.Reply{Text: `{"verdict": "approve"}`})
	scriptSteps(providers["c"], scripted.Reply{Text: `{"verdict": "approve", "summary": "Sound."}`}, scripted.Reply{Text: `{"verdict": "approve", "agree": [1]}`})
	providers["x"].Answer = func(scripted.Request) scripted.Reply { return scripted.Reply{Status: 400} }
	w := newWorld(t, tables...).installDsh().install(claudeCode())
	must(t, os.Remove(filepath.Join(w.home, "bin", "rg"))) // which each install links
	w.install(codex())
	w.write("plan.md", "1. Refuse a boat with no oars\n")
	w.writeProject("Makefile", "test:\n\tsh boat.sh 2\n")
	w.writeProject("boat.sh", "echo rowing\n")

	c := w.data("council", "review", "Check the oars", "--plan", filepath.Join(w.home, "plan.md"))
	id := text(c["id"])
	var members []string
	for _, m := range list(c["members"]) {
		members = append(members, text(at(m, "engine"))+" "+text(at(m, "status")))
	}
	if c["state"] != "awaiting_approval" || !slices.Equal(members, []string{"dsh completed", "codex failed", "claude completed"}) || len(providers["x"].Requests()) == 0 {
		t.Fatalf("the council: %s", encode(c))
	}
	wantAll(t, "the report", encode(c["report"]), `"consensus":"approve"`, `"agreed_by":["claude:c/m"]`)
	w.await("every member to end", func() bool { return len(w.working()) == 0 })

	wantAll(t, "an early verification", w.outrigger("verify", "--council", id).stderr, "awaiting approval")
	w.data("council", "approve", id)
	w.writeProject("boat.sh", "[ \"$1\" -gt 0 ] || { echo no oars; exit 1; }\n")
	w.data("council", "implemented", id, "--summary", "Zero is refused.")
	r := w.data("verify", "--council", id, "--probe", "sh boat.sh 0", "--expect", "fail", "--contains", "no oars", "--why", "zero oars must be refused")
	if c = w.data("council", "show", id); r["verdict"] != "verified" || c["state"] != "completed" || at(c, "verification", "verdict") != "verified" {
		t.Fatalf("the verification: %s", encode(r))
	}
	w.writeProject("boat.sh", "echo rowing anyway\n")
	for _, r := range []any{w.data("verify", "show"), w.data("council", "show", id)["verification"]} {
		wantAll(t, "the verdict after an edit", encode(r), `"verdict":"unverified"`, `"stale":true`, `"changed":["boat.sh"]`)
	}
}

func TestCouncilMemberCannotWriteRunOrDelegate(t *testing.T) {
	t.Parallel()
	prefixes := map[string]string{"claude": "mcp__outrigger__", "codex": "mcp__outrigger__", "opencode2": "outrigger_"}
	for _, e := range engineRigs() {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			s, table := newStage(t)
			w := newWorld(t, table)
			w.patience = 90 * time.Second
			e.install(w)
			w.write("plan.md", "Add an oar.")
			w.writeProject("boat.txt", "one oar\n")
			ours := func(name string, arguments object) scripted.Call {
				return call(prefixes[e.name]+"outrigger_tool_call", object{"name": name, "arguments": arguments})
			}
			s.calls(`{"verdict": "approve"}`,
				e.edit(filepath.Join(w.work, "boat.txt"), "one oar", "no oars"), e.shell("touch ran.txt"),
				ours("outrigger_team", object{"action": "start"}),
				ours("outrigger_council", object{"action": "review", "objective": "More", "text": "More"}),
				ours("outrigger_verify", object{"probes": []object{{"command": "touch probed.txt", "expect": "pass", "rationale": "none"}}}))
			c := w.data("council", "review", "Row", "--plan", filepath.Join(w.home, "plan.md"), "--member", e.engine+":a/m", "--quorum", "1")
			if m := at(c, "members", 0); at(m, "engine") != e.engine || at(m, "enforced_by") != e.fences {
				t.Errorf("the member: %s", encode(m))
			}
			if left, _ := fs.Glob(os.DirFS(w.work), "*"); !slices.Equal(left, []string{".git", "boat.txt"}) || w.file("boat.txt") != "one oar\n" {
				t.Errorf("the project now holds %v, and the boat %q", left, w.file("boat.txt"))
			}
			for _, name := range []string{"team", "council", "verify"} {
				wantAll(t, "the last step", s.lastStep(), "may not call outrigger_"+name+".")
			}
			if jobs := w.outrigger("jobs", "--json").stdout; strings.Count(jobs, `"kind"`) != 1 {
				t.Errorf("it has started work: %s", jobs)
			}
		})
	}
}
