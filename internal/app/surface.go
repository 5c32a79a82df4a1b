package app

import (
	"crypto/sha256"
	"fmt"

	"github.com/go-json-experiment/json"

	"outrigger/internal/base/config"
	"outrigger/internal/base/conversation"
	"outrigger/internal/gateway/trim"
)

// An Injection is one piece of text that we put before a model, which pays for it
// on every request.
type Injection struct {
	Name   string `json:"name"`
	Bytes  int    `json:"bytes"`
	Digest string `json:"digest"`
}

// Surface lists the tools that are on under these settings, and all guidance that
// a conversation may be given.
func Surface(settings *config.Settings) ([]Injection, error) {
	var all []Injection
	add := func(name, text string) {
		if text != "" {
			all = append(all, Injection{name, len(text), fmt.Sprintf("%.6x", sha256.Sum256([]byte(text)))})
		}
	}
	local := &Local{Settings: func() (*config.Settings, error) { return settings, nil }}
	tools, err := local.EnabledTools()
	if err != nil {
		return nil, err
	}
	for _, l := range tools.Listings() {
		schema, err := json.Marshal(l.Schema)
		if err != nil {
			return nil, err
		}
		add("tool/"+l.Name, l.Name+l.Description+string(schema))
	}
	for _, standing := range local.Pipeline().Standing {
		if standing.Guidance != "" {
			add("context/"+standing.Name, conversation.Section{Name: standing.Name, Text: standing.Guidance}.Render(false))
		}
	}
	add("context/budget-notices", trim.BudgetGuidance())
	add("context/loop-notice", trim.LoopGuidance)
	for _, h := range Hosts() {
		add("prompt/"+h.Command, h.Prompt)
	}
	return all, nil
}
