package app

import (
	"fmt"
	"time"

	"outrigger/internal/gateway/commons"
	"outrigger/internal/gateway/route"
)

// openCommons returns the store that replicas share, or nil if the settings name none.
func (a *App) openCommons() (route.Commons, error) {
	name := a.State().Settings.Shared.StoreEnv
	if name == "" {
		return nil, nil
	} else if a.Env[name] == "" {
		return nil, fmt.Errorf("shared.store_env names %s, which is not set: a replica that counted by itself would overspend", name)
	}
	store, err := commons.At(a.Env[name])
	if err != nil {
		return nil, err
	}
	a.store, a.closers = store, append(a.closers, store.Close)
	return store, nil
}

// followCommons keeps an idle replica current, and finds a lost store again, until the function
// that it returns is called.
func (a *App) followCommons() (stop func() error) {
	var failure error
	follow := func() {
		err := a.Router.Sync()
		if err != nil && failure == nil {
			a.Log.Error("the shared store is lost, and requests are refused", "error", err)
		} else if err == nil && failure != nil {
			a.Log.Info("the shared store is back")
		}
		failure = err
	}
	follow() // so that a replica is never ready before it has reached the store
	return every(time.Second, follow)
}

// StoreFailure returns why the shared store cannot be reached. It is nil if it can, or there is none.
func (a *App) StoreFailure() error {
	if a.store == nil {
		return nil
	}
	return a.store.Failure()
}
