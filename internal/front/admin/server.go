package admin

import (
	"context"
	"errors"
	"fmt"
	"os"

	"outrigger/internal/front/daemon"
	"outrigger/internal/front/update"
	"outrigger/internal/gateway/route"
)

// OpStatus answers a [Status].
const OpStatus = "status"

// Status describes the server. Only Running and Problem are set if there is none.
type Status struct {
	Running   bool         `json:"running"`
	Problem   string       `json:"problem,omitzero"` // a mistake in the settings, which are then not in force
	Version   string       `json:"version,omitzero"`
	Update    string       `json:"update,omitzero"` // a newer version, as of the last check
	URL       string       `json:"url,omitzero"`
	Team      string       `json:"team_address,omitzero"`         // where a shared gateway listens
	Store     string       `json:"shared_store_problem,omitzero"` // why the replicas' store cannot be reached
	PID       int          `json:"pid,omitzero"`
	Offline   bool         `json:"offline,omitzero"`
	Log       string       `json:"log,omitzero"`
	Active    int          `json:"active_requests,omitzero"`
	Providers []Supply     `json:"providers,omitzero"` // the usable ones
	Model     string       `json:"default_model,omitzero"`
	Unserved  string       `json:"default_model_problem,omitzero"` // why nothing can serve Model
	Routing   route.Status `json:"routing,omitzero"`
}

// A Supply is a usable provider, with the number of models that it lists.
type Supply struct {
	Name   string `json:"name"`
	Models int    `json:"models"`
}

// Status describes the server.
func (s *Service) Status(ctx context.Context) Status {
	state := s.app.State()
	status := Status{
		Running: true, Version: s.app.Version, URL: "http://" + s.server.Address(), PID: os.Getpid(), Offline: s.app.Offline,
		Log: s.app.LogPath(), Active: s.server.Active(), Model: state.Settings.DefaultModel, Routing: s.app.Router.Status(),
	}
	status.Team, status.Update = s.server.TeamAddress(), update.Available(s.app.Home, s.app.Version)
	if state.Problem != nil {
		status.Problem = s.app.Scrub(state.Problem.Error())
	}
	if err := s.app.StoreFailure(); err != nil {
		status.Store = s.app.Scrub(fmt.Sprintf("every request is refused, since the shared store cannot be reached: %v", err))
	}
	if _, err := s.app.Router.Describe(ctx, status.Model); err != nil {
		status.Unserved = err.Error()
	}
	counts := map[string]int{}
	for _, m := range s.app.Catalog.Snapshot(ctx).Models {
		counts[m.Provider]++
	}
	for _, p := range s.app.Providers.All() {
		if p.Blocked == "" {
			status.Providers = append(status.Providers, Supply{p.Name, counts[p.Name]})
		}
	}
	return status
}

func (s *Service) sync(_ context.Context, in daemon.Sync) (daemon.Synced, error) {
	if in.Offline && !s.app.Offline {
		return daemon.Synced{}, errors.New("OUTRIGGER_OFFLINE is set, but the running server was started without it: run `outrigger stop`, then try again")
	}
	s.app.Sync(in.Variables)
	if problem := s.app.State().Problem; problem != nil {
		return daemon.Synced{Problem: s.app.Scrub(problem.Error())}, nil
	}
	return daemon.Synced{}, nil
}

func (s *Service) stop(_ context.Context, in daemon.Stop) (bool, error) {
	return s.server.Stop(in.IfIdle), nil
}
