package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"outrigger/internal/base/dialect"
	"outrigger/internal/scripted"
)

func TestAnAgentCannotPutItsSubagentOnAPaidRoute(t *testing.T) {
	eachAgent(t, func(t *testing.T, a agent) {
		model, chooses := map[string]string{"codex": "dear/m", "opencode2": "outrigger/dear/m"}[a.name]
		if !chooses {
			t.Skip("its subagents cannot be given a route")
		}
		lead, leadTable := startProvider(t, "lead", dialect.Chat)
		dear, dearTable := startProvider(t, "dear", dialect.Chat)
		w := newWorld(t, leadTable, strings.Replace(dearTable, `"free"`, `"paid"`, 1)).install(a)
		delegate, arguments := a.delegate("Count the paddles."), object{}
		must(t, json.Unmarshal([]byte(delegate.Arguments), &arguments))
		arguments["model"] = model
		lead.Queue(append(inTurn(call(delegate.Name, arguments)), scripted.Reply{Text: finished})...)
		w.prompt(a, "lead/m", a.task, "Delegate.")
		wantAll(t, "the lead's last request", string(lastRequest(t, lead).Body), "dear/m is a paid model", "outrigger approve")
		if n := len(dear.Requests()); n > 0 {
			t.Errorf("the paid route got %d requests", n)
		}
	})
}
