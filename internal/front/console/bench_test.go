package console_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"outrigger/internal/app"
	"outrigger/internal/base/config"
	"outrigger/internal/base/llm"
	"outrigger/internal/gateway/ledger"
)

// BenchmarkPages fetches each page over loopback, with 5,000 models and a ledger
// of a million attempts on 30 routes.
func BenchmarkPages(b *testing.B) {
	for _, shape := range []struct {
		name                  string
		days, perConversation int
	}{{"year", 365, 50}, {"month-of-single-requests", 30, 1}} {
		b.Run(shape.name, func(b *testing.B) {
			_, table := free(b, "many", numbered(5000)...)
			home := b.TempDir()
			must(b, os.WriteFile(config.Path(home), []byte(table), 0o600))
			fill(b, home, shape.days, shape.perConversation)
			browser := openHome(b, app.Options{Home: home, Offline: true})
			browser.eventually("models", says("of 5000"))
			for _, page := range append(everyPage, "models?q=model+49&sort=-window", "requests?conversation=7", "usage?days=365", "usage?days=365&by=provider") {
				if !strings.Contains(page, ".csv") {
					b.Run("page="+page, func(b *testing.B) {
						for b.Loop() {
							if r := browser.get(page); r.status != http.StatusOK {
								b.Fatal(r.text())
							}
						}
					})
				}
			}
		})
	}
}

func fill(b *testing.B, home string, days, perConversation int) {
	const attempts = 1_000_000
	l, err := ledger.Open(filepath.Join(home, "ledger.db"), nil)
	must(b, err)
	now, gap := time.Now(), time.Duration(days)*24*time.Hour/attempts
	for i := range attempts {
		a := ledger.Attempt{
			Time: now.Add(-gap * time.Duration(attempts-i)), Request: int64(i + 1), Asked: "auto", Route: fmt.Sprintf("p%d/m%d", i%5, i%30),
			Why: "warm", Conversation: fmt.Sprint(i / perConversation), Usage: llm.Usage{Input: 30000, Output: 400}, Outcome: ledger.OK,
		}
		if i%5000 == 0 {
			a.Outcome = "rate-limited"
		}
		if l.Record(a); i%20000 == 0 {
			must(b, l.Flush())
		}
	}
	must(b, l.Close())
}
