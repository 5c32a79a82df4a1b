package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"outrigger/internal/base/config"
	"outrigger/internal/base/store"
	"outrigger/internal/host/dsh"
	"outrigger/internal/host/dsh/conflict"
)

func (p *program) conflictsCommand() *cobra.Command {
	var profile string
	var boot bool
	cmd := p.jsonFlag(&cobra.Command{
		Use:   "conflicts",
		Short: "List dsh plugins that register the same name, and which of them is disabled",
		Long: "List dsh plugins that register the same tool, command, provider, route, settings or slot,\n" +
			"running none of their code. Exits 1 if a conflict is certain and is not repaired.",
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			userHome, err := os.UserHomeDir()
			if err != nil {
				return err
			}
			dshHome := dsh.Home(os.Getenv, userHome)
			switch {
			case boot:
				return p.repairBoot(cmd.Context(), dshHome, args)
			case len(args) > 0:
				return usagef("unexpected argument %q: name a profile with --profile", args[0])
			case profile != "":
				return p.listConflicts(cmd.Context(), dshHome, []string{profile})
			}
			return p.listConflicts(cmd.Context(), dshHome, conflict.Names(dshHome))
		},
	})
	cmd.Flags().StringVar(&profile, "profile", "", "one of dsh's profiles (default: all)")
	cmd.Flags().BoolVar(&boot, "boot", false, "for the bundle: repair a boot of dsh with the arguments after --")
	cmd.Flags().Lookup("boot").Hidden = true
	return cmd
}

func (p *program) listConflicts(ctx context.Context, dshHome string, names []string) error {
	home, settings, err := loadSettings()
	if err != nil {
		return err
	}
	var reports []conflict.Report
	var status error
	for _, name := range names {
		profile := conflict.Named(dshHome, name)
		report, err := conflict.Scan(ctx, profile, settings.Features.ConflictProtection)
		if err != nil { // one broken profile does not hide the others
			p.notef("outrigger: %v", err)
			status = exitCode(1)
			continue
		}
		if err := report.Date(home, profile); err != nil {
			p.notef("outrigger: %v", err)
		}
		if slices.ContainsFunc(report.Conflicts, func(c conflict.Conflict) bool { return c.Outcome == conflict.Stuck }) {
			status = exitCode(1)
		}
		reports = append(reports, report)
	}
	if len(names) == 0 {
		p.notef("dsh has no profiles in %s. If its home is elsewhere, set DSH_HOME.", dshHome)
	}
	if err := p.print(reports, func(w io.Writer) { writeConflicts(w, reports) }); err != nil {
		return err
	}
	return status
}

func writeConflicts(w io.Writer, reports []conflict.Report) {
	for _, r := range reports {
		fmt.Fprintf(w, "%s: %s\n", plain(r.Profile), r.Summary())
		for _, c := range r.Conflicts {
			fmt.Fprintf(w, "  %s\n", plain(c.Notice()))
			if !c.Since.IsZero() {
				fmt.Fprintf(w, "    Since: %s\n", c.Since.Local().Format(time.DateOnly))
			}
			fmt.Fprintf(w, "    Fix: %s\n", plain(r.Fix(c)))
		}
		for _, skipped := range r.Skipped {
			fmt.Fprintf(w, "  Not scanned: %s\n", plain(skipped))
		}
	}
}

// repairBoot records a boot's repair, and tells the bundle what to do.
func (p *program) repairBoot(ctx context.Context, dshHome string, args []string) error {
	home, err := config.Home()
	if err != nil {
		return err
	}
	profile, _ := conflict.Booted(dshHome, args)
	repair := conflict.Plan(ctx, home, profile)
	for _, file := range repair.Files {
		if err := store.WriteFile(file.Path, file.Data); err != nil {
			repair.Notices = append(repair.Notices, err.Error())
		}
	}
	p.json = true
	return p.print(repair, nil)
}
