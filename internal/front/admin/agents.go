package admin

import (
	"cmp"
	"context"
	"errors"
	"time"

	"outrigger/internal/gateway/route"
	"outrigger/internal/host"
)

// The operations that equip an agent.
const (
	OpAccess = "access" // answers an Access
	OpRotate = "rotate" // replaces the agents' token, and answers the new Access
	OpLineup = "lineup" // takes a Choice, and answers a Lineup
	OpOpen   = "open"   // takes a model, and answers whether an agent may choose it
)

// Access is what an agent needs to reach the gateway.
type Access struct {
	URL   string `json:"url"` // the server's root, without /v1
	Token string `json:"token"`
}

func (s *Service) access(context.Context, none) (Access, error) {
	return Access{URL: "http://" + s.server.Address(), Token: s.app.State().Access.Agent}, nil
}

func (s *Service) rotate(ctx context.Context, _ none) (Access, error) {
	if s.app.Token != "" {
		return Access{}, errors.New("the server takes its token from OUTRIGGER_TOKEN: change or unset that, and run `outrigger stop`")
	}
	if _, err := s.app.Vault.RotateAgent(); err != nil {
		return Access{}, err
	}
	s.app.Sync(nil)
	return s.access(ctx, none{})
}

// A Choice names the models for a launch. Empty names take their defaults.
type Choice struct{ Main, Small, Subagent string }

// A Lineup is a [Choice], resolved.
type Lineup struct {
	Main, Small, Subagent host.Model
	Menu                  []host.Model
	Wait                  time.Duration // the longest that a request may be held
}

func (s *Service) lineup(ctx context.Context, in Choice) (Lineup, error) {
	settings := s.app.State().Settings
	describe := func(name string) (host.Model, error) {
		entry, err := s.app.Router.Describe(ctx, name)
		return hostModel(entry), err
	}
	out := Lineup{Wait: settings.Timeouts.Wait.Duration}
	var err error
	if out.Main, err = describe(cmp.Or(in.Main, settings.DefaultModel)); err != nil {
		return Lineup{}, err
	}
	if out.Subagent, err = describe(cmp.Or(in.Subagent, out.Main.ID)); err != nil {
		return Lineup{}, err
	}
	if out.Small, err = describe(cmp.Or(in.Small, route.AutoFast)); err != nil {
		if in.Small != "" {
			return Lineup{}, err
		}
		out.Small = out.Main
	}
	for _, entry := range s.app.Router.Menu(ctx, false) {
		if entry.Kind != route.KindRoute {
			if _, err := describe(entry.ID); err != nil {
				continue // nothing could serve it
			}
		}
		out.Menu = append(out.Menu, hostModel(entry))
	}
	return out, nil
}

func hostModel(e route.Entry) host.Model {
	return host.Model{ID: e.ID, Window: e.Window, MaxOutput: e.MaxOutput, Images: e.Images, Reasoning: e.Reasoning}
}
