package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"outrigger/internal/base/config"
	"outrigger/internal/front/daemon"
	"outrigger/internal/front/update"
)

var (
	askUpdate   = phrase{"Install Outrigger %s? [y/N]", "要安装 Outrigger %s 吗？[y/N]"}
	askRollback = phrase{"Stop the server, and go back to Outrigger %s? [y/N]", "要停止服务并回退到 Outrigger %s 吗？[y/N]"}
)

func (p *program) updateCommand() *cobra.Command {
	var check, rollback, yes bool
	cmd := &cobra.Command{
		Use: "update", Short: "Install a newer release, or go back to the previous one",
		RunE: func(cmd *cobra.Command, _ []string) error {
			home, settings, err := loadSettings()
			if err != nil && !rollback {
				return err
			} else if err != nil { // which may be the very reason to go back
				settings = config.Default()
				if home, err = config.Home(); err != nil {
					return err
				}
			}
			u := update.For(home, p.version, settings, offline())
			if rollback {
				return p.rollBack(cmd, u, yes)
			}
			return p.update(cmd, u, check, yes)
		},
	}
	cmd.Flags().BoolVar(&check, "check", false, "only say what there is")
	cmd.Flags().BoolVar(&rollback, "rollback", false, "go back to the version before the last update, with its stores")
	yesFlag(cmd, &yes)
	cmd.MarkFlagsMutuallyExclusive("check", "rollback")
	return p.jsonFlag(cmd)
}

func (p *program) update(cmd *cobra.Command, u update.Updater, onlyCheck, yes bool) error {
	offer, err := u.Check(cmd.Context())
	if err != nil {
		return err
	} else if offer.Withheld != "" {
		p.notef("%s is out, but does not support the dsh that is installed here.", offer.Withheld)
	}
	said, installs := "There is nothing newer than "+p.version+" to install.", offer.Version != "" && !onlyCheck
	if installs {
		if err := p.agreed(yes, askUpdate, offer.Version); err != nil {
			return err
		} else if err := u.Install(cmd.Context(), offer); err != nil {
			return err
		}
		said = offer.Version + " is installed. A running server moves to it when it is idle, and `outrigger update --rollback` goes back."
	} else if offer.Version != "" {
		said = offer.Version + " is available: `outrigger update` installs it."
	}
	out := map[string]any{"running": p.version, "available": offer.Version, "withheld": offer.Withheld, "installed": installs}
	return p.print(out, func(w io.Writer) { fmt.Fprintln(w, plain(said)) })
}

func (p *program) rollBack(cmd *cobra.Command, u update.Updater, yes bool) error {
	previous, err := u.Previous()
	if err != nil {
		return err
	} else if err := p.agreed(yes, askRollback, previous); err != nil {
		return err
	}
	if err := stopServer(cmd.Context(), u.Home); err != nil && !errors.Is(err, daemon.ErrNotRunning) {
		return err
	}
	aside, err := u.Rollback()
	for _, path := range aside {
		p.notef("What %s stored is kept in %s.", p.version, path)
	}
	if err != nil {
		return err
	}
	return p.print(map[string]any{"installed": previous, "set_aside": aside}, func(w io.Writer) { fmt.Fprintln(w, previous, "is back. Restart any agent that is open.") })
}
