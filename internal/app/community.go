package app

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"outrigger/internal/base/process"
	"outrigger/internal/host/dsh"
	"outrigger/internal/host/dsh/conflict"
	"outrigger/internal/host/dsh/plugin"
	"outrigger/internal/workspace/market"
	"outrigger/internal/workspace/relay"
)

func (a *App) market() market.Market {
	return market.Market{Community: a.State().Settings.Community, Cache: a.path("community"), Client: a.outsideClient()}
}

// SearchRegistry returns a page of the MCP registry.
func (l *Local) SearchRegistry(ctx context.Context, q market.Query) (market.Page[market.Offer], error) {
	return onServer(ctx, l, (*App).searchRegistry, q)
}

func (a *App) searchRegistry(ctx context.Context, q market.Query) (market.Page[market.Offer], error) {
	return a.market().Servers(ctx, q)
}

// RegistryOffer returns a server of the registry, if it can be installed as it is.
func (l *Local) RegistryOffer(ctx context.Context, id string) (market.Offer, error) {
	o, err := onServer(ctx, l, (*App).registryOffer, id)
	if o.Name = relay.Slug(o.Name); err == nil && len(o.Needs) > 0 {
		err = fmt.Errorf("%s needs %s, so add it with `outrigger server add`. It runs as: %s", id, strings.Join(o.Needs, ", and "), relay.Server{Server: o.Server}.Target())
	}
	return o, err
}

func (a *App) registryOffer(ctx context.Context, id string) (market.Offer, error) {
	return a.market().Server(ctx, id)
}

// SearchPlugins returns a page of the community's plugins for dsh, the most popular first.
func (l *Local) SearchPlugins(ctx context.Context, q market.Query) (market.Page[market.Plugin], error) {
	return onServer(ctx, l, (*App).searchPlugins, q)
}

func (a *App) searchPlugins(ctx context.Context, q market.Query) (market.Page[market.Plugin], error) {
	return a.market().Popular(ctx, q)
}

type pluginOrder struct {
	Package, Profile string
	Shown            string // the file of the preview that the user agreed to; empty only previews
	Env              []string
}

// PreviewPlugin downloads an npm package and says what installing it in a profile of dsh would do.
func (l *Local) PreviewPlugin(ctx context.Context, name, profile string) (plugin.Preview, error) {
	return onServer(ctx, l, (*App).addPlugin, pluginOrder{name, profile, "", os.Environ()})
}

// InstallPlugin installs what a preview showed, of which it needs the name, profile and file.
func (l *Local) InstallPlugin(ctx context.Context, p plugin.Preview) error {
	if p.File == "" {
		return fmt.Errorf("look at what %s would run first", p.Name)
	}
	_, err := onServer(ctx, l, (*App).addPlugin, pluginOrder{p.Name, p.Profile, p.File, os.Environ()})
	return err
}

func (a *App) addPlugin(ctx context.Context, o pluginOrder) (p plugin.Preview, err error) {
	m := a.market()
	tarball, err := m.Download(ctx, o.Package, m.Cache)
	if err != nil {
		return p, err
	}
	userHome, err := os.UserHomeDir()
	if err != nil {
		return p, err
	}
	keep, err := filepath.Abs(a.path("plugins"))
	if err != nil {
		return p, err
	}
	profile := conflict.Profile{Home: dsh.Home(func(name string) string { return process.Getenv(o.Env, name) }, userHome), Name: o.Profile}
	if profile.Program, err = process.Find(o.Env, "dsh"); err != nil {
		return p, fmt.Errorf("%w: install dsh first", err)
	}
	if p, err = plugin.Inspect(ctx, o.Package, tarball, keep, profile); err != nil || o.Shown == "" {
		return p, err
	} else if p.File != o.Shown {
		return p, fmt.Errorf("%s has changed since it was shown: look at it again", o.Package)
	}
	if a.Offline {
		o.Env = append(o.Env, "npm_config_offline=true")
	}
	return p, p.Install(ctx, tarball, o.Env)
}
