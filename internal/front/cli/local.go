package cli

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"outrigger/internal/app"
	"outrigger/internal/base/config"
	"outrigger/internal/front/admin"
	"outrigger/internal/front/daemon"
)

// local returns the parts that run in this process. The caller closes them.
func (p *program) local() (*app.Local, error) {
	home, err := config.Home()
	l := app.NewLocal(home)
	l.Ask, l.Open = p.ask, p.openToAgents
	l.Detach = func(args ...string) error { return daemon.Detach(home, args...) }
	return l, err
}

// withLocal makes a command's RunE of a function that needs the local parts.
func (p *program) withLocal(run func(*cobra.Command, []string, *app.Local) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		l, err := p.local()
		if err != nil {
			return err
		}
		return errors.Join(run(cmd, args, l), l.Close())
	}
}

// inFolder is withLocal for a command about the folder that it is run in.
func (p *program) inFolder(run func(cmd *cobra.Command, args []string, l *app.Local, folder string) error) func(*cobra.Command, []string) error {
	return p.withLocal(func(cmd *cobra.Command, args []string, l *app.Local) error {
		folder, err := os.Getwd()
		if err != nil {
			return err
		}
		return run(cmd, args, l, folder)
	})
}

// openToAgents starts no server: without one, the host is not using our models.
func (p *program) openToAgents(ctx context.Context, model string) (open bool, err error) {
	client, err := p.running(ctx)
	if client == nil || err != nil {
		return err == nil, err
	}
	err = client.Call(ctx, admin.OpOpen, model, &open)
	return open, err
}
