// Package provider knows who can be asked for a model: the presets, what the
// user has set up, the keys, and how to send each provider a request.
package provider

import (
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
	Local       bool // runs on the user's own machine
	Trains      bool // trains on or logs prompts
	Limits      []config.Limit
	FirstOutput time.Duration // overrides the general timeout when not zero

	// Keys is the pool, in order of preference. A provider that works without a
	// key has one entry that stands for none.
	Keys []Key

	// Blocked is empty if the provider may be used. Otherwise it says why not,
	// and which command the user should run.
	Blocked string
}

// A Key names one credential without holding it.
type Key struct {
	ID    string // stable across restarts, and safe to store and show
	Label string // where it came from, for people
}
