package errand

import (
	"testing"
	"time"
)

func TestKlingToken(t *testing.T) {
	const want = "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.eyJpc3MiOiJhY2Nlc3MiLCJleHAiOjI4MDAsIm5iZiI6OTk1fQ.Dc0Rpo3slgqk9HYEdVkrNLVqZL1Es4y0OJij8fBxd8w" // from Python's hmac
	if got := klingToken("access:secret", time.Unix(1000, 0)); got != want {
		t.Errorf("got %s", got)
	}
}
