package admin

import (
	"context"
	"errors"
)

// The operations that equip an agent.
const (
	OpAccess = "access" // answers an Access
	OpRotate = "rotate" // replaces the agents' token, and answers the new Access
	OpLineup = "lineup" // takes an app.Choice, and answers a host.Lineup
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
