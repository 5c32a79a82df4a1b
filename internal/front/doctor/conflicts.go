package doctor

import (
	"context"
	"os"

	"outrigger/internal/host/dsh"
	"outrigger/internal/host/dsh/conflict"
)

// conflicts scans each of dsh's profiles, if it has any.
func (x *examination) conflicts(ctx context.Context) {
	userHome, noHome := os.UserHomeDir()
	settings, err := x.local.Settings()
	if noHome != nil || err != nil {
		return // other checks say so
	}
	dshHome := dsh.Home(os.Getenv, userHome)
	for _, name := range conflict.Names(dshHome) {
		check := "conflicts in dsh's " + name + " profile"
		report, err := conflict.Scan(ctx, conflict.Named(dshHome, name), settings.Features.ConflictProtection)
		if err != nil {
			x.warn(check, err.Error(), "mend that, then run `outrigger conflicts`")
		} else if len(report.Conflicts) == 0 {
			x.ok(check, "%s", report.Summary())
		}
		for _, c := range report.Conflicts {
			if c.Outcome == conflict.Stuck {
				x.problem(check, c.Notice(), report.Fix(c))
			} else {
				x.warn(check, c.Notice(), report.Fix(c))
			}
		}
	}
}
