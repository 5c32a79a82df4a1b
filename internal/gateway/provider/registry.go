package provider

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"

	"outrigger/internal/base/config"
	"outrigger/internal/base/vault"
)

// Options configure a [Registry].
type Options struct {
	Vault     *vault.Vault // nil means that no key is stored
	Offline   bool         // contact only loopback providers written in the settings
	UserAgent string
	Transport http.RoundTripper // nil means the network
}

// A Registry holds the providers as last configured, and is the only way out to
// them. It is safe for concurrent use.
type Registry struct {
	vault     *vault.Vault
	offline   bool
	userAgent []string
	transport http.RoundTripper
	public    http.RoundTripper // dials no private address

	mu      sync.Mutex // orders the writers of state and secrets
	state   atomic.Pointer[state]
	secrets atomic.Pointer[secrets]
}

// A state is the outcome of one call to Configure. It is never modified.
type state struct {
	all    []*Provider
	byName map[string]*Provider
	proxy  func(*url.URL) (*url.URL, error)
	other  []string // secrets that are no provider's credential
}

// NewRegistry returns a registry with no providers until it is configured.
func NewRegistry(o Options) *Registry {
	r := &Registry{vault: o.Vault, offline: o.Offline, transport: o.Transport, public: o.Transport}
	r.userAgent = []string{cmp.Or(o.UserAgent, "outrigger")}
	if r.transport == nil {
		r.transport, r.public = r.network(), publicNetwork()
	}
	r.state.Store(&state{proxy: proxyFrom(nil)})
	r.secrets.Store(&secrets{})
	return r
}

// Configure resolves the presets, the settings, the vault and the variables in
// env. On an error the last good state stays.
func (r *Registry) Configure(s *config.Settings, env map[string]string) error {
	if err := Check(s); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()

	stored := &vault.Contents{}
	if r.vault != nil {
		var err error
		if stored, err = r.vault.Read(); err != nil {
			return err
		}
	}
	next := &state{byName: map[string]*Provider{}, proxy: proxyFrom(env)}
	next.other = []string{stored.Access.Person, stored.Access.Agent, stored.Access.Console}
	for _, name := range proxyVariables() {
		next.other = append(next.other, addressSecrets(env[name])...)
	}
	for _, name := range Names(s) {
		p, err := resolve(name, s, env)
		if err != nil {
			return err
		}
		p.gatherKeys(stored.Providers[name], env, r.Get(name))
		if holds, err := r.answerHolds(p, stored); err != nil {
			return err
		} else if !holds {
			p.Settings.Price, p.PlanLapsed = "", true
		}
		p.Trains = p.trainsOnSome()
		p.State, p.Blocked = p.judge(r.offline)
		next.all, next.byName[name] = append(next.all, p), p
		next.other = append(next.other, addressSecrets(p.BaseURL)...)
	}
	r.state.Store(next)
	r.secrets.Store(next.secrets())
	return nil
}

// Get returns the provider of that name, usable or not, or nil if it is neither a
// preset nor in the settings.
func (r *Registry) Get(name string) *Provider { return r.state.Load().byName[name] }

// All returns every provider, in the order of [Names]. The caller must not modify
// the list.
func (r *Registry) All() []*Provider { return r.state.Load().all }

// Variables names the environment variables that Configure reads: those that a
// command hands to the server.
func Variables(s *config.Settings) []string {
	names := proxyVariables()
	for _, p := range Presets() {
		names = append(slices.Concat(names, p.KeyEnv, p.BaseEnv), p.AccountEnv)
	}
	for _, p := range s.Providers {
		names = append(names, p.KeyEnv)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}
