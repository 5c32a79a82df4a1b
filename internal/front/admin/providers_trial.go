package admin

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"outrigger/internal/base/llm"
	"outrigger/internal/base/pattern"
	"outrigger/internal/gateway/catalog"
	"outrigger/internal/gateway/provider"
	"outrigger/internal/gateway/route"
)

// OpTrial takes a [Trial], and answers a list of [Check].
const OpTrial = "trial"

const (
	keyTimeout   = 70 * time.Second // a key_command may wait a minute for the user
	replyTimeout = 3 * time.Minute
)

// TrialConversation is the conversation of the requests that test a model.
const TrialConversation = "provider-test"

// A Trial asks whether a provider works. It costs nothing unless it names a paid
// model.
type Trial struct{ Provider, Model string }

// The outcomes of a [Check].
const (
	Passed  = "ok"
	Failed  = "failed"
	Skipped = "skipped"
)

// A Check is one step of a trial.
type Check struct {
	Provider string `json:"provider"`
	Step     string `json:"step"`
	Outcome  string `json:"outcome"`
	Detail   string `json:"detail"`
}

// Trial tests a provider, and ends its cooldowns.
func (s *Service) Trial(ctx context.Context, in Trial) (checks []Check, err error) {
	p := s.app.Providers.Get(in.Provider)
	if p == nil {
		return nil, provider.Unknown(s.app.State().Settings, in.Provider)
	}
	note := func(step, detail string, err error) {
		check := Check{p.Name, step, Passed, detail}
		if err != nil {
			check.Outcome, check.Detail = Failed, s.app.Scrub(err.Error())
		}
		checks = append(checks, check)
	}
	if p.Blocked != "" {
		note("settings", "", errors.New(p.Blocked))
		return checks, nil
	}
	p.Forget()
	s.app.Router.Forget(p.Name)

	err = s.app.Catalog.Refresh(ctx, p.Name)
	rows := rowsOf(s.app.Catalog.Snapshot(ctx), p.Name)
	if p.Preset.HasDirectory() {
		note("directory", fmt.Sprintf("models: %d", len(rows)), err)
	}
	if p.HasKey() && (p.Preset.Balance != "" || len(p.Keys) > 1 && p.Preset.HasDirectory()) {
		for _, key := range p.Keys {
			detail, err := s.tryKey(ctx, p, key)
			note("key "+key.ID, detail, err)
		}
	}
	if p.Preset.NoChat {
		return append(checks, Check{p.Name, "reply", Skipped, "it has no chat models: try it with `outrigger media` or `outrigger search`"}), nil
	}
	model := strings.TrimPrefix(in.Model, p.Name+"/")
	if model == "" {
		model = bestFree(rows)
	}
	if model == "" {
		advice := fmt.Sprintf("no model is known to be free; `outrigger provider test %s -m MODEL` pays for one short reply", p.Name)
		return append(checks, Check{p.Name, "reply", Skipped, advice}), nil
	}
	took, err := s.tryModel(ctx, p.Name+"/"+model)
	note("reply", fmt.Sprintf("%s answered in %s", model, took.Round(time.Millisecond)), err)
	return checks, nil
}

func rowsOf(snapshot *catalog.Snapshot, name string) (rows []*catalog.Model) {
	for _, m := range snapshot.Models {
		if m.Provider == name {
			rows = append(rows, m)
		}
	}
	return rows
}

// bestFree returns the id that "auto" would favour among rows, or "".
func bestFree(rows []*catalog.Model) string {
	for _, preferred := range append(route.Preference(), "*") {
		for _, m := range rows {
			if m.Class != catalog.Paid && !m.Hidden && pattern.Match(preferred, m.Route()) {
				return m.ID
			}
		}
	}
	return ""
}

// tryKey makes the cheapest request that shows what becomes of one key of a pool.
func (s *Service) tryKey(ctx context.Context, p *provider.Provider, key provider.Key) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, keyTimeout)
	defer cancel()
	if p.Preset.Balance == "" {
		var ignored any
		return key.Label + ": not refused by the directory", s.app.Providers.Query(ctx, p, key, p.Preset.DirectoryPath(), nil, &ignored)
	}
	dollars, known, err := s.app.Providers.Balance(ctx, p, key)
	switch {
	case !known:
		return key.Label + ": accepted", err
	case dollars == 0:
		return key.Label + ": no balance left; top up at " + p.Site.TopUpPage, nil
	}
	return fmt.Sprintf("%s: $%.2f left", key.Label, dollars), nil
}

func (s *Service) tryModel(ctx context.Context, name string) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	began := time.Now()
	err := s.app.Gateway.Complete(ctx, &llm.Request{
		Model: name, Stream: true, MaxOutput: 64, Conversation: TrialConversation,
		Messages: []llm.Message{{Role: llm.User, Parts: []llm.Part{{Text: "Reply with the one word: ok"}}}},
	}, func(llm.Event) error { return nil })
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("%s gave no reply within %s", name, replyTimeout)
	}
	return time.Since(began), err
}
