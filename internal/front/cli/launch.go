package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"outrigger/internal/base/config"
	"outrigger/internal/base/store"
	"outrigger/internal/front/admin"
	"outrigger/internal/host"
)

// launchFileLife is how long a launch's files outlast the last launch that used them.
const launchFileLife = 30 * 24 * time.Hour

func (p *program) launchCommand(h host.Host) *cobra.Command {
	var choice admin.Choice
	cmd := &cobra.Command{
		Use:   h.Command + " [-m MODEL] [-- ARGS]",
		Short: "Launch " + h.Title + " with Outrigger's models",
		Long:  "Launch " + h.Title + " with Outrigger's models, editing none of its files.\nARGS go to it unchanged, and its exit code is ours.",
		Args:  cobra.ArbitraryArgs,
		RunE:  func(cmd *cobra.Command, args []string) error { return p.launch(cmd.Context(), h, choice, args) },

		DisableFlagsInUseLine: true,
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringVarP(&choice.Main, "model", "m", "", "auto, a group or provider/model (default: the default_model setting)")
	flags.StringVar(&choice.Small, "small-model", "", "for titles and other small calls (default: auto-fast if it has a route, else the main model)")
	flags.StringVar(&choice.Subagent, "subagent-model", "", "for subagents (default: the main model)")
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return usagef("%w; put %s's own arguments after --", err, h.Title)
	})
	return cmd
}

func (p *program) launch(ctx context.Context, h host.Host, choice admin.Choice, args []string) error {
	path, err := exec.LookPath(h.Command)
	if err != nil {
		return fmt.Errorf("%s is not on the PATH: install it with `%s`", h.Title, h.Install)
	}
	request, err := p.launchRequest(ctx, choice)
	if err != nil {
		return err
	}
	request.Args = args
	request.Version = func() (string, error) {
		output, err := exec.CommandContext(ctx, path, "--version").Output()
		if err != nil {
			return "", fmt.Errorf("`%s --version` failed, so reinstall it with `%s`: %w", path, h.Install, err)
		}
		return string(output), nil
	}
	launch, err := h.Attach(request)
	if err != nil {
		return err
	}
	if err := writeLaunchFiles(request.Dir, launch.Files); err != nil {
		return err
	}
	cmd := exec.Command(path, launch.Args...)
	cmd.Env = os.Environ()
	for name, value := range launch.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return become(cmd)
}

// launchRequest gathers what the server knows.
func (p *program) launchRequest(ctx context.Context, choice admin.Choice) (host.Request, error) {
	home, err := config.Home()
	if err != nil {
		return host.Request{}, err
	}
	client, access, err := p.access(ctx)
	if err != nil {
		return host.Request{}, err
	}
	var lineup admin.Lineup
	if err := client.Call(ctx, admin.OpLineup, choice, &lineup); err != nil {
		return host.Request{}, err
	}
	return host.Request{
		URL: access.URL, Token: access.Token, Getenv: os.Getenv, Dir: filepath.Join(home, "launch"),
		Main: lineup.Main, Small: lineup.Small, Subagent: lineup.Subagent, Menu: lineup.Menu,
		Chosen: choice.Main != "", Wait: lineup.Wait,
	}, nil
}

// writeLaunchFiles also clears out old ones, since nothing of ours runs when a host exits.
func writeLaunchFiles(dir string, files []host.File) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	entries, _ := os.ReadDir(dir) // tidying is no reason to fail a launch
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > launchFileLife {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	for _, file := range files {
		if err := store.WriteFile(file.Path, file.Data); err != nil {
			return err
		}
	}
	return nil
}
