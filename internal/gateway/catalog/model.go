// Package catalog lists the models of every usable provider, with what is known
// of each. It answers at once from what it has stored, and refreshes behind.
package catalog

import (
	"outrigger/internal/base/config"
	"outrigger/internal/base/dialect"
	"outrigger/internal/base/llm"
)

// A Class says what using a model costs.
type Class string

// The price classes. Whatever is not known to be free is Paid.
const (
	Free  Class = "free"
	Local Class = "local"
	Paid  Class = "paid"
)

// An Ability is known to be present, known to be absent, or unknown.
type Ability string

// The states of an ability.
const (
	Unknown Ability = ""
	Yes     Ability = "yes"
	No      Ability = "no"
)

// A Price is in US dollars per million tokens.
type Price struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cache_read,omitzero"`  // zero means as Input
	CacheWrite float64 `json:"cache_write,omitzero"` // zero means as Input
}

// Of returns the cost of a call in US dollars.
func (p Price) Of(u llm.Usage) float64 {
	orInput := func(price float64) float64 {
		if price == 0 {
			return p.Input
		}
		return price
	}
	fresh := max(u.Input-u.CacheRead-u.CacheWrite, 0)
	return (float64(fresh)*p.Input + float64(u.CacheRead)*orInput(p.CacheRead) +
		float64(u.CacheWrite)*orInput(p.CacheWrite) + float64(u.Output)*p.Output) / 1e6
}

// A Model is one row of the catalog. Zero numbers are unknown.
type Model struct {
	Provider  string         `json:"provider"`
	ID        string         `json:"model"`
	Name      string         `json:"name,omitzero"`
	Class     Class          `json:"class"`
	Price     *Price         `json:"price,omitzero"`      // nil if unknown, or if nothing is charged
	UnitPrice *float64       `json:"unit_price,omitzero"` // of an image, a second of video or a request; nil if unknown
	Makes     config.Product `json:"makes,omitzero"`      // empty for a chat model
	Window    int            `json:"window,omitzero"`
	MaxOutput int            `json:"max_output,omitzero"`
	Tools     Ability        `json:"tools,omitzero"`
	Images    Ability        `json:"images,omitzero"`
	Reasoning Ability        `json:"reasoning,omitzero"`
	Trains    bool           `json:"trains"`
	Hidden    bool           `json:"hidden,omitzero"` // left out of menus and of "auto", but usable by name
	Blocked   string         `json:"-"`               // why it may not be used though its provider may; such a row is never listed

	Protocol dialect.Protocol `json:"protocol"`
	Quirks   dialect.Quirk    `json:"-"` // the provider's and the model's together
}

// Route returns the name by which clients ask for the model.
func (m *Model) Route() string { return m.Provider + "/" + m.ID }
