package manage

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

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
	// A key in one of the usual variables does not stand in the way of a first address.
	given := func(key provider.Key) bool { return before.Configured || !strings.HasPrefix(key.Label, "$") }
	if a.moves(before) && slices.ContainsFunc(before.Keys, given) {
		return fmt.Errorf("%s has keys that were given for %s, and must not go to another server: "+
			"choose another name, or run `outrigger provider remove %[1]s` first", before.Name, before.URL)
	}
	if err := h.Edit(a.changes(before).Apply); err != nil {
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

// moves reports whether a provider that is set up is being pointed at another server.
func (a Addition) moves(before admin.Provider) bool {
	from, errFrom := url.Parse(before.URL)
	to, errTo := url.Parse(a.URL)
	return errFrom == nil && errTo == nil && from.Host != "" && to.Host != "" && !strings.EqualFold(from.Host, to.Host)
}

func (a Addition) changes(before admin.Provider) (c Changes) {
	set := func(setting string, value any) { c = c.With(value, "providers", before.Name, setting) }
	if a.moves(before) { // what the user said was about the other server
		set("price", nil)
		set("allowed", nil)
	}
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
