// Package config defines Outrigger's settings, reads them from config.toml and
// edits that file without disturbing what the user wrote.
package config

import (
	"time"

	"outrigger/internal/base/dialect"
)

// Settings is everything in config.toml, with defaults filled in. A loaded
// value is never modified.
type Settings struct {
	Version      int                 `toml:"version"` // of the file's format
	Listen       string              `toml:"listen"`
	Language     string              `toml:"language"`      // "en" or "zh"; empty follows the locale
	DefaultModel string              `toml:"default_model"` // what launchers attach
	Mask         string              `toml:"mask"`          // "training" or "all": the routes on which secrets are masked
	Timeouts     Timeouts            `toml:"timeouts"`
	Budget       Budget              `toml:"budget"`
	Routing      Routing             `toml:"routing"`
	Models       Models              `toml:"models"`
	Features     Features            `toml:"features"`
	Guard        Guard               `toml:"guard"`
	Checkpoints  Checkpoints         `toml:"checkpoints"`
	Graph        Graph               `toml:"graph"`
	Providers    map[string]Provider `toml:"providers"`
	Groups       map[string]Group    `toml:"groups"`

	source *Document // what was parsed, for locating mistakes; nil for the defaults
}

// Timeouts bound the waiting for providers.
type Timeouts struct {
	FirstOutput Duration `toml:"first_output"` // from sending to the first output
	Stall       Duration `toml:"stall"`        // silence once output has begun
	Reasoning   Duration `toml:"reasoning"`    // without output, while the provider shows that it is working
	Wait        Duration `toml:"wait"`         // for a route to return, when all are cooling
}

// A Budget caps spending in US dollars, by the local calendar. Nil means no cap.
type Budget struct {
	Daily   *float64 `toml:"daily"`
	Monthly *float64 `toml:"monthly"`
}

// Routing ranks the routes of "auto" and "auto-fast" by patterns, best first.
type Routing struct {
	Prefer     []string `toml:"prefer"`
	PreferFast []string `toml:"prefer_fast"`
}

// Models overrides which rows the catalog shows, by patterns over routes.
type Models struct {
	Hide []string `toml:"hide"`
	Show []string `toml:"show"`
}

// A Provider adjusts a preset, or describes a server that has none.
type Provider struct {
	BaseURL     string           `toml:"base_url"`
	Protocol    dialect.Protocol `toml:"protocol"`
	KeyEnv      string           `toml:"key_env"`
	KeyCommand  string           `toml:"key_command"`
	Price       string           `toml:"price"` // "free" or "paid"
	Trains      *bool            `toml:"trains"`
	Allowed     *bool            `toml:"allowed"` // the user's yes or no; nil until asked
	Region      string           `toml:"region"`
	Account     string           `toml:"account"` // for a preset whose address holds an account id
	Limits      []Limit          `toml:"limits"`
	Quirks      []dialect.Quirk  `toml:"quirks"`
	FirstOutput Duration         `toml:"first_output"`
	Models      map[string]Model `toml:"models"`
	Device      *DeviceFlow      `toml:"device"`
}

// A Model states facts about one model, which beat every directory.
type Model struct {
	Window      int              `toml:"window"`
	MaxOutput   int              `toml:"max_output"`
	Tools       *bool            `toml:"tools"`
	Images      *bool            `toml:"images"`
	Reasoning   *bool            `toml:"reasoning"`
	InputPrice  *float64         `toml:"input_price"` // US dollars per million tokens
	OutputPrice *float64         `toml:"output_price"`
	Protocol    dialect.Protocol `toml:"protocol"`
	Quirks      []dialect.Quirk  `toml:"quirks"`
}

// A Limit is one allowance: so many requests or tokens in each period.
type Limit struct {
	Requests int      `toml:"requests"`
	Tokens   int      `toml:"tokens"`
	Per      Duration `toml:"per"`
	Zone     string   `toml:"zone"`       // resets on this time zone's clock; empty means a rolling window
	PerModel bool     `toml:"each_model"` // counted for each model, not across them
	FreeOnly bool     `toml:"free_only"`  // counts and limits only free models
}

// A DeviceFlow is an OAuth device authorization (RFC 8628) for signing in.
type DeviceFlow struct {
	ClientID  string   `toml:"client_id"`
	DeviceURL string   `toml:"device_url"`
	TokenURL  string   `toml:"token_url"`
	Scopes    []string `toml:"scopes"`
}

// A Group is a model name that stands for routes, tried in order.
type Group struct {
	Routes []string `toml:"routes"`
	Budget Budget   `toml:"budget"`
}

// Default returns the settings of an empty file.
func Default() *Settings {
	return &Settings{
		Version:      version,
		Listen:       "127.0.0.1:8941",
		DefaultModel: "auto",
		Mask:         "training",
		Features:     allFeatures(),
		Guard:        defaultGuard(),
		Checkpoints:  defaultCheckpoints(),
		Graph:        defaultGraph(),
		Timeouts: Timeouts{
			FirstOutput: Duration{90 * time.Second},
			Stall:       Duration{90 * time.Second},
			Reasoning:   Duration{10 * time.Minute},
			Wait:        Duration{70 * time.Minute},
		},
	}
}
