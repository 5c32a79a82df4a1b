package cli

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/spf13/cobra"

	"outrigger/internal/base/config"
	"outrigger/internal/front/admin"
)

var (
	sayLaunch = phrase{
		"Next, in your project's folder, run `outrigger dsh`, `outrigger claude`, `outrigger codex` or `outrigger opencode`.\n" +
			"`outrigger env` connects any other client, and `outrigger console` shows everything in a browser.",
		"接下来，请在项目目录中运行 `outrigger dsh`、`outrigger claude`、`outrigger codex` 或 `outrigger opencode`。\n" +
			"其他客户端请用 `outrigger env` 连接；`outrigger console` 可在浏览器中查看和管理一切。",
	}
	saySupply = phrase{
		"The default model has no route yet. Run `outrigger setup` in a terminal, `outrigger provider add NAME`, or `outrigger console`.",
		"默认模型还没有可用的线路。请在终端中运行 `outrigger setup`，或运行 `outrigger provider add 名称`、`outrigger console`。",
	}
)

func (p *program) rootCommand() *cobra.Command {
	var yes bool
	cmd := p.jsonFlag(&cobra.Command{
		Use:   "outrigger",
		Short: "Find a coding agent a model, and keep its turn alive when a provider fails",
		Long: `Outrigger finds a coding agent a model, and keeps its turn alive when a provider fails.

With no command it sets itself up if need be, starts the server, and shows what to do next.`,
		RunE: func(cmd *cobra.Command, _ []string) error { return p.welcome(cmd.Context(), yes) },
	})
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "set up without questions, agreeing to no training and no spending")
	return cmd
}

// welcome runs the set-up on the first run, and for as long as there is no provider.
func (p *program) welcome(ctx context.Context, yes bool) error {
	home, _, err := loadSettings()
	if err != nil {
		return err
	}
	_, err = os.Stat(config.Path(home))
	first := errors.Is(err, fs.ErrNotExist)

	var status admin.Status
	if !first {
		if err := p.ask(ctx, admin.OpStatus, nil, &status); err != nil {
			return err
		}
	}
	if len(status.Providers) == 0 {
		if err := p.runSetup(ctx, setupFlags{yes: yes}); err != nil {
			return err
		}
		p.notef("")
		status = admin.Status{}
		if err := p.ask(ctx, admin.OpStatus, nil, &status); err != nil {
			return err
		}
	}
	if err := p.print(status, func(w io.Writer) { writeStatus(w, status, time.Now()) }); err != nil {
		return err
	}
	next := sayLaunch
	if status.Unserved != "" {
		next = saySupply
	}
	p.notef("")
	p.askUser().say(next)
	return nil
}
