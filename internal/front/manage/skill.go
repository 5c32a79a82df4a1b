package manage

import (
	"errors"
	"fmt"
	"slices"

	"outrigger/internal/app"
	"outrigger/internal/base/config"
	"outrigger/internal/base/pattern"
	"outrigger/internal/workspace/skill"
)

// SwitchSkill offers a skill that folder could have, or stops offering it.
func (h Home) SwitchSkill(l *app.Local, folder, name string, on bool) error {
	return l.InSkills(folder, func(library skill.Library) error {
		all, err := library.List()
		if err != nil {
			return err
		}
		s, err := skill.Find(all, name)
		if err != nil {
			return err
		}
		without := func(list []string) []string {
			return slices.DeleteFunc(append([]string{}, list...), func(listed string) bool { return listed == s.Name })
		}
		ons, offs := without(library.Settings.On), without(library.Settings.Off)
		switch {
		case !on:
			offs = append(offs, s.Name)
		case pattern.Any(offs, s.Name):
			return fmt.Errorf("a pattern in the setting skills.off covers %s: change that", s.Name)
		case s.Root == skill.Starter || s.Root == skill.Extra:
			ons = append(ons, s.Name)
		}
		return h.Edit(func(d *config.Document) error {
			return errors.Join(d.Set(ons, "skills", "on"), d.Set(offs, "skills", "off"))
		})
	})
}
