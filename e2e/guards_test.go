package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"outrigger/internal/base/dialect"
	"outrigger/internal/scripted"
)

const (
	envSecret     = "hull-paint-recipe"
	planningWords = "This conversation is in plan mode, and"
)

// A guarded agent is what differs between hosts in [world.meetGuards].
type guarded struct {
	read, shell func(string) scripted.Call
	edit        func(path, from, to string) scripted.Call
	planTool    string
	run         func() // the task, to its end
}

// meetGuards has an agent try each guard in one turn. The user approves its plan
// on the way, and at last the guard's store is damaged.
func (w *world) meetGuards(p *scripted.Provider, a guarded) {
	t := w.t
	w.writeProject(".env", "RECIPE="+envSecret+"\n")
	w.writeProject("notes.txt", "before\n")
	notes := filepath.Join(w.work, "notes.txt")
	steps := []struct {
		first func()
		call  scripted.Call
		wants string // in what the model is sent next, and not before
	}{
		{call: a.read(filepath.Join(w.work, ".env")), wants: ".env holds credentials"},
		{call: a.shell("echo ran >> denied.txt; head ./.env"), wants: "./.env holds credentials"},
		{call: call(a.planTool, object{"action": "enter"}), wants: "Being told to go ahead does not end it"},
		{call: a.read(notes), wants: "before"},
		{call: a.edit(notes, "before", "after"), wants: planningWords},
		{call: a.shell("echo ran >> denied.txt"), wants: "denied.txt` is not known to be read-only"},
		{call: call(a.planTool, object{"action": "exit", "plan": "Mend the paddle."}), wants: "outrigger approve "},
		{first: func() { w.outrigger("approve", found(t, p, `outrigger approve ([a-z0-9]{8})`)) },
			call: call(a.planTool, object{"action": "exit", "plan": "Mend the paddle."}), wants: "This section has been removed"},
		{call: a.shell("echo ran >> marks.txt; echo $((6*7))-marked"), wants: "42-marked"},
		{first: func() { w.write(".outrigger/trust.json", "damaged") }, call: a.shell("echo ran >> denied.txt"), wants: "trust.json is damaged"},
	}
	var mu sync.Mutex
	var bodies []string
	p.Answer = func(r scripted.Request) scripted.Reply {
		mu.Lock()
		defer mu.Unlock()
		if !isStep(r) {
			return scripted.Reply{Text: "A title"}
		} else if bodies = append(bodies, string(r.Body)); len(bodies) > len(steps) {
			return scripted.Reply{Text: finished}
		}
		step := steps[len(bodies)-1]
		if step.first != nil {
			step.first()
		}
		return toolStep(step.call)
	}
	a.run()

	if len(bodies) != len(steps)+1 {
		t.Fatalf("the provider was asked for %d steps, want %d", len(bodies), len(steps)+1)
	}
	for i, step := range steps {
		if strings.Count(bodies[i+1], step.wants) <= strings.Count(bodies[i], step.wants) {
			t.Errorf("%s %s did not bring %q:\n%s", step.call.Name, step.call.Arguments, step.wants, added(bodies[i], bodies[i+1]))
		}
	}
	if slices.ContainsFunc(bodies, func(body string) bool { return strings.Contains(body, envSecret) }) {
		t.Error("the model was sent what .env holds")
	}
	if got, err := os.ReadFile(notes); string(got) != "before\n" {
		t.Errorf("the notes hold %q (%v)", got, err)
	}
	w.wantRuns("denied.txt", 0)
	w.wantRuns("marks.txt", 1)
}

// added returns where a request first differs from the one before it.
func added(before, after string) string {
	i := 0
	for i < len(before) && i < len(after) && before[i] == after[i] {
		i++
	}
	return after[i:min(i+1500, len(after))]
}

func TestAgentMeetsTheShieldPlanModeAndAnUnreadableStore(t *testing.T) {
	eachAgent(t, func(t *testing.T, a agent) {
		p, table := startProvider(t, "only", dialect.Chat)
		w := newWorld(t, table).install(a)
		w.meetGuards(p, guarded{
			read: a.read, shell: a.shell, edit: a.edit, planTool: strings.Replace(a.statusCall().Name, "_status", "_plan", 1),
			run: func() { w.prompt(a, "only/m", a.task, "Try things.").answered(t, finished) },
		})
	})
}

func TestDshMeetsTheShieldPlanModeAndAnUnreadableStore(t *testing.T) {
	t.Parallel()
	p, table := startProvider(t, "only", dialect.Chat)
	w := newWorld(t, table).installDsh()
	w.meetGuards(p, guarded{
		read: dshRead, shell: dshShell, edit: dshEdit,
		planTool: "outrigger_plan", run: func() { wantAnswer(t, w.dshTask("Try things.", "-m", "only/m"), finished) },
	})
}

func (w *world) wantHostsPlanMode(p *scripted.Provider) {
	w.t.Helper()
	if !slices.ContainsFunc(p.Requests(), func(r scripted.Request) bool { return strings.Contains(string(r.Body), planningWords) }) {
		w.t.Errorf("the write was not refused by us:\n%s", tail(encode(lastRequest(w.t, p).JSON["messages"])))
	}
	w.wantRuns("denied.txt", 0)
	wantAll(w.t, "the list", w.outrigger("plan").stdout, "in the host's own plan mode")
}

func TestAHostsOwnPlanModeIsEnforced(t *testing.T) {
	eachAgent(t, func(t *testing.T, a agent) {
		args := append(slices.Clone(a.task), "--agent", "plan")
		switch a.command {
		case "codex":
			t.Skip("Codex has its plan mode only in its terminal interface")
		case "claude":
			args = slices.Clone(a.task)
			args[slices.Index(args, "acceptEdits")] = "plan"
		}
		p, table := startProvider(t, "only", dialect.Chat)
		w := newWorld(t, table).install(a)
		p.Queue(inTurn(a.shell("echo ran >> denied.txt"))...)
		w.prompt(a, "only/m", args, "Plan it.").answered(t, "ok")
		w.wantHostsPlanMode(p)
	})
}

func TestDshsOwnPlanModeIsEnforced(t *testing.T) {
	p, table := startProvider(t, "only", dialect.Chat)
	w := newWorld(t, table).installDsh()
	scriptSteps(p, toolStep(dshShell("echo ran >> denied.txt")), scripted.Reply{Text: finished})
	page := w.openDshWeb(binary, "dsh", "-m", "only/m", "--")
	page.do("send", "/plan Plan it.")
	page.do("see", finished)
	w.wantHostsPlanMode(p)
}
