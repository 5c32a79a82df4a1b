package app

import (
	"os"
	"strings"
	"testing"

	"outrigger/internal/agent/persona"
)

func TestEachFormerToolIsOneOfOursAndInTheManual(t *testing.T) {
	page, err := os.ReadFile("../../docs/moving.md")
	if err != nil {
		t.Fatal(err)
	}
	for former, ours := range persona.Former() {
		if _, err := NewLocal(t.TempDir()).Tools().Find(ours); err != nil {
			t.Errorf("%s: %v", former, err)
		} else if !strings.Contains(string(page), "`"+strings.TrimPrefix(former, "engineering")+"`") {
			t.Errorf("the manual lacks %s", former)
		}
	}
}
