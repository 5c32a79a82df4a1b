package app

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"strings"
	"time"

	"outrigger/internal/base/config"
	"outrigger/internal/base/vault"
)

// watchInterval is how long an edit by hand can take to apply. Commands do not
// wait for it: they call Sync.
const watchInterval = 250 * time.Millisecond

// Sync takes a command's key and proxy variables, and applies them along with any
// change on disk. A variable that the command lacks keeps its value, so that a
// command in one terminal cannot take a key from an agent in another.
func (a *App) Sync(variables map[string]string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	changed := false
	for name, value := range variables {
		if a.Env[name] != value && !isOurs(value, a.State().Access.Agent) {
			a.Env[name], changed = value, true
		}
	}
	stamps := a.stat()
	if !changed && unchanged(stamps[0], a.stamps[0]) && unchanged(stamps[1], a.stamps[1]) {
		return
	}
	a.stamps = stamps // taken before reading, so that a change meanwhile is seen next time

	state, err := a.load()
	if err != nil {
		a.Log.Error("keeping the last good settings", "error", err)
		state = a.fallback(err)
	}
	a.Catalog.Configure(state.Settings)
	a.state.Store(state)
}

// load reads the settings and credentials, and gives them to the providers.
func (a *App) load() (*State, error) {
	settings, err := config.Load(a.Home)
	if err != nil {
		return nil, err
	}
	return a.apply(settings)
}

// fallback keeps the last good settings. A removed key or a rotated token still
// takes effect, whatever is wrong in config.toml.
func (a *App) fallback(problem error) *State {
	state := *a.State()
	if fresh, err := a.apply(state.Settings); err == nil {
		state = *fresh
	}
	state.Problem = problem
	return &state
}

func (a *App) apply(settings *config.Settings) (*State, error) {
	stored, err := a.Vault.Read() // which, unlike Access, cannot bring a deleted home back
	if err != nil {
		return nil, err
	}
	access := stored.Access
	if access.Person == "" || access.Agent == "" || access.Console == "" {
		access = a.State().Access // until the next command makes new ones
	}
	if access.Agent = cmp.Or(a.Token, access.Agent); access.Agent == access.Person {
		return nil, errors.New("OUTRIGGER_TOKEN holds the person's token, which no agent may have: unset it, or choose another")
	}
	maps.DeleteFunc(a.Env, func(_, value string) bool { return isOurs(value, access.Agent) })
	if err := a.Providers.Configure(settings, maps.Clone(a.Env)); err != nil {
		return nil, err
	}
	return &State{Settings: settings, Access: access}, nil
}

// isOurs reports whether a variable holds our own token. After `outrigger env`,
// OPENAI_API_KEY does, and it must not be taken for a key and sent to OpenAI.
func isOurs(value, agentToken string) bool {
	return value == agentToken || strings.HasPrefix(value, vault.AgentPrefix) // one since rotated
}

func (a *App) stat() (stamps [2]os.FileInfo) {
	for i, path := range []string{config.Path(a.Home), a.Vault.Path()} {
		stamps[i], _ = os.Stat(path) // nil if it is missing; reading it reports anything worse
	}
	return stamps
}

func unchanged(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// watch applies changes on disk until the function that it returns is called.
func (a *App) watch() (stop func() error) {
	return every(watchInterval, func() {
		a.Sync(nil)
		a.expireCaptures()
		a.Gateway.Trimmer.Rest()
	})
}

// every does something at intervals, until the function that it returns is called.
func every(interval time.Duration, do func()) (stop func() error) {
	quit, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		for tick := time.Tick(interval); ; {
			select {
			case <-tick:
				do()
			case <-quit:
				return
			}
		}
	}()
	return func() error {
		close(quit)
		<-done
		return nil
	}
}

func (a *App) expireCaptures() {
	var age time.Duration // switching capture off forgets everything
	if c := a.State().Settings.Console; c.Capture {
		age = c.CaptureFor.Duration
	}
	a.Gateway.Captures.Expire(age)
}
