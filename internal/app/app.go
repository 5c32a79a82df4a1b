// Package app is the only wiring: it opens the server's parts, keeps them in step
// with the settings and credentials on disk, and closes them in order.
package app

import (
	"errors"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"outrigger/internal/agent/run"
	"outrigger/internal/base/config"
	"outrigger/internal/base/job"
	"outrigger/internal/base/secret"
	"outrigger/internal/base/vault"
	"outrigger/internal/gateway"
	"outrigger/internal/gateway/catalog"
	"outrigger/internal/gateway/commons"
	"outrigger/internal/gateway/ledger"
	"outrigger/internal/gateway/provider"
	"outrigger/internal/gateway/route"
	"outrigger/internal/gateway/trim"
	"outrigger/internal/workspace/lsp"
	"outrigger/internal/workspace/relay"
)

// Options are fixed for the life of an [App].
type Options struct {
	Home    string
	Version string
	Offline bool              // contact only the loopback providers in config.toml
	Token   string            // the agents' token; empty means the generated one
	Env     map[string]string // where keys and proxies are looked for
}

// An App is the running product.
type App struct {
	Options

	URL       string // the server's root, without /v1, once it listens
	Log       *slog.Logger
	Vault     *vault.Vault
	Providers *provider.Registry
	Catalog   *catalog.Catalog
	Ledger    *ledger.Ledger
	Router    *route.Router
	Gateway   *gateway.Gateway
	Local     *Local // under the settings in force

	store           *commons.Valkey // nil unless replicas share one
	languageServers lsp.Pool
	mcpServers      lazy[relay.Pool]
	loans           relay.Loans
	hiring          sync.Mutex // held while a member of a team is started or stopped
	jobs            lazy[job.Registry]
	runs            lazy[run.Manager]

	state   atomic.Pointer[State]
	closers []func() error

	mu     sync.Mutex // held while a change is applied; guards Env and stamps
	stamps [2]os.FileInfo
}

// A State is what is now in force. It is never modified.
type State struct {
	Settings *config.Settings
	Access   vault.Access
	Problem  error // why what is on disk is not in force; nil if it is
}

// Open opens every part. The caller must be the home's only server.
func Open(o Options) (*App, error) {
	a := &App{Options: o, Vault: vault.Open(o.Home)}
	a.Env = map[string]string{}
	maps.Copy(a.Env, o.Env)
	if err := a.open(); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

func (a *App) open() error {
	a.Providers = provider.NewRegistry(provider.Options{Vault: a.Vault, Offline: a.Offline, UserAgent: "outrigger/" + a.Version})
	access, err := a.Vault.Access()
	if err != nil {
		return err
	}
	a.state.Store(&State{Access: access})
	a.stamps = a.stat()
	state, err := a.load()
	if err != nil {
		return err
	}
	a.state.Store(state)

	file, err := openLog(a.LogPath(), logLimit, a.Scrub)
	if err != nil {
		return err
	}
	a.closers = append(a.closers, file.Close)
	a.Log = slog.New(slog.NewTextHandler(file, nil))

	if a.Catalog, err = catalog.Open(a.path("catalog.db"), a.Providers, catalog.Options{Offline: a.Offline, Log: a.Log}); err != nil {
		return err
	}
	a.closers = append(a.closers, a.Catalog.Close)
	a.Catalog.Configure(state.Settings)

	if a.Ledger, err = ledger.Open(a.path("ledger.db"), a.Log); err != nil {
		return err
	}
	a.closers = append(a.closers, a.Ledger.Close)

	sharing, err := a.openCommons()
	if err != nil {
		return err
	}
	a.Router, err = route.Open(route.Options{
		Commons: sharing, Team: state.Settings.Shared.Listen != "",

		Path: a.path("routing.db"), Catalog: a.Catalog, Providers: a.Providers, Ledger: a.Ledger, Log: a.Log, Elsewhere: a.handoffOffer,
	})
	if err != nil {
		return err
	}
	a.closers = append(a.closers, a.Router.Close)
	if sharing != nil {
		a.closers = append(a.closers, a.followCommons())
	}

	a.Local = NewLocal(a.Home)
	a.Local.Settings = func() (*config.Settings, error) { return a.State().Settings, nil }
	a.Local.server, a.Local.Open = a, a.OpenToAgents

	a.Gateway = gateway.New(gateway.Options{
		Router: a.Router, Providers: a.Providers, Catalog: a.Catalog, Masker: secret.NewMasker(state.Access.MaskKey),
		Trimmer: trim.New(a.Local.Recall, state.Access.MaskKey), Log: a.Log,
	})
	a.closers = append(a.closers, a.Local.Close, a.languageServers.Close, a.mcpServers.closer((*relay.Pool).Close), a.watch(),
		a.runs.closer((*run.Manager).Shut), a.jobs.closer((*job.Registry).Close))

	if _, err := os.Stat(a.path(jobsFile)); err == nil { // one may have a ticket to take up
		if _, err := a.Jobs(); err != nil {
			a.Log.Error("opening the jobs", "error", err)
		}
	}
	return nil
}

// Working returns how many jobs and turns are under way.
func (a *App) Working() int {
	return a.jobs.count((*job.Registry).Live) + a.runs.count((*run.Manager).Busy)
}

// StopWork interrupts every job and turn, and waits until each has recorded that.
func (a *App) StopWork() error {
	return errors.Join(a.jobs.closer((*job.Registry).Stop)(), a.runs.closer((*run.Manager).Stop)())
}

// Close saves what is still in memory. Requests must have ended.
func (a *App) Close() (err error) {
	for _, closePart := range slices.Backward(a.closers) {
		err = errors.Join(err, closePart())
	}
	a.closers = nil
	return err
}

// State returns what is now in force. It is cheap enough for every request.
func (a *App) State() *State { return a.state.Load() }

// LogPath returns the name of the log file.
func (a *App) LogPath() string { return a.path("server.log") }

// Scrub removes providers' keys and our own tokens from text.
func (a *App) Scrub(text string) string {
	if len(a.Token) >= 8 { // one such as "x" would match ordinary words
		text = strings.ReplaceAll(text, a.Token, provider.Redacted)
	}
	return a.Providers.Scrub(text)
}

// withoutKeys is [App.Scrub] for an agent's own words and work, which it otherwise leaves as
// they are: a URL there may be an example, and a short key an ordinary word.
func (a *App) withoutKeys(text string) string {
	for _, key := range append(slices.Clone(a.Providers.Secrets()), a.Token) {
		if len(key) > 12 {
			text = strings.ReplaceAll(text, key, provider.Redacted)
		}
	}
	return text
}

func (a *App) path(name string) string { return filepath.Join(a.Home, name) }
