package review_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"outrigger/internal/agent/review"
	"outrigger/internal/agent/review/report"
	"outrigger/internal/base/config"
	"outrigger/internal/workspace/git/gittest"
)

func TestGateAdmitsEachStateOnce(t *testing.T) {
	t.Parallel()
	g := review.Gate{Home: t.TempDir(), Conversation: "c"}
	for i, step := range []struct {
		files []string
		want  bool
	}{
		{nil, false}, {[]string{"go.sum", "1", "2"}, false}, {[]string{"a", "1", "2"}, true}, {[]string{"a", "1", "2"}, false},
		{[]string{"a", "1", "3"}, true}, {[]string{"a", "1", "2"}, false},
		{[]string{".dsh/review.json", "{}", `{"exclude":["**"]}`, "b", "1", "2"}, true}, // a turn cannot exempt itself
	} {
		if got, err := g.Admit(change(t, step.files...)); got != step.want || err != nil {
			t.Errorf("step %d: %v, %v", i, got, err)
		}
	}
}

func TestGateTellsOnceAboveTheThresholdAndCoolsDown(t *testing.T) {
	t.Parallel()
	g := review.Gate{Home: t.TempDir(), Conversation: "c", Settings: config.Default().Review}
	r, now := &report.Report{}, time.Now()
	for i, step := range []struct {
		mode, adds   string
		severity     report.Severity
		after        time.Duration
		told, urgent bool
	}{
		{"gate", "small", report.Medium, 0, false, false}, {"gate", "first", report.High, 0, true, true},
		{"gate", "second", report.Critical, time.Minute, true, false}, {"gate", "third", report.High, 2 * time.Minute, true, true},
		{"record", "fourth", report.High, time.Hour, false, false},
	} {
		g.Settings.Gate, r.Findings = step.mode, append(r.Findings, report.Finding{Path: step.adds, Severity: step.severity})
		r.Order()
		letter, err := g.Letter(r, now.Add(step.after))
		if err != nil || strings.Contains(letter.Text, step.adds+" (") != step.told || letter.Urgent != step.urgent || strings.Count(letter.Text, "\n[") > 1 {
			t.Errorf("step %d: %+v, %v", i, letter, err)
		}
	}
}

func TestCacheThatTheRepositoryFeedsIsRefused(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	repo.Commit("fed/0.review.json", "{}", "link", "")
	for folder, refused := range map[string]bool{"/fed": true, "/FED": true, "/link/cache": true, "": true, "/fe": false, "/../elsewhere": false} {
		if err := review.Cache(filepath.Clean(repo.Root+folder)).Vet(t.Context(), repo.Root); (err != nil) != refused {
			t.Errorf("%s: %v", folder, err)
		}
	}
}
