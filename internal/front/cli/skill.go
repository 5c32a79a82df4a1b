package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"outrigger/internal/app"
	"outrigger/internal/front/manage"
	"outrigger/internal/workspace/skill"
)

func (p *program) skillCommands() []*cobra.Command {
	cmd := p.projectCommand("skill", "List, install and audit the skills that every agent is offered", nil, projectCall.listSkills)
	cmd.AddCommand(
		p.projectCommand("list", "List the skills, offered or not", nil, projectCall.listSkills),
		p.projectCommand("map", "Show which skills apply by themselves, which are invoked, and where each leads", nil, projectCall.mapSkills),
		p.projectCommand("show NAME", "Print a skill's instructions", cobra.ExactArgs(1), projectCall.showSkill),
		p.projectCommand("audit [NAME...]", "Show what skills would run", cobra.ArbitraryArgs, projectCall.auditSkills),
		p.skillSearch(), p.skillAdd(), p.skillUpdate(), p.skillRemove(), p.skillSwitch("on"), p.skillSwitch("off"), p.skillOffer(),
	)
	return []*cobra.Command{cmd, p.documentCommand(), p.pdfCommand(), p.scheduleCommand(), p.chainCommand()}
}

func (c projectCall) skillReports() ([]app.SkillReport, error) {
	c.noteUntrusted("skills")
	return c.local.SkillReports(c.folder)
}

func (c projectCall) listSkills() error {
	all, err := c.skillReports()
	if err != nil {
		return err
	}
	cells := [][]string{{"NAME", "FROM", "USED", "DESCRIPTION"}}
	for _, s := range all {
		used := "by the model"
		switch {
		case s.Problem != "":
			used = "broken"
		case s.Off != "":
			used = "off"
		case s.ByName:
			used = "by name"
		}
		cells = append(cells, []string{s.Name, string(s.Root), used, cmp.Or(s.Problem, s.Description)})
	}
	return c.print(all, func(w io.Writer) { table(w, cells) })
}

func (c projectCall) mapSkills() error {
	all, err := c.skillReports()
	if err != nil {
		return err
	}
	all = slices.DeleteFunc(all, func(s app.SkillReport) bool { return !s.Usable() })
	return c.print(all, func(w io.Writer) {
		for i, heading := range []string{"The model applies these by itself. Each request carries their descriptions.", "\nYou invoke these, as /NAME or $NAME. They cost nothing until then."} {
			var cells [][]string
			for _, s := range all {
				if s.ByName == (i == 1) {
					cells = append(cells, []string{"  " + s.Name, strings.Join(append([]string{s.Description}, s.Leads...), " → ")})
				}
			}
			if cells != nil {
				fmt.Fprintln(w, heading)
				table(w, cells)
			}
		}
	})
}

// A wholeSkill has its instructions in its JSON too.
type wholeSkill struct {
	skill.Skill
	Text string `json:"body"`
}

func (c projectCall) showSkill() error {
	return c.local.InSkills(c.folder, func(library skill.Library) error {
		all, err := library.List()
		if err != nil {
			return err
		}
		s, err := skill.Find(all, c.args[0])
		if s.Problem != "" {
			return fmt.Errorf("the skill %s cannot be used: %s", s.Name, s.Problem)
		} else if s.Off != "" {
			c.notef("It is not offered: %s.", s.Off)
		}
		return c.say(wholeSkill{s, s.Body}, err, s.Body)
	})
}

func (c projectCall) auditSkills() error {
	all, err := c.skillReports()
	if err != nil {
		return err
	}
	for _, name := range c.args {
		if !slices.ContainsFunc(all, func(s app.SkillReport) bool { return s.Name == name }) {
			return fmt.Errorf("there is no skill %q here: `outrigger skill list` shows them", name)
		}
	}
	all = slices.DeleteFunc(all, func(s app.SkillReport) bool { return len(c.args) > 0 && !slices.Contains(c.args, s.Name) })
	return c.print(all, func(w io.Writer) {
		quiet := 0
		for _, s := range all {
			if len(s.Findings) == 0 {
				quiet++
				continue
			}
			fmt.Fprintf(w, "%s (%s)\n", plain(s.Name), s.Root)
			writeAudit(w, s.Findings)
		}
		fmt.Fprintf(w, "Skills with no script or command: %d of %d.\n", quiet, len(all))
	})
}

func writeAudit(w io.Writer, found []skill.Finding) {
	for _, f := range found {
		fmt.Fprintf(w, "  %s:", plain(f.Place))
		for line := range strings.SplitSeq(f.What, "\n") {
			fmt.Fprintf(w, "\n      %s", plain(line))
		}
		if fmt.Fprintln(w); f.Concern != "" {
			fmt.Fprintf(w, "    ! %s\n", plain(f.Concern))
		}
	}
}

func (p *program) skillSwitch(state string) *cobra.Command {
	return p.projectCommand(state+" NAME", "Switch a skill "+state+" for new conversations", cobra.ExactArgs(1), func(c projectCall) error {
		err := c.manage(c.ctx, func(home manage.Home) error { return home.SwitchSkill(c.local, c.folder, c.args[0], state == "on") })
		return c.say(map[string]bool{"on": state == "on"}, err, c.args[0]+" is "+state+".")
	})
}

// skillOffer is what our bundle for dsh calls.
func (p *program) skillOffer() *cobra.Command {
	var folder string
	cmd := p.projectCommand("offer", "Print the skills on offer in a folder, for a host", nil, func(c projectCall) error {
		offer, err := c.local.OfferSkills(folder)
		all := []wholeSkill{}
		for _, s := range offer.Skills {
			all = append(all, wholeSkill{s, s.Body})
		}
		return c.say(all, err, offer.Dir)
	})
	cmd.Hidden = true
	cmd.Flags().StringVar(&folder, "folder", "", "where the conversation works")
	return cmd
}

// offeredSkills returns the folder of skills for a launch here. Their lack stops no launch.
func (p *program) offeredSkills() string {
	l, err := p.local()
	folder, _ := os.Getwd() // without one, the user's own are still offered
	offer, offerErr := l.OfferSkills(folder)
	if err := errors.Join(err, offerErr, l.Close()); err != nil {
		p.notef("outrigger: skills are left out: %v", err)
	}
	return offer.Dir
}
