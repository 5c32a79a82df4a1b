package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"outrigger/internal/base/config"
	"outrigger/internal/front/admin"
	"outrigger/internal/gateway/route"
)

func (p *program) statusCommand() *cobra.Command {
	return p.jsonFlag(&cobra.Command{
		Use:   "status",
		Short: "Show the server, its providers, and what is cooling or waiting",
		Long:  "Show the server, its providers, and what is cooling or waiting.\nExits 1 if the server is not running, or config.toml has a mistake.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			status, err := p.status(cmd.Context())
			if err != nil {
				return err
			}
			if err := p.print(status, func(w io.Writer) { writeStatus(w, status, time.Now()) }); err != nil {
				return err
			}
			if !status.Running || status.Problem != "" {
				return exitCode(1)
			}
			return nil
		},
	})
}

func (p *program) status(ctx context.Context) (status admin.Status, err error) {
	client, err := p.running(ctx)
	if err != nil {
		return status, err
	}
	if client != nil {
		err = client.Call(ctx, admin.OpStatus, nil, &status)
		return status, err
	}
	home, err := config.Home()
	if err != nil {
		return status, err
	}
	if _, err := config.Load(home); err != nil {
		status.Problem = err.Error()
	}
	return status, nil
}

func writeStatus(w io.Writer, s admin.Status, now time.Time) {
	var rows [][]string
	add := func(label, format string, args ...any) {
		rows = append(rows, []string{label, fmt.Sprintf(format, args...)})
	}
	if s.Problem != "" {
		for line := range strings.SplitSeq(s.Problem, "\n") {
			add("Mistake", "%s", line)
		}
	}
	if !s.Running {
		add("Server", "not running: start it with `outrigger`")
		table(w, rows)
		return
	}
	add("Server", "%s, version %s, process %d, requests under way: %d", s.URL, s.Version, s.PID, s.Active)
	if s.Team != "" {
		add("Team", "the models are shared at %s", s.Team)
	}
	if s.Store != "" {
		add("Problem", "%s", s.Store)
	}
	if s.Update != "" {
		add("Update", "%s is available: `outrigger update` installs it", s.Update)
	}
	if s.Offline {
		add("Offline", "only the loopback providers in config.toml are contacted")
	}
	var supplies []string
	for _, supply := range s.Providers {
		supplies = append(supplies, fmt.Sprintf("%s (%d)", supply.Name, supply.Models))
	}
	add("Providers", "%s", cmp.Or(strings.Join(supplies, ", "), "none yet: see `outrigger provider list`"))
	add("Model", "%s", strings.TrimSuffix(s.Model+": "+s.Unserved, ": "))
	addRouting(add, s.Routing, now)
	add("Log", "%s", s.Log)
	table(w, rows)
}

func addRouting(add func(label, format string, args ...any), s route.Status, now time.Time) {
	until := func(t time.Time) string {
		if t.IsZero() {
			return "until you act"
		}
		return fmt.Sprintf("until %s, in %v", t.Local().Format("Mon 15:04"), t.Sub(now).Round(time.Second))
	}
	for _, c := range s.Cooldowns {
		add("Cooling", "%s (%s) %s", c.Route, c.Cause, until(c.Until))
	}
	for _, waiter := range s.Waiting {
		add("Waiting", "a request for %s, %s", waiter.Model, until(waiter.Until))
	}
	for _, a := range s.Allowances {
		add("Allowance", "%s has %d %s left %s", a.Route, a.Left, a.Unit, until(a.Reset))
	}
	add("Spent", "$%.2f today, $%.2f this month", s.SpentToday, s.SpentMonth)
	for _, b := range s.Budgets {
		add("Budget", "$%.2f of $%.2f %s, %s", b.Spent, b.Limit, b.Period, cmp.Or(b.Group, "overall"))
	}
}
