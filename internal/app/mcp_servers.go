package app

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"outrigger/internal/base/config"
	"outrigger/internal/gateway/provider"
	"outrigger/internal/workspace/relay"
	"outrigger/internal/workspace/tree"
)

func (l *Local) mcpServersFeature() feature {
	return feature{operations: []Operation{
		serves((*App).surveyServers), serves((*App).callOutside), serves((*App).serverStatus), serves((*App).restartServer),
		serves((*App).beginLogin), serves((*App).awaitLogin), serves((*App).lend), serves((*App).nextErrand), serves((*App).answerErrand),
		serves((*App).searchRegistry), serves((*App).registryOffer), serves((*App).searchPlugins), serves((*App).addPlugin),
	}}
}

func (a *App) pool() (*relay.Pool, error) {
	return a.mcpServers.get(func() (*relay.Pool, error) {
		cache, err := os.UserCacheDir() // what a server saves in its folder must not be in ours, which no agent may read
		if err != nil {
			return nil, err
		}
		return relay.NewPool(relay.Options{
			Home: a.Home, Version: a.Version, Scratch: filepath.Join(cache, "outrigger", "servers"), Client: a.outsideClient(), Vault: a.Vault,
			Barred: func() []string { return provider.Variables(a.State().Settings) },
			Wanted: func(s relay.Server) bool {
				now, err := a.Local.usableServer(s.Project, s.Name)
				return err == nil && now.Same(s)
			},
		}), nil
	})
}

// outsideClient is that of providers, with its proxy and offline switch, but follows redirects.
func (a *App) outsideClient() *http.Client {
	return &http.Client{Transport: a.Providers.Client().Transport}
}

// A ServerView is an MCP server as a folder sees it.
type ServerView struct {
	relay.Server
	Held string // why it cannot be used there, if it cannot
	relay.Status
}

// configuredServers returns the user's servers, and those of the project around folder if
// that is trusted. Where both have a name, the user's counts.
func (l *Local) configuredServers(folder string) (all []ServerView, err error) {
	settings, err := l.Settings()
	if err != nil || !settings.Features.MCPServers {
		return nil, err
	}
	root, from, own := "", "", map[string]config.Server{}
	if top, err := tree.Root(folder); err == nil && folder != "" {
		root = top
		if from, err = l.settingsOf(root); err != nil {
			return nil, err
		}
	}
	if from != "" && config.ProjectPath(from) != config.Path(l.Home) {
		project, err := config.LoadProject(from)
		if err != nil {
			return nil, err
		}
		maps.Copy(own, project.Servers)
	}
	maps.Copy(own, settings.Servers)
	for _, name := range slices.Sorted(maps.Keys(own)) {
		_, users := settings.Servers[name]
		v := ServerView{Server: relay.Server{Server: own[name], Name: name, Own: !users}}
		if v.NeedsProject() {
			v.Project, v.From = root, from
		}
		switch {
		case v.Off:
			v.Held = "it is switched off"
		case v.NeedsProject() && root == "":
			v.Held = "it works only in a project"
		case v.NeedsTrust() && from == "":
			v.Held = "it runs in the project's folder, so the user must first run `outrigger trust` there"
		}
		all = append(all, v)
	}
	return all, nil
}

func (l *Local) configuredServer(folder, name string) (ServerView, error) {
	all, err := l.configuredServers(folder)
	if i := slices.IndexFunc(all, func(v ServerView) bool { return v.Name == name }); i >= 0 {
		return all[i], nil
	} else if err != nil {
		return ServerView{}, err
	}
	return ServerView{}, fmt.Errorf("there is no MCP server %q here, or features.mcp_servers is off: `outrigger server list` shows the servers", name)
}

func (l *Local) usableServer(folder, name string) (relay.Server, error) {
	v, err := l.configuredServer(folder, name)
	if err == nil && v.Held != "" {
		err = fmt.Errorf("the MCP server %s cannot be used: %s", name, v.Held)
	}
	return v.Server, err
}

// A serverRef names a server for the server's process.
type serverRef struct {
	Folder, Name string
	Env          []string
}

// environ is the caller's environment over our own, since some hosts pass on little of theirs.
func environ(callers []string) []string { return append(os.Environ(), callers...) }

// onPool looks a server up, and uses the pool.
func onPool[Out any](a *App, ref serverRef, use func(*relay.Pool, relay.Server) (Out, error)) (out Out, err error) {
	s, err := a.Local.usableServer(ref.Folder, ref.Name)
	if err != nil {
		return out, err
	}
	return with(a.pool, func(p *relay.Pool) (Out, error) { return use(p, s) })
}

// Servers returns the MCP servers of a folder, and starts none.
func (l *Local) Servers(ctx context.Context, folder string) ([]ServerView, error) {
	all, err := l.configuredServers(folder)
	if err != nil || all == nil {
		return nil, err
	}
	statuses, err := onServer(ctx, l, (*App).serverStatus, folder)
	for i := range all {
		all[i].Status = statuses[all[i].Name]
	}
	return all, err
}

func (a *App) serverStatus(_ context.Context, folder string) (map[string]relay.Status, error) {
	all, err := a.Local.configuredServers(folder)
	return with(a.pool, func(p *relay.Pool) (map[string]relay.Status, error) {
		statuses := map[string]relay.Status{}
		for _, v := range all {
			statuses[v.Name] = p.Status(v.Server)
		}
		return statuses, err
	})
}

// TestServer starts a server afresh, and returns its tools.
func (l *Local) TestServer(ctx context.Context, folder, name string) ([]relay.Tool, error) {
	return onServer(ctx, l, (*App).restartServer, serverRef{folder, name, os.Environ()})
}

func (a *App) restartServer(ctx context.Context, ref serverRef) ([]relay.Tool, error) {
	return onPool(a, ref, func(p *relay.Pool, s relay.Server) ([]relay.Tool, error) {
		status := p.Restart(ctx, s, environ(ref.Env))
		if status.State == relay.Failed {
			return nil, fmt.Errorf("the MCP server %s does not work: %s", s.Name, status.Problem)
		}
		return status.Tools, ctx.Err()
	})
}

// BeginLogin starts a sign-in to a server, and returns the page that the user must open.
func (l *Local) BeginLogin(ctx context.Context, folder, name string) (string, error) {
	return onServer(ctx, l, (*App).beginLogin, serverRef{folder, name, os.Environ()})
}

func (a *App) beginLogin(ctx context.Context, ref serverRef) (string, error) {
	return onPool(a, ref, func(p *relay.Pool, s relay.Server) (string, error) { return p.BeginLogin(ctx, s, environ(ref.Env)) })
}

// AwaitLogin waits for the sign-in that was begun.
func (l *Local) AwaitLogin(ctx context.Context, folder, name string) error {
	_, err := onServer(ctx, l, (*App).awaitLogin, serverRef{Folder: folder, Name: name})
	return err
}

func (a *App) awaitLogin(ctx context.Context, ref serverRef) (none, error) {
	return onPool(a, ref, func(p *relay.Pool, s relay.Server) (none, error) { return none{}, p.AwaitLogin(ctx, s) })
}
