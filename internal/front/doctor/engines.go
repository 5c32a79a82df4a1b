package doctor

import (
	"context"
	"os"
	"slices"
	"strings"

	"outrigger/internal/agent/engine/roster"
)

// engines greets each one that is installed. One that is absent matters only as the default.
func (x *examination) engines(ctx context.Context) {
	all, err := x.local.SurveyEngines(ctx, os.Environ(), true)
	if err != nil {
		return // said with the settings
	}
	const other = "choose another with `outrigger engine default NAME`"
	var ready []string
	for _, e := range all {
		switch {
		case e.Ready:
			ready = append(ready, strings.TrimSpace(e.Name+" "+e.Version))
		case e.Default:
			x.problem("engine "+e.Name, e.Problem, "mend that, or "+other)
		case e.Installed:
			x.warn("engine "+e.Name, e.Problem, "mend that if you want to run conversations on it")
		}
	}
	if !slices.ContainsFunc(all, func(e roster.Status) bool { return e.Default }) {
		x.problem("default engine", "the setting engines.default names no engine", other)
	}
	x.ok("engines", "ready: %s", strings.Join(ready, ", "))
}
