package app

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/go-json-experiment/json"

	"outrigger/internal/base/config"
	"outrigger/internal/base/conversation"
	"outrigger/internal/base/hook"
)

// An Injection is one piece of text that we put before a model, which pays for it
// on every request.
type Injection struct {
	Name   string `json:"name"`
	Bytes  int    `json:"bytes"`
	Digest string `json:"digest"`
}

// Surface lists all that we inject under these settings.
func Surface(ctx context.Context, settings *config.Settings) ([]Injection, error) {
	var all []Injection
	add := func(name, text string) {
		if text != "" {
			all = append(all, Injection{name, len(text), fmt.Sprintf("%.6x", sha256.Sum256([]byte(text)))})
		}
	}
	for _, l := range Tools(settings, nil).Enabled(settings.Features.On).Listings() {
		schema, err := json.Marshal(l.Schema)
		if err != nil {
			return nil, err
		}
		add("tool/"+l.Name, l.Name+l.Description+string(schema))
	}
	local := Local{Settings: func() (*config.Settings, error) { return settings, nil }}
	for _, standing := range local.Pipeline().Standing {
		text, err := standing.Text(ctx, &hook.Event{Kind: hook.Start})
		if err != nil {
			return nil, err
		} else if text != "" {
			add("context/"+standing.Name, conversation.Section{Name: standing.Name, Text: text}.Render(false))
		}
	}
	for _, h := range Hosts() {
		add("prompt/"+h.Command, h.Prompt)
	}
	return all, nil
}
