package console

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/a-h/templ"

	"outrigger/internal/agent/chain"
	"outrigger/internal/app"
	"outrigger/internal/base/calendar"
	"outrigger/internal/workspace/skill"
)

// skillTabs are the features that share the page.
func skillTabs() []string { return []string{"skills", "hook_chains", "documents", "schedules"} }

func (c *Console) skillsPage() *page {
	return &page{
		path: "skills", en: "Skills", zh: "技能", icon: "M5 19V5a2 2 0 0 1 2-2h12v14H7a2 2 0 0 0 0 4h12M9 8h6", needs: skillTabs(), view: c.viewSkills,
		parts:   map[string]view{"list": c.skillList, "audit": c.auditSource, "chains": c.chainList, "document": c.documentPage, "schedule": planSchedule},
		actions: map[string]action{"switch": c.switchSkill, "install": c.installSkills, "remove": c.removeSkill},
	}
}

func (c *Console) viewSkills(r *http.Request) (templ.Component, error) {
	on := slices.DeleteFunc(skillTabs(), func(tab string) bool { return !visitOf(r.Context()).settings.Features.On(tab) })
	p, err := c.project(r)
	return skillsView(p, on, on[max(0, slices.Index(on, field(r, "tab")))]), err
}

func (c *Console) skillList(r *http.Request) (templ.Component, error) {
	p, err := c.project(r)
	if err != nil {
		return nil, err
	}
	all, err := c.app.Local.SkillReports(p.folder)
	return ifChanged(r, err, fmt.Sprint(visitOf(r.Context()).settings.Skills, skillStates(all)), skillRows(p.folder, all))
}

func skillStates(all []app.SkillReport) (states []any) {
	for _, s := range all {
		states = append(states, s.Name, s.Description, s.Body, s.Problem, s.Findings)
	}
	return states
}

func (c *Console) switchSkill(r *http.Request) (string, error) {
	p, err := c.project(r)
	if err == nil {
		err = c.home.SwitchSkill(c.app.Local, p.folder, field(r, "name"), field(r, "value") == "true")
	}
	return t(r.Context(), "Saved. It applies to new conversations.", "已保存，对新会话生效。"), err
}

func (c *Console) removeSkill(r *http.Request) (string, error) {
	return t(r.Context(), "Removed.", "已移除。"), skill.Library{Home: c.app.Local.Home}.Remove(field(r, "name"), false)
}

// fetchSkills installs from the form's source, or updates the skill that it names, if agree allows.
func (c *Console) fetchSkills(r *http.Request, agree func([]skill.Candidate) error) ([]skill.Candidate, error) {
	p, err := c.project(r)
	if err != nil {
		return nil, err
	}
	in := skill.Install{Agree: agree, Offline: c.app.Offline}
	if name := field(r, "update"); name != "" {
		var lock skill.Lock
		lock, err = skill.Library{Home: c.app.Local.Home}.Lock()
		in.Source, in.Names = lock[name].Source, []string{name}
	} else {
		in.Source, in.Names, err = skill.ParseSource(field(r, "source"), p.folder)
	}
	if err != nil {
		return nil, err
	}
	return c.app.Local.InstallSkills(r.Context(), p.folder, in)
}

func (c *Console) auditSource(r *http.Request) (templ.Component, error) {
	var shown []skill.Candidate
	_, err := c.fetchSkills(r, func(found []skill.Candidate) error { shown = found; return skill.ErrUnseen })
	if shown != nil {
		err = nil
	}
	return skillCandidates(shown, "folder", field(r, "folder"), "source", field(r, "source"), "update", field(r, "update"), "seen", skill.Seal(shown)), err
}

// installSkills fetches again, and takes only what the audit showed.
func (c *Console) installSkills(r *http.Request) (string, error) {
	_, err := c.fetchSkills(r, func(found []skill.Candidate) error {
		if skill.Seal(found) != field(r, "seen") {
			return skill.ErrUnseen
		}
		return nil
	})
	return t(r.Context(), "Installed. New conversations have it.", "已安装，新会话即可使用。"), err
}

func (c *Console) chainList(r *http.Request) (templ.Component, error) {
	p, err := c.project(r)
	if err != nil {
		return nil, err
	}
	rules, err := c.app.Local.Chains(p.folder)
	if err != nil {
		return nil, err
	}
	firings, err := chain.Log{Home: c.app.Local.Home}.Firings()
	slices.Reverse(firings)
	return chainRows(rules, firings), err
}

func (c *Console) documentPage(r *http.Request) (templ.Component, error) {
	p, err := c.project(r)
	if err != nil || p.folder == "" {
		return noProject(), err
	} else if err := inProject(r, p.folder, field(r, "path")); err != nil {
		return nil, err
	}
	e, err := c.app.Local.ReadDocument(r.Context(), p.folder, field(r, "path"), number(r, "page"), false)
	return documentExcerpt(e), err
}

func planSchedule(r *http.Request) (templ.Component, error) {
	found, err := calendar.Query{Rule: field(r, "rule"), Zone: field(r, "zone"), Count: 10}.Plan(time.Now())
	return occurrenceRows(found), err
}
