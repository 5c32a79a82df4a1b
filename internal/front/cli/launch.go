package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"

	"github.com/spf13/cobra"

	"outrigger/internal/app"
	"outrigger/internal/base/config"
	"outrigger/internal/front/admin"
	"outrigger/internal/front/doctor"
	"outrigger/internal/host"
)

func (p *program) launchCommand(h host.Host) *cobra.Command {
	var choice app.Choice
	var ownLogin bool
	cmd := &cobra.Command{
		Use:   h.Command + " [-m MODEL] [-- ARGS]",
		Short: "Launch " + h.Title + " with Outrigger's models, tools and guards",
		Long:  "Launch " + h.Title + " with Outrigger's models, tools and guards, editing none of its files.\nARGS go to it unchanged, and its exit code is ours.",
		Args:  cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			return p.launch(cmd.Context(), h, choice, ownLogin, args)
		},

		DisableFlagsInUseLine: true,
	}
	cmd.Flags().SetInterspersed(false)
	modelFlags(cmd, &choice, &ownLogin)
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return usagef("%w; put %s's own arguments after --", err, h.Title)
	})
	return cmd
}

func modelFlags(cmd *cobra.Command, choice *app.Choice, ownLogin *bool) {
	flags := cmd.Flags()
	flags.StringVarP(&choice.Main, "model", "m", "", "auto, a group or provider/model (default: the default_model setting)")
	flags.StringVar(&choice.Small, "small-model", "", "for titles and other small calls (default: auto-fast if it has a route, else the main model)")
	flags.StringVar(&choice.Subagent, "subagent-model", "", "for subagents (default: the main model)")
	flags.BoolVar(ownLogin, "own-login", false, "attach only tools and guards, and leave the host's own sign-in and model alone")
}

func (p *program) launch(ctx context.Context, h host.Host, choice app.Choice, ownLogin bool, args []string) error {
	path, err := hostProgram(h)
	if err != nil {
		return err
	}
	request, err := p.hostRequest(ctx, h, choice, ownLogin)
	if err != nil {
		return err
	}
	request.Args, request.Skills = args, p.offeredSkills()
	launch, err := h.Attach(request)
	if err != nil {
		return err
	}
	if err := host.Write(request.Home, append(launch.Files, host.File{Path: doctor.LaunchMark(request.Home, h)})); err != nil {
		return err
	}
	for _, notice := range launch.Notices {
		p.notef("outrigger: %s", plain(notice))
	}
	cmd := exec.Command(path, launch.Args...)
	cmd.Env = launch.Environ(os.Environ())
	return become(cmd)
}

func hostProgram(h host.Host) (string, error) {
	path, err := exec.LookPath(h.Command)
	if err != nil {
		return "", fmt.Errorf("%s is not on the PATH: install it with `%s`", h.Title, h.Install)
	}
	return path, nil
}

// hostRequest gathers what a host is attached to.
func (p *program) hostRequest(ctx context.Context, h host.Host, choice app.Choice, ownLogin bool) (host.Request, error) {
	r := host.Request{OwnLogin: ownLogin, Getenv: os.Getenv, Version: sync.OnceValues(func() (string, error) { return doctor.HostVersion(ctx, h) })}
	if ownLogin && choice != (app.Choice{}) {
		return r, usagef("--own-login leaves the models alone, so it cannot be given with one")
	}
	var errs [3]error
	r.Home, errs[0] = config.Home()
	r.UserHome, errs[1] = os.UserHomeDir()
	r.Self, errs[2] = os.Executable()
	r.Dir = host.LaunchDir(r.Home)
	if err := errors.Join(errs[:]...); err != nil || ownLogin {
		return r, err
	}
	client, access, err := p.access(ctx)
	if err != nil {
		return r, err
	}
	err = client.Call(ctx, admin.OpLineup, choice, &r.Lineup)
	r.URL, r.Token, r.Chosen = access.URL, access.Token, choice.Main != ""
	return r, err
}
