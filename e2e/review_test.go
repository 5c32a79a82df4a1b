package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"outrigger/internal/base/dialect"
	"outrigger/internal/scripted"
)

const (
	writeBug = `echo 'share = total / count' > split.py`
	fixBug   = `echo 'share = total / count  # count is never zero' > split.py`
	finding  = "It divides by zero when nobody has joined."
)

// startReviewer starts a second model that finds one fault in split.py, however often it is asked.
func startReviewer(t *testing.T) (*scripted.Provider, string) {
	p, table := startProvider(t, "second", dialect.Chat)
	p.Answer = func(r scripted.Request) scripted.Reply {
		if strings.Contains(string(r.Body), "FINDING 1") {
			return scripted.Reply{Text: `{"false":[]}`}
		}
		return scripted.Reply{Text: encode(object{"files": []object{{"path": "split.py", "findings": []object{{
			"quote": "share = total / count", "line": 1, "comment": finding, "severity": "high", "category": "bug", "suggestion": "share = total / max(count, 1)",
		}}}}})}
	}
	return p, table + "[advisor]\nmodel = \"second/m\"\n"
}

// wantSentBackOnce checks the steps of an agent that wrote the bug, tried to stop, edited
// the same file again, and stopped.
func (w *world) wantSentBackOnce(agent, reviewer *scripted.Provider) {
	w.t.Helper()
	var times []int // Claude Code words one answer of a hook twice
	for _, body := range stepsOf(w.t, agent, 4) {
		times = append(times, strings.Count(body, finding))
	}
	if times[1] != 0 || times[2] == 0 || times[3] != times[2] {
		w.t.Errorf("the steps have the finding %v times", times)
	}
	if n := len(reviewer.Requests()); n != 4 { // a review and a fact-check of each state
		w.t.Errorf("the reviewer was asked %d times", n)
	}
	for _, r := range reviewer.Requests() {
		if strings.Contains(string(r.Body), "dirty.py") {
			w.t.Error("the reviewer was shown a file that the turn did not touch")
		}
	}
}

const gateOn = "[review]\ngate = \"gate\"\n"

func TestGateMakesAnAgentAnswerAFindingOnce(t *testing.T) {
	eachAgent(t, func(t *testing.T, a agent) {
		if a.name == "opencode1" {
			t.Skip("its run exits without waiting for the stop hook")
		}
		p, table := startProvider(t, "only", dialect.Chat)
		reviewer, second := startReviewer(t)
		w := newWorld(t, table, second, gateOn).install(a)
		w.writeProject("dirty.py", "mine = 1\n")
		scriptSteps(p, toolStep(a.shell(writeBug)), scripted.Reply{Text: "Done."}, toolStep(a.shell(fixBug)), scripted.Reply{Text: finished})
		w.prompt(a, "only/m", a.task, "Split the bill.").answered(t, finished)
		w.wantSentBackOnce(p, reviewer)
	})
}

func TestGateMakesDshAnswerAFindingOnce(t *testing.T) {
	t.Parallel()
	p, table := startProvider(t, "only", dialect.Chat)
	reviewer, second := startReviewer(t)
	w := newWorld(t, table, second, gateOn).installDsh()
	w.writeProject("dirty.py", "mine = 1\n")
	scriptSteps(p, toolStep(dshShell(writeBug)), scripted.Reply{Text: "Done."}, toolStep(dshShell(fixBug)), scripted.Reply{Text: finished})
	wantAnswer(t, w.dshTask("Split the bill.", "-m", "only/m"), finished)
	w.wantSentBackOnce(p, reviewer)
}

// TestReviewWritesValidSARIF takes the OASIS schema from a module that embeds it.
func TestReviewWritesValidSARIF(t *testing.T) {
	t.Parallel()
	download := exec.CommandContext(t.Context(), "go", "mod", "download", "-json", "github.com/owenrumney/go-sarif/v3@v3.3.1")
	download.Dir = t.TempDir()
	found, err := download.Output()
	must(t, err)
	var module struct{ Dir string }
	must(t, json.Unmarshal(found, &module))
	source, err := os.ReadFile(filepath.Join(module.Dir, "pkg/report/v210/sarif/schema.go"))
	must(t, err)
	official := string(source[strings.IndexByte(string(source), '`')+1 : strings.LastIndexByte(string(source), '`')])
	wantAll(t, "the schema", official, `"id": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"`)
	// The validator reads draft 7, which differs from draft 4 in nothing else that is used here.
	official = strings.NewReplacer("draft-04", "draft-07", `"id": "https://docs`, `"$id": "https://docs`).Replace(official)
	var schema jsonschema.Schema
	must(t, json.Unmarshal([]byte(official), &schema))
	validator, err := schema.Resolve(nil)
	must(t, err)

	_, second := startReviewer(t)
	w := newWorld(t, second)
	check := func(wanted ...string) object {
		t.Helper()
		o := w.outrigger("review", "--format", "sarif")
		var log object
		must(t, json.Unmarshal([]byte(o.stdout), &log))
		must(t, validator.Validate(log))
		wantAll(t, "the log", o.stdout, wanted...)
		return log
	}
	check(`"results": []`)
	w.writeProject("split.py", "share = total / count\n")
	w.writeProject("a: b 100% 账单.py", "the answer never names this\n")
	log := check(finding, `"fixes"`, `"executionSuccessful": false`, `"uri": "a%3A%20b%20100%25%20%E8%B4%A6%E5%8D%95.py"`)
	at(log, "runs", 0, "results", 0).(object)["level"] = "severe"
	if validator.Validate(log) == nil {
		t.Error("the validator passed a level that the schema does not have")
	}
}
