package app_test

import (
	"os"
	"strings"
	"testing"

	"outrigger/internal/app"
	"outrigger/internal/base/config"
	"outrigger/internal/base/hook"
)

func TestTheResponseLanguageIsStandingContext(t *testing.T) {
	home := t.TempDir()
	told := func(settings string) string {
		if err := os.WriteFile(config.Path(home), []byte(settings), 0o600); err != nil {
			t.Fatal(err)
		}
		l := app.NewLocal(home)
		defer l.Close()
		return l.Pipeline().Decide(t.Context(), &hook.Event{Kind: hook.Prompt, Conversation: "c"}).Context
	}
	if got := told(""); strings.Contains(got, "language") {
		t.Errorf("unasked, the agent is told %q", got)
	}
	if got := told(`response_language = "简体中文"`); !strings.Contains(got, "in 简体中文.") {
		t.Errorf("the agent is told %q", got)
	}
	if got := told(""); !strings.Contains(got, "response-language") || strings.Contains(got, "中文") {
		t.Errorf("it is not withdrawn: %q", got)
	}
}
