package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"outrigger/internal/base/hook"
	"outrigger/internal/base/policy"
	"outrigger/internal/base/tool"
	"outrigger/internal/host"
	"outrigger/internal/workspace/files"
	"outrigger/internal/workspace/skill"
)

// longestCatalog leaves a section of standing context whole.
const longestCatalog = 7 << 10

// skillFeature serves the hosts that cannot be handed skills in a way of their own.
func (l *Local) skillFeature() feature {
	return feature{
		tools: tool.Table{tool.Declare(tool.Tool{
			Name: "skill", Effect: tool.Reads, Rare: true, Feature: "skills",
			Description: "Load a skill's instructions by name, or with no name list the skills.",
		}, l.skillTool)},
		steps:    []hook.Step{{Name: "skills", On: []hook.Kind{hook.Prompt}, Run: l.invokeSkills}},
		standing: []hook.Standing{{Name: "skills", Guidance: skill.Guidance, Text: l.skillCatalog}},
	}
}

// InSkills calls use with the user's skills, and those of the project around folder if it is trusted.
func (l *Local) InSkills(folder string, use func(skill.Library) error) error {
	settings, err := l.Settings()
	if err != nil {
		return err
	}
	home, err := filepath.Abs(l.Home)
	if err != nil {
		return err
	}
	return l.InTrusted(folder, func(project fs.FS, _ string) error {
		return use(skill.Library{Home: home, Project: project, Settings: settings.Skills})
	})
}

// OfferSkills returns the skills that an agent in folder gets: none, if they are switched off.
func (l *Local) OfferSkills(folder string) (offer skill.Offer, err error) {
	if settings, err := l.Settings(); err != nil || !settings.Features.Skills {
		return offer, err
	}
	err = l.InSkills(folder, func(library skill.Library) (err error) {
		offer, err = library.Offer()
		return err
	})
	return offer, err
}

// skillJudge returns the command policy as an audit uses it.
func (l *Local) skillJudge(folder string) (skill.Judge, error) {
	g, err := l.Guard(folder)
	if err != nil {
		return nil, err
	}
	g.NoRules = false
	return func(command string) string {
		if j := g.Judge(folder, hook.Action{Verb: hook.Shell, Command: command}); j.Decision != policy.Allow {
			return j.Why
		}
		return ""
	}, nil
}

// InstallSkills adds to the user's skills, auditing them under the command policy of folder.
func (l *Local) InstallSkills(ctx context.Context, folder string, in skill.Install) (done []skill.Candidate, err error) {
	if in.Judge, err = l.skillJudge(folder); err != nil {
		return nil, err
	}
	err = l.InSkills("", func(library skill.Library) (err error) {
		done, err = library.Install(ctx, in)
		return err
	})
	return done, err
}

// A SkillReport is all that is known of a skill.
type SkillReport struct {
	skill.Skill
	Installed *skill.Entry    `json:"installed,omitempty"`
	Edited    bool            `json:"edited,omitzero"`
	Leads     []string        `json:"leads_to"`
	Findings  []skill.Finding `json:"findings"`
}

// SkillReports audits every skill that folder could have.
func (l *Local) SkillReports(folder string) (reports []SkillReport, err error) {
	judge, err := l.skillJudge(folder)
	if err != nil {
		return nil, err
	}
	err = l.InSkills(folder, func(library skill.Library) error {
		all, err := library.List()
		lock, lockErr := library.Lock()
		for _, s := range all {
			r := SkillReport{Skill: s, Leads: s.Leads(all), Findings: s.Audit(judge)}
			if entry, installed := lock[s.Name]; installed && s.Root == skill.User {
				r.Installed, r.Edited = &entry, library.Edited(s.Name, entry)
			}
			reports = append(reports, r)
		}
		return errors.Join(err, lockErr)
	})
	return reports, err
}

// skillsThroughHooks lists none for a host that has them already. It runs at every prompt, so it copies nothing.
func (l *Local) skillsThroughHooks(e *hook.Event) (listed skill.Offer, err error) {
	has := func(h host.Host) bool { return h.Command == e.Host && h.HasSkills != nil && h.HasSkills(e) }
	if settings, err := l.Settings(); err != nil || !settings.Features.Skills || slices.ContainsFunc(Hosts(), has) {
		return listed, err
	}
	err = l.InSkills(e.Folder, func(library skill.Library) (err error) {
		listed.Skills, err = library.Usable()
		return err
	})
	return listed, err
}

func (l *Local) skillCatalog(_ context.Context, e *hook.Event) (string, error) {
	listed, err := l.skillsThroughHooks(e)
	return listed.Catalog(longestCatalog), err
}

func (l *Local) invokeSkills(_ context.Context, e *hook.Event) (d hook.Decision, _ error) {
	if !strings.Contains(e.Text, "$") && !strings.HasPrefix(strings.TrimSpace(e.Text), "/") {
		return d, nil
	}
	if listed, err := l.skillsThroughHooks(e); len(listed.Invoked(e.Text)) == 0 {
		return d, err
	}
	offer, err := l.OfferSkills(e.Folder)
	for _, s := range offer.Invoked(e.Text) {
		d.Context += "The user invoked a skill. " + s.Instructions() + "\n"
	}
	return d, err
}

type skillInput struct {
	Name string `json:"name,omitempty"`
	File string `json:"file,omitempty" jsonschema:"one of its files to read instead"`
}

func (l *Local) skillTool(_ context.Context, caller tool.Caller, in skillInput) (string, error) {
	offer, err := l.OfferSkills(caller.Folder)
	if err != nil {
		return "", err
	} else if in.Name != "" {
		s, err := skill.Find(offer.Skills, in.Name)
		if err != nil || in.File == "" {
			return s.Instructions(), err
		}
		view, err := l.view(s.Dir, files.Disk{Root: s.Dir})
		if err != nil {
			return "", err
		}
		return view.Read(files.Reading{Path: in.File})
	}
	var b strings.Builder
	for _, s := range offer.Skills {
		if s.ByName {
			s.Name += " (only when the user names it)"
		}
		fmt.Fprintf(&b, "%s: %s\n", s.Name, s.Description)
	}
	return cmp.Or(b.String(), "There are no skills."), nil
}
