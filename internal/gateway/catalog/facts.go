package catalog

import (
	"cmp"

	"outrigger/internal/base/config"
	"outrigger/internal/gateway/provider"
)

// facts are what one source knows of a model, whatever the user's settings. Zero
// values are unknown. This is the stored form, so fields are never renamed, and
// none points to a scalar: gob would lose a pointer to zero.
type facts struct {
	ID        string
	Name      string
	Price     *Price
	Window    int
	Assumed   bool // the window is a server's default, not a reading
	MaxOutput int
	Tools     Ability
	Images    Ability
	Reasoning Ability
	Unusable  bool           // locked, retired, or not for chat
	Makes     config.Product // set only if it is usable for that

	provider.Claims
}

// over fills what f does not know from a lesser source. What is free and what
// trains are never taken from one.
func (f facts) over(lesser facts) facts {
	f.Name = cmp.Or(f.Name, lesser.Name)
	f.Price = cmp.Or(f.Price, lesser.Price)
	f.Window = cmp.Or(f.Window, lesser.Window)
	f.MaxOutput = cmp.Or(f.MaxOutput, lesser.MaxOutput)
	f.Tools = cmp.Or(f.Tools, lesser.Tools)
	f.Images = cmp.Or(f.Images, lesser.Images)
	f.Reasoning = cmp.Or(f.Reasoning, lesser.Reasoning)
	f.Makes = cmp.Or(f.Makes, lesser.Makes)
	f.Protocol = cmp.Or(f.Protocol, lesser.Protocol)
	return f
}

// stated returns the facts that settings or a preset give.
func stated(m config.Model) facts {
	f := facts{
		Window: m.Window, MaxOutput: m.MaxOutput, Makes: m.Makes,
		Tools: ability(m.Tools), Images: ability(m.Images), Reasoning: ability(m.Reasoning),
	}
	if m.InputPrice != nil && m.OutputPrice != nil {
		f.Price = &Price{Input: *m.InputPrice, Output: *m.OutputPrice}
	}
	return f
}

func ability(has *bool) Ability {
	switch {
	case has == nil:
		return Unknown
	case *has:
		return Yes
	}
	return No
}
