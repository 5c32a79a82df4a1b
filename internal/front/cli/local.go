package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"outrigger/internal/app"
	"outrigger/internal/base/config"
	"outrigger/internal/front/admin"
	"outrigger/internal/front/daemon"
	"outrigger/internal/workspace/lsp"
)

// local returns the parts that run in this process. The caller closes them.
func (p *program) local() (*app.Local, error) {
	home, err := config.Home()
	l := app.NewLocal(home)
	l.Open = p.openToAgents
	l.Detach = func(args ...string) error { return daemon.Detach(home, args...) }
	l.Overview = func(ctx context.Context) (o app.Overview, err error) {
		err = p.ask(ctx, admin.OpOverview, struct{}{}, &o)
		return o, err
	}
	l.Steer = func(ctx context.Context, s app.Steering) (said string, err error) {
		err = p.ask(ctx, admin.OpSteer, s, &said)
		return said, err
	}
	l.AskLanguageServer = func(ctx context.Context, q lsp.Question) (answer lsp.Answer, err error) {
		err = p.ask(ctx, admin.OpLSP, q, &answer)
		return answer, err
	}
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
