package document

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"
)

// TestMain stands in for a helper that is stuck.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == HelperCommand {
		time.Sleep(time.Hour)
	}
	m.Run()
}

func TestAPDFThatNeverEndsIsGivenUp(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := (Reader{}).Read(ctx, "testdata/report.pdf", 1); err == nil || !strings.Contains(err.Error(), "not read in time") {
		t.Errorf("got %v", err)
	}
}
