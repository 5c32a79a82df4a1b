package console_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"outrigger/internal/scripted"
	"outrigger/internal/workspace/git/gittest"
)

func TestCouncilGoesFromAPlanToAStaleVerdict(t *testing.T) {
	p, settings := free(t, "p", "m", "n")
	b := open(t, `council.members = ["builtin:p/m", "builtin:p/n"]`, settings)
	p.Answer = func(r scripted.Request) scripted.Reply {
		return scripted.Reply{Text: `{"verdict":"revise","summary":"From ` + r.Model + `","findings":[{"severity":"blocker","text":"<b>Zero</b>"}]}`}
	}
	repo := gittest.In(t, b.folder)
	repo.Commit("Makefile", "test:\n\tgrep oar boat.txt\n", "boat.txt", "one oar\n")
	until := func(part, text string) reply {
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
			if r := b.post("council/"+part, "folder", b.folder); strings.Contains(r.text(), text) || time.Now().After(deadline) {
				return r.want(http.StatusOK, text)
			}
		}
	}
	b.get("council").want(http.StatusOK, "Draft plan", "quorum of 2")
	b.post("council/seat", "engine", "absent", "value", "true").want(http.StatusUnprocessableEntity, "not ready")
	b.post("council/review", "folder", b.folder, "objective", "Row", "plan", " ").want(http.StatusUnprocessableEntity, "needs a plan")
	b.post("council/review", "folder", b.folder, "objective", "Row", "plan", "- Add an oar").want(http.StatusOK)
	page := until("councils", "Awaiting approval").want(http.StatusOK, "Consensus Revise", "From m", "From n", "<b>Zero</b>").lacks("<b>")
	id := regexp.MustCompile(`council-[a-z0-9]{8}`).FindString(page.text())

	b.post("council/export", "folder", b.folder, "id", id).want(http.StatusUnprocessableEntity, "cannot be exported")
	b.post("council/step", "folder", b.folder, "id", id, "step", "approve").want(http.StatusOK)
	b.post("council/export", "folder", b.folder, "id", id).want(http.StatusOK, "tasks.md")
	repo.Write("boat.txt", "two oars\n")
	b.post("council/step", "folder", b.folder, "id", id, "step", "implemented", "summary", "Added").want(http.StatusOK)
	b.post("council/verify", "folder", b.folder, "council", id, "command", "grep one boat.txt", "expect", "fail", "rationale", "the old line stays").want(http.StatusOK)
	until("councils", "Completed").want(http.StatusOK, "Verified", "make test", "exit 1")

	repo.Write("boat.txt", "no oars\n")
	until("verifications", "Unverified Stale").want(http.StatusOK, "boat.txt changed")
	until("councils", "Completed Stale")
}
