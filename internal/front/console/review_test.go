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

func TestReviewShowsFindingsBesideTheDiff(t *testing.T) {
	p, settings := free(t, "p", "m")
	b := open(t, `default_model = "p/m"`, settings)
	repo := gittest.In(t, b.folder)
	repo.Commit("split.py", "share = 0\n")
	repo.Write("split.py", "share = total / count\n", ".env", "PLAIN=hunter2\n")
	b.get("review").want(http.StatusOK, "The model is p/m", "No reviews yet")
	b.post("review/inspect", "folder", b.folder).want(http.StatusOK, "2 changed = 1 to review + 1 skipped", ".env credential", "split.py +1 −1")
	b.post("review/start", "folder", b.folder, "commit", "nope").want(http.StatusUnprocessableEntity, "names no commit")

	p.Queue(scripted.Reply{Text: `{"files":[{"path":"split.py","findings":[{"quote":"total / count","comment":"<b>Zero</b>","severity":"high"}]}]}`}, scripted.Reply{Text: `{"false":[]}`})
	b.post("review/start", "folder", b.folder).want(http.StatusOK)
	for deadline := time.Now().Add(time.Minute); !strings.Contains(b.get("review").text(), "Findings: 1") && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	id := regexp.MustCompile(`review-[a-z0-9]{8}`).FindString(b.get("review").want(http.StatusOK, "Complete Findings: 1").body)
	b.post("review/report", "folder", b.folder, "id", id).
		want(http.StatusOK, "1 reviewed + 0 failed + 1 skipped", "High split.py:1", "<b>Zero</b>", "- share = 0", "▶ 1 + share = total / count").lacks("<b>", "hunter2")

	b.post("review/gate", "gate", "record", "threshold", "low").want(http.StatusOK, "Saved.")
	b.post("review/gate", "gate", "always", "threshold", "low").want(http.StatusUnprocessableEntity, "must be one of")
	if !strings.Contains(b.settings(), "record") {
		t.Error(b.settings())
	}
}

func TestAdvisorIsSwitchedOnAndAsked(t *testing.T) {
	p, settings := free(t, "p", "m")
	b := open(t, `default_model = "p/m"`, settings)
	b.get("review?tab=advisor").want(http.StatusOK, "Your code is sent to p/m", "No notes yet").lacks("A second opinion")
	b.post("review/advisor", "key", "enabled", "value", "true").want(http.StatusOK, "A second opinion")
	p.Queue(scripted.Reply{Text: `{"notes":[{"severity":"concern","note":"There are no tests."}]}`})
	b.post("review/ask", "folder", b.folder, "question", "Is it tested?").want(http.StatusOK, "There are no tests.")
	b.get("review?tab=advisor").want(http.StatusOK, "Calls: 1", "Concern Asked for · p/m", "There are no tests.")
}
