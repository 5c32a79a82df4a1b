package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/signal"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"outrigger/internal/agent/engine/roster"
	"outrigger/internal/app"
	"outrigger/internal/base/config"
)

func (p *program) engineCommands() []*cobra.Command {
	cmd := &cobra.Command{Use: "engine", Short: "List, install and choose the engines that carry conversations"}
	var cached bool
	list := p.jsonFlag(&cobra.Command{
		Use: "list", Short: "List the engines, and say why any is not ready",
		RunE: p.withLocal(func(cmd *cobra.Command, _ []string, l *app.Local) error {
			engines, err := l.SurveyEngines(cmd.Context(), os.Environ(), !cached)
			if err != nil {
				return err
			}
			return p.print(engines, func(w io.Writer) { writeEngines(w, engines) })
		}),
	})
	list.Flags().BoolVar(&cached, "cached", false, "do not try again an engine that has just failed")
	cmd.AddCommand(list,
		p.jsonFlag(&cobra.Command{
			Use: "install NAME", Short: "Install a pinned engine into Outrigger's home",
			Args: cobra.ExactArgs(1), RunE: p.withLocal(p.engineInstall),
		}),
		p.jsonFlag(&cobra.Command{
			Use: "default [NAME]", Short: "Show or set the engine of new conversations",
			Args: cobra.MaximumNArgs(1), RunE: p.withLocal(p.engineDefault),
		}),
		p.engineDshCommand())
	return []*cobra.Command{cmd}
}

func writeEngines(w io.Writer, engines []roster.Status) {
	rows := [][]string{{"ENGINE", "VERSION", "MODELS", "GUARDED", "STATE"}}
	for _, e := range engines {
		models, guarded := "its own", "what it asks about"
		if e.Gateway {
			models = map[bool]string{true: "ours or its own", false: "ours"}[e.OwnLogin]
		}
		if e.Guarded {
			guarded = "every call"
		}
		if e.Default {
			e.Name += " (default)"
		}
		rows = append(rows, []string{e.Name, cmp.Or(e.Version, "-"), models, guarded, cmp.Or(strings.TrimPrefix(e.Problem, e.Title+" is "), "ready")})
	}
	table(w, rows)
}

func findEngine(l *app.Local, name string) (roster.Roster, roster.Engine, error) {
	engines, err := l.Roster()
	if err != nil {
		return engines, roster.Engine{}, err
	}
	e, err := engines.Find(cmp.Or(name, engines.Settings.Default))
	if err != nil && name != "" {
		err = usageError{err}
	}
	return engines, e, err
}

// admitted returns how an engine stands now.
func admitted(cmd *cobra.Command, l *app.Local, name string) (roster.Status, error) {
	all, err := l.SurveyEngines(cmd.Context(), os.Environ(), true)
	if err != nil {
		return roster.Status{}, err
	}
	return all[slices.IndexFunc(all, func(s roster.Status) bool { return s.Name == name })], nil
}

func (p *program) engineInstall(cmd *cobra.Command, args []string, l *app.Local) error {
	engines, e, err := findEngine(l, args[0])
	if err != nil {
		return err
	}
	pin, err := e.Pin()
	if err != nil {
		return err
	} else if offline() {
		return errors.New("OUTRIGGER_OFFLINE is set, so nothing is downloaded: unset it first")
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt) // so that no part of it is left
	defer stop()
	p.notef("Installing %s %s into %s", pin.Package, pin.Version, engines.Dir(e.Name))
	if err := engines.Install(ctx, pin, http.DefaultClient, os.Environ()); err != nil {
		return err
	}
	status, err := admitted(cmd, l, e.Name)
	if err != nil {
		return err
	}
	return p.print(status, func(w io.Writer) { writeEngines(w, []roster.Status{status}) })
}

func (p *program) engineDefault(cmd *cobra.Command, args []string, l *app.Local) error {
	_, e, err := findEngine(l, strings.Join(args, ""))
	if err != nil {
		return err
	}
	if len(args) > 0 {
		status, err := admitted(cmd, l, e.Name)
		if err != nil {
			return err
		} else if !status.Ready {
			return errors.New(status.Problem)
		}
		if err := p.changeSettings(cmd.Context(), func(d *config.Document) error { return d.Set(e.Name, "engines", "default") }); err != nil {
			return err
		}
	}
	return p.print(e.Name, func(w io.Writer) { fmt.Fprintln(w, e.Name) })
}
