package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"outrigger/internal/workspace/skill"
)

var askInstallSkills = phrase{"Install these for every agent? [y/n]", "为所有智能体安装这些技能吗？[y/n]"}

type skillFlags struct{ yes, force bool }

func (f *skillFlags) on(cmd *cobra.Command) *cobra.Command {
	yesFlag(cmd, &f.yes)
	cmd.Flags().BoolVar(&f.force, "force", false, "replace a skill that was edited, or is from elsewhere")
	return cmd
}

func (p *program) skillAdd() *cobra.Command {
	var f skillFlags
	const short = "Install skills from a folder, an archive, a git address, OWNER/REPO or skills.sh"
	return f.on(p.projectCommand("add SOURCE [NAME...]", short, cobra.MinimumNArgs(1), func(c projectCall) error {
		source, names, err := skill.ParseSource(c.args[0], c.folder)
		if err != nil {
			return err
		}
		done, err := c.installSkills(source, append(names, c.args[1:]...), f)
		if err != nil {
			return err
		}
		return c.printInstalled(done)
	}))
}

func (p *program) skillUpdate() *cobra.Command {
	var f skillFlags
	return f.on(p.projectCommand("update [NAME...]", "Fetch installed skills again from their sources", cobra.ArbitraryArgs, func(c projectCall) error {
		lock, err := skill.Library{Home: c.local.Home}.Lock()
		if err != nil {
			return err
		} else if len(c.args) == 0 {
			c.args = slices.Sorted(maps.Keys(lock))
		}
		var sources []skill.Source
		names := map[skill.Source][]string{}
		for _, name := range c.args {
			entry, installed := lock[name]
			if !installed {
				return fmt.Errorf("no skill %q was installed with `outrigger skill add`", name)
			} else if names[entry.Source] == nil {
				sources = append(sources, entry.Source)
			}
			names[entry.Source] = append(names[entry.Source], name)
		}
		all := []skill.Candidate{}
		for _, source := range sources { // one that fails holds no other back
			done, failure := c.installSkills(source, names[source], f)
			if err = errors.Join(err, failure); failure == nil {
				all = append(all, done...)
			}
		}
		return errors.Join(c.printInstalled(all), err)
	}))
}

func (c projectCall) installSkills(source skill.Source, names []string, f skillFlags) ([]skill.Candidate, error) {
	agree := func(found []skill.Candidate) error {
		for _, s := range found {
			if c.notef("%s: %s", s.Name, s.Description); s.Hides != "" {
				c.notef("  It takes the place of the %s skill of that name.", s.Hides)
			}
			if writeAudit(c.stderr, s.Findings); len(s.Findings) == 0 {
				c.notef("  It has no script or command.")
			}
		}
		return c.agreed(f.yes, askInstallSkills)
	}
	return c.local.InstallSkills(c.ctx, c.folder, skill.Install{Source: source, Names: names, Replace: f.force, Offline: offline(), Agree: agree})
}

func (c projectCall) printInstalled(done []skill.Candidate) error {
	return c.print(done, func(w io.Writer) {
		for _, s := range done {
			if s.Same {
				fmt.Fprintf(w, "%s is up to date.\n", s.Name)
			} else {
				fmt.Fprintf(w, "Installed %s. New conversations have it.\n", s.Name)
			}
		}
	})
}

func (p *program) skillRemove() *cobra.Command {
	var force bool
	cmd := p.projectCommand("remove NAME", "Delete an installed skill", cobra.ExactArgs(1), func(c projectCall) error {
		err := skill.Library{Home: c.local.Home}.Remove(c.args[0], force)
		return c.say(map[string]string{"removed": c.args[0]}, err, "Removed "+c.args[0]+".")
	})
	cmd.Flags().BoolVar(&force, "force", false, "even if it was written or edited by hand")
	return cmd
}

func (p *program) skillSearch() *cobra.Command {
	return p.projectCommand("search WORDS...", "Search skills.sh", cobra.MinimumNArgs(1), func(c projectCall) error {
		if offline() {
			return errors.New("OUTRIGGER_OFFLINE is set, so skills.sh is not asked: unset it first")
		}
		found, err := skill.Search(c.ctx, http.DefaultClient, skill.Directory, strings.Join(c.args, " "))
		if err != nil {
			return err
		}
		cells := [][]string{{"SOURCE", "INSTALLS"}}
		for _, s := range found {
			cells = append(cells, []string{s.Source + "@" + s.Name, strconv.Itoa(s.Installs)})
		}
		return c.print(found, func(w io.Writer) { table(w, cells) })
	})
}
