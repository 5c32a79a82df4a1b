// Package provider knows who can be asked for a model: the presets, what the
// user has set up, the keys, and how to send each provider a request.
package provider

import (
	"net/url"
	"time"

	"outrigger/internal/base/config"
	"outrigger/internal/base/dialect"
)

// A Provider is a preset and the user's settings, resolved. It is never modified.
type Provider struct {
	Name        string
	Title       string
	BaseURL     string
	Protocol    dialect.Protocol
	Contract    string // for media and web search
	Local       bool   // runs on the user's own machine
	Trains      bool   // trains on or logs prompts
	Limits      []config.Limit
	FirstOutput time.Duration // overrides the general timeout when not zero

	// Keys is the pool, in order of preference. A provider that works without a
	// key has one entry that stands for none.
	Keys []Key

	// Blocked is empty if the provider may be used. Otherwise it says why not,
	// and which command the user should run.
	Blocked string
	State   State // the same, for programs

	Preset     *Preset         // never nil
	Site       Site            // the preset's, for the chosen region
	Settings   config.Provider // what the user wrote
	PlanLapsed bool            // Settings.Price was dropped, because the keys are not those that it was said of
	Written    bool            // config.toml has a table for it

	base        *url.URL
	endpoints   map[dialect.Protocol]*url.URL
	credentials map[string]*credential // by Key.ID
}

// A State says whether a provider may be used, or what it lacks first.
type State string

// The states of a provider.
const (
	Ready        State = "ready"
	NeedsKey     State = "needs-key"
	NeedsAccount State = "needs-account"
	NeedsConsent State = "needs-consent" // it trains on prompts, or is a local server that nobody chose
	Refused      State = "off"           // the user said no
	Offline      State = "offline"
)

// Custom reports whether the provider has no preset.
func (p *Provider) Custom() bool { return p.Preset.Name == "" }

// Loopback reports whether the provider listens on this machine. Unlike a Local
// one, it may be a relay to a hosted service.
func (p *Provider) Loopback() bool { return config.Loopback(p.base.Hostname()) }

// HasKey reports whether the pool holds a real credential.
func (p *Provider) HasKey() bool { return len(p.Keys) > 0 && p.Keys[0].ID != noKey }

// A Key names one credential without holding it.
type Key struct {
	ID    string `json:"id"`    // stable across restarts, and safe to store and show
	Label string `json:"label"` // where it came from, for people
}
