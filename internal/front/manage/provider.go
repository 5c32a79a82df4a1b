package manage

import (
	"cmp"
	"fmt"

	"outrigger/internal/base/config"
	"outrigger/internal/base/vault"
	"outrigger/internal/front/admin"
	"outrigger/internal/gateway/provider"
)

// An Addition adds a provider, or changes one. Empty fields change nothing.
type Addition struct {
	URL, Protocol, KeyEnv, KeyCommand, Price, Region, Account string

	Key    string // joins the pool
	Allow  bool   // the user's consent, should it train on prompts
	Trains bool
}

// Add applies a to a provider. Of one that is new, before holds only the name.
func (h Home) Add(before admin.Provider, a Addition) error {
	c, err := Readdress(before, cmp.Or(a.URL, before.URL))
	if err != nil {
		return err
	} else if err := h.Edit(a.changes(c, before).Apply); err != nil {
		return err
	}
	if a.Key != "" {
		if err := h.vault().Add(before.Name, vault.Credential{ID: provider.KeyID(a.Key), Secret: a.Key}); err != nil {
			return err
		}
	}
	if a.Price != "" { // it was said of the new key too
		return h.vault().SetPlan(before.Name, vault.Plan{})
	}
	return nil
}

// changes returns c, and then those of the addition.
func (a Addition) changes(c Changes, before admin.Provider) Changes {
	set := func(setting string, value any) { c = c.With(value, "providers", before.Name, setting) }
	for _, given := range [][2]string{
		{"base_url", a.URL}, {"protocol", a.Protocol}, {"key_env", a.KeyEnv}, {"key_command", a.KeyCommand},
		{"price", a.Price}, {"region", a.Region}, {"account", a.Account},
	} {
		if given[1] != "" {
			set(given[0], given[1])
		}
	}
	if a.Trains {
		set("trains", true)
	}
	switch {
	case a.Allow || before.Preset().Local && !before.Trains && !a.Trains:
		set("allowed", true)
	case before.State == provider.Refused || a.Trains && !before.Trains:
		set("allowed", nil)
	}
	return c
}

// RemoveKey forgets one stored key.
func (h Home) RemoveKey(name, id string) error {
	if removed, err := h.vault().Remove(name, cmp.Or(id, "?")); err != nil || removed > 0 {
		return err
	}
	return fmt.Errorf("%s has no stored key with that id: `outrigger provider list` shows the ids", name)
}

// Remove forgets a provider's settings and stored keys. The settings need not be
// right, since the provider may be what is wrong with them. If describe then finds
// keys elsewhere, which would bring it straight back, it is switched off instead
// and those are returned.
func (h Home) Remove(name string, describe func() (admin.Provider, error)) (left []provider.Key, err error) {
	written := false
	err = h.Edit(func(d *config.Document) error {
		written = d.Has("providers", name)
		return d.Delete("providers", name)
	})
	if err != nil {
		return nil, err
	}
	removed, err := h.vault().Remove(name, "")
	if err != nil {
		return nil, err
	}
	switch v, err := describe(); {
	case err != nil:
		return nil, err
	case len(v.Keys) > 0:
		return v.Keys, h.Save(Changes{}.With(false, "providers", name, "allowed"))
	case !written && removed == 0:
		return nil, fmt.Errorf("there is nothing to remove for %q: `outrigger provider list` shows what is set up", name)
	}
	return nil, nil
}
