package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"outrigger/internal/front/admin"
	"outrigger/internal/front/manage"
	"outrigger/internal/front/moving"
	"outrigger/internal/host/dsh"
	"outrigger/internal/workspace/skill"
)

var (
	askMoveOver     = phrase{"Copy these? Nothing of dsh's is changed. [y/n]", "复制这些内容吗？dsh 中的内容不会被改动。[y/n]"}
	askRemovePlugin = phrase{
		"Take FreeCodeGo out of dsh, so that the two do not clash? Its data stays. [y/n]",
		"要把 FreeCodeGo 从 dsh 中移除以免冲突吗？它的数据会保留。[y/n]",
	}
)

func (p *program) importCommand() *cobra.Command {
	var preview, yes, disable bool
	cmd := p.projectCommand("import", "Copy the keys, skills, personas and roles that dsh and FreeCodeGo have", nil, func(c projectCall) error {
		plan, err := c.planImport()
		if err != nil {
			return err
		}
		if err := p.print(plan, func(w io.Writer) { printImport(w, plan) }); err != nil || preview {
			return err
		}
		if len(plan.Keys)+len(plan.Files)+len(plan.Skills) > 0 {
			if err := c.agreed(yes, askMoveOver); err != nil {
				return err
			}
			err = c.carryOut(plan, yes)
		}
		if plan.Profiles != nil && (disable || !yes && c.agreed(false, askRemovePlugin) == nil) {
			for _, profile := range plan.Profiles {
				remove := exec.CommandContext(c.ctx, "dsh", "plugin", "--profile", profile, "remove", moving.Plugin)
				remove.Stdout, remove.Stderr = p.stderr, p.stderr
				err = errors.Join(err, remove.Run())
			}
		} else if plan.Profiles != nil {
			p.notef("FreeCodeGo is still in dsh: `outrigger import --disable-plugin` takes it out.")
		}
		return err
	})
	cmd.Flags().BoolVar(&preview, "preview", false, "only show what would be copied")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "copy without asking")
	cmd.Flags().BoolVar(&disable, "disable-plugin", false, "also take FreeCodeGo out of dsh's profiles")
	return cmd
}

func (c projectCall) planImport() (plan moving.Plan, err error) {
	settings, err := c.local.Settings()
	userHome, homeErr := os.UserHomeDir()
	if err = errors.Join(err, homeErr); err != nil {
		return plan, err
	}
	at := moving.Places{Home: c.local.Home, DshHome: dsh.Home(os.Getenv, userHome)}
	err = c.local.InTrusted(c.folder, func(project fs.FS, top string) (err error) {
		at.Project, at.Top = project, top
		plan, err = moving.Find(at, settings)
		return err
	})
	if root, skipped, _ := c.local.Skipped(c.folder); skipped != nil {
		plan.Notes = append(plan.Notes, "The files of "+root+" were not looked at: run `outrigger trust` there, and import again.")
	}
	return plan, err
}

func printImport(w io.Writer, plan moving.Plan) {
	var rows [][]string
	for _, key := range plan.Keys {
		rows = append(rows, []string{"key", key.Name, "for the provider " + key.Provider})
	}
	for _, dir := range plan.Skills {
		rows = append(rows, []string{"skill", dir})
	}
	for _, file := range plan.Files {
		rows = append(rows, []string{"file", file.From, "to " + file.To + ", with our tools' names"})
	}
	if table(w, rows); rows == nil {
		fmt.Fprintln(w, "There is nothing to copy.")
	}
	for _, note := range plan.Notes {
		fmt.Fprintln(w, plain(note))
	}
	fmt.Fprintln(w, "\nThese allow only their own programs, or are not ours to sell, and so have no route here:")
	for _, line := range moving.Replacements() {
		fmt.Fprintln(w, "  "+line)
	}
}

// carryOut copies all that it can: one failure holds nothing else back.
func (c projectCall) carryOut(plan moving.Plan, yes bool) (err error) {
	for _, key := range plan.Keys {
		err = errors.Join(err, manage.Home(c.local.Home).Add(admin.Provider{Name: key.Provider}, manage.Addition{Key: key.Secret, Region: key.Region}))
	}
	for _, file := range plan.Files {
		err = errors.Join(err, file.Write())
	}
	for _, dir := range plan.Skills {
		if _, failure := c.installSkills(skill.Source{Local: dir}, nil, skillFlags{yes: yes}); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", dir, failure))
		}
	}
	if err == nil {
		c.notef("Copied. `outrigger setup` asks which providers may be used, and `outrigger connect dsh` attaches Outrigger.")
	}
	return err
}
