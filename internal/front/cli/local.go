package cli

import (
	"context"
	"errors"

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

// openToAgents starts no server: without one, the host is not using our models.
func (p *program) openToAgents(ctx context.Context, model string) (open bool, err error) {
	client, err := p.running(ctx)
	if client == nil || err != nil {
		return err == nil, err
	}
	err = client.Call(ctx, admin.OpOpen, model, &open)
	return open, err
}
