package shared

import (
	"fmt"
	"math"
	"net/http"
	"runtime"
	"runtime/metrics"
	"strings"
	"time"

	"outrigger/internal/gateway/ledger"
)

// metrics answers in Prometheus's text format. Each figure is one that the ledger or the router has anyway.
func (d *Door) metrics(w http.ResponseWriter, r *http.Request) {
	totals, err := d.app.Ledger.Totals(r.Context(), ledger.ByModel, time.Time{})
	if err != nil {
		http.Error(w, d.app.Scrub(err.Error()), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	family := func(name, kind, help string) func(value any, labels ...string) {
		fmt.Fprintf(w, "# HELP outrigger_%s %s\n# TYPE outrigger_%[1]s %[3]s\n", name, help, kind)
		return func(value any, labels ...string) {
			var pairs []string
			for i := 0; i < len(labels); i += 2 {
				pairs = append(pairs, labels[i]+`="`+escape.Replace(labels[i+1])+`"`)
			}
			if dollars, is := value.(float64); is {
				value = math.Round(dollars*1e9) / 1e9 // sums differ in their last digits by their order
			}
			fmt.Fprintf(w, "outrigger_%s{%s} %v\n", name, strings.Join(pairs, ","), value)
		}
	}
	attempts := family("attempts_total", "counter", "Calls of providers by this replica.")
	for _, t := range totals {
		attempts(t.Answered, "route", t.Name, "outcome", "answered")
		attempts(t.Failed, "route", t.Name, "outcome", "failed")
		attempts(t.Attempts-t.Answered-t.Failed, "route", t.Name, "outcome", "cancelled")
	}
	tokens := family("tokens_total", "counter", "Tokens through this replica.")
	for _, t := range totals {
		tokens(t.Input, "route", t.Name, "kind", "input")
		tokens(t.Output, "route", t.Name, "kind", "output")
	}
	cost := family("cost_dollars_total", "counter", "US dollars spent by this replica.")
	for _, t := range totals {
		cost(t.Cost, "route", t.Name)
	}
	status := d.app.Router.Status()
	spent := family("person_month_dollars", "gauge", "US dollars that a person has spent this month, on every replica.")
	for _, use := range status.People {
		spent(use.Month, "person", use.Name)
	}
	up, heap := 1, []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	if metrics.Read(heap); d.app.StoreFailure() != nil {
		up = 0
	}
	family("store_up", "gauge", "Whether the shared state can be reached.")(up)
	family("cooldowns", "gauge", "Routes and providers that are cooling.")(len(status.Cooldowns))
	family("requests_active", "gauge", "The team's requests under way.")(d.Active())
	family("requests_waiting", "gauge", "Requests that wait for a route.")(len(status.Waiting))
	family("goroutines", "gauge", "Goroutines.")(runtime.NumGoroutine())
	family("heap_live_bytes", "gauge", "Memory in use after the last collection.")(heap[0].Value.Uint64())
}
