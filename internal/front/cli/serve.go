package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"outrigger/internal/app"
	"outrigger/internal/base/config"
	"outrigger/internal/front/daemon"
	"outrigger/internal/front/server"
)

func (p *program) serveCommand() *cobra.Command {
	var listen string
	var quiet bool
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the server in the foreground",
		Long:  "Run the server in the foreground. Other commands start it in the background when they need it.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			home, err := config.Home()
			if err != nil {
				return err
			}
			signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
			if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
				signals = append(signals, syscall.SIGHUP)
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), signals...)
			defer stop()
			return server.Run(ctx, server.Options{
				Options: app.Options{Home: home, Version: p.version, Offline: offline(), Token: chosenToken(), Env: environment()},
				Listen:  listen,
				Ready: func(url string) {
					if !quiet {
						p.notef("Outrigger %s is serving at %s. Ctrl-C stops it.", p.version, url)
					}
				},
			})
		},
	}
	cmd.Flags().StringVar(&listen, "listen", "", "loopback `address` and port, in place of the setting; port 0 takes any free one")
	cmd.Flags().BoolVar(&quiet, "quiet", false, "print only errors")
	return cmd
}

func (p *program) stopCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "stop",
		Short: "Stop the server",
		RunE: func(cmd *cobra.Command, _ []string) error {
			home, err := config.Home()
			if err != nil {
				return err
			}
			if err := stopServer(cmd.Context(), home); errors.Is(err, daemon.ErrNotRunning) {
				p.notef("The server is not running.")
				return nil
			} else if err != nil {
				return err
			}
			p.notef("Stopped.")
			return nil
		},
	}
}

func stopServer(ctx context.Context, home string) error {
	client, err := daemon.Find(ctx, home)
	if err == nil {
		_, err = client.Stop(ctx, daemon.Stop{})
	}
	return err
}

func environment() map[string]string {
	env := map[string]string{}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	return env
}
