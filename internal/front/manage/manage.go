// Package manage makes the changes to settings and keys that are a person's to
// make. Commands and the console share it, so that both keep the same rules.
package manage

import (
	"fmt"
	"slices"
	"strings"

	"outrigger/internal/base/config"
	"outrigger/internal/base/pattern"
	"outrigger/internal/base/vault"
	"outrigger/internal/gateway/provider"
	"outrigger/internal/gateway/route"
)

// Home is the folder of Outrigger's state.
type Home string

func (h Home) vault() *vault.Vault { return vault.Open(string(h)) }

// Edit applies change to the settings as they now are on disk, and saves them
// unless that leaves a mistake.
func (h Home) Edit(change func(*config.Document) error) error {
	return config.Edit(string(h), func(d *config.Document) error {
		before, mistake := d.Settings()
		if err := change(d); err != nil {
			return err
		}
		s, err := d.Settings()
		if err == nil {
			err = provider.Check(s)
		}
		if err == nil && !names(s, s.DefaultModel) && mistake == nil && (names(before, before.DefaultModel) || before.DefaultModel != s.DefaultModel) {
			err = fmt.Errorf("the default model would be %q, which is not auto, a group or a provider's model: choose another default", s.DefaultModel)
		}
		if err != nil {
			return fmt.Errorf("nothing was changed, because the settings would be wrong:\n%w", err)
		}
		return nil
	})
}

// names reports whether model could name something under these settings.
func names(s *config.Settings, model string) bool {
	name, _, isRoute := strings.Cut(model, "/")
	if _, isGroup := s.Groups[model]; isGroup || strings.EqualFold(model, route.Auto) || strings.EqualFold(model, route.AutoFast) {
		return true
	}
	return isRoute && slices.Contains(provider.Names(s), strings.ToLower(name))
}

// Changes are settings to be saved together.
type Changes []Change

// A Change gives one setting a value.
type Change struct {
	Value any
	Path  []string
}

// With returns c and one more change. A nil value removes the setting.
func (c Changes) With(value any, path ...string) Changes { return append(c, Change{value, path}) }

// Apply makes the changes in d.
func (c Changes) Apply(d *config.Document) (err error) {
	for i := 0; err == nil && i < len(c); i++ {
		if c[i].Value == nil {
			err = d.Delete(c[i].Path...)
		} else {
			err = d.Set(c[i].Value, c[i].Path...)
		}
	}
	return err
}

// Save saves changes.
func (h Home) Save(c Changes) error {
	return h.Decide(func(*config.Document) (Changes, error) { return c, nil })
}

// Decide saves the changes that decide derives from the file, which nobody else
// changes meanwhile. An answer about a plan is about the keys that are there now.
func (h Home) Decide(decide func(*config.Document) (Changes, error)) error {
	var c Changes
	err := h.Edit(func(d *config.Document) (err error) {
		if c, err = decide(d); err != nil {
			return err
		}
		return c.Apply(d)
	})
	for _, one := range c {
		if err == nil && len(one.Path) == 3 && one.Path[0] == "providers" && one.Path[2] == "price" {
			err = h.vault().SetPlan(one.Path[1], vault.Plan{})
		}
	}
	return err
}

// SetVisibility adds patterns to the list "hide" or "show", and takes those that
// they cover out of both, so that the latest word has its way.
func (h Home) SetVisibility(verb string, patterns []string) error {
	return h.Decide(func(d *config.Document) (c Changes, err error) {
		s, err := d.Settings()
		if err != nil {
			return nil, err
		}
		for key, before := range map[string][]string{"hide": s.Models.Hide, "show": s.Models.Show} {
			list := slices.DeleteFunc(slices.Clone(before), func(old string) bool { return pattern.Any(patterns, old) })
			if key == verb {
				list = append(list, patterns...)
			}
			if !slices.Equal(list, before) {
				c = c.With(list, "models", key)
			}
		}
		return c, nil
	})
}
