package provider

import (
	"slices"

	"outrigger/internal/base/vault"
)

// answerHolds reports whether what the user said of their plan is about the keys
// now in the pool. Another key may belong to an account that is billed, or to one
// that is trained on. An answer is taken to be about the first keys seen with it.
func (r *Registry) answerHolds(p *Provider, stored *vault.Contents) (bool, error) {
	said, recorded := vault.Plan{Price: p.Settings.Price}, stored.Plans[p.Name]
	for _, key := range p.Keys {
		said.Keys = append(said.Keys, key.ID)
	}
	switch {
	case r.vault == nil || len(p.Preset.Plan) == 0 && p.Preset.Trains != "plan":
		return true, nil
	case said.Price == recorded.Price:
		return said.Price == "" || !slices.ContainsFunc(said.Keys, func(id string) bool { return !slices.Contains(recorded.Keys, id) }), nil
	case said.Price == "" || len(said.Keys) == 0:
		said = vault.Plan{}
	}
	if said.Price == recorded.Price {
		return true, nil
	}
	return true, r.vault.SetPlan(p.Name, said)
}
