package cli

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"outrigger/internal/app"
	"outrigger/internal/front/doctor"
)

func (p *program) doctorCommand() *cobra.Command {
	return p.jsonFlag(&cobra.Command{
		Use:   "doctor",
		Short: "Check the settings, stores, server, providers, hosts and hooks",
		Long:  "Check the settings, stores, server, providers, hosts and hooks, and say how to fix what\nis wrong. It asks no model, so it spends nothing. Exits 1 if there is a problem.",
		RunE: p.withLocal(func(cmd *cobra.Command, _ []string, l *app.Local) error {
			findings := doctor.Examine(cmd.Context(), l, p.server)
			err := p.print(findings, func(w io.Writer) { writeFindings(w, findings) })
			if err == nil && slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Result == "problem" }) {
				return exitCode(1)
			}
			return err
		}),
	})
}

func writeFindings(w io.Writer, findings []doctor.Finding) {
	for _, f := range findings {
		fmt.Fprintf(w, "%-8s %s: %s\n", f.Result, plain(f.Check), plain(f.Detail))
		if f.Fix != "" {
			fmt.Fprintf(w, "%-8s Fix: %s\n", "", plain(f.Fix))
		}
	}
}
