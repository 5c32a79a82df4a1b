// Package server is the one process that calls providers: it listens, guards the
// door, and shuts down without losing what it has recorded.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"outrigger/internal/app"
	"outrigger/internal/base/config"
	"outrigger/internal/front/admin"
	"outrigger/internal/front/api"
	"outrigger/internal/front/console"
	"outrigger/internal/front/daemon"
	"outrigger/internal/front/mcp"
	"outrigger/internal/front/shared"
	"outrigger/internal/front/update"
)

// grace is how long replies may go on once the server is stopping.
const grace = 3 * time.Second

// Options say how to serve.
type Options struct {
	app.Options
	Listen string           // overrides the setting
	Ready  func(url string) // called once requests are answered
}

// A server is the state that the door and the admin operations share.
type server struct {
	address string
	app     *app.App
	active  atomic.Int64 // model requests under way
	stop    context.CancelFunc
	team    *shared.Door            // nil unless the gateway is shared
	console func() *console.Console // made on first use
}

func (s *server) Address() string { return s.address }

func (s *server) TeamAddress() string {
	if s.team == nil {
		return ""
	}
	return s.team.Address
}

func (s *server) Active() int {
	if s.team != nil {
		return int(s.active.Load()) + s.team.Active()
	}
	return int(s.active.Load())
}

func (s *server) Console(in admin.Entry) (string, error) {
	path, err := s.console().Open(in)
	return "http://" + s.address + path, err
}

func (s *server) Stop(ifIdle bool) bool {
	if ifIdle && s.Active()+s.app.Working() > 0 {
		return false
	}
	s.stop()
	return true
}

// Run serves until ctx ends, a command stops it, or its home is deleted.
func Run(ctx context.Context, o Options) (err error) {
	settings, err := config.Load(o.Home)
	if err != nil {
		return err
	}
	claim, err := daemon.Acquire(ctx, o.Home)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, claim.Release()) }()

	listener, err := listen(cmp.Or(o.Listen, settings.Listen))
	if addressInUse(err) && claim.First && o.Listen == "" && settings.Listen == config.Default().Listen {
		listener, err = listenElsewhere(o.Home)
	}
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }() // closed already, unless opening failed

	boundHeap()
	a, err := app.Open(o.Options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.Close()) }()

	if err := claim.Publish(listener.Addr().String()); err != nil {
		return err
	}
	ctx, lost := context.WithCancel(ctx)
	defer lost()
	go func() {
		claim.Watch(ctx)
		lost()
	}()
	return serve(ctx, a, listener, o.Ready)
}

func serve(ctx context.Context, a *app.App, listener net.Listener, ready func(string)) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &server{address: listener.Addr().String(), app: a, stop: stop}
	a.URL = "http://" + s.address
	service := admin.New(a, s)
	s.console = sync.OnceValue(func() *console.Console { return console.New(ctx, a, service) })
	models, web := api.New(api.Options{Gateway: a.Gateway, Router: a.Router, Catalog: a.Catalog, Log: a.Log}), webServer(a)
	web.Handler = &door{server: s, app: a, models: models, admin: service, tools: sync.OnceValue(func() http.Handler {
		return mcp.New(mcp.Options{Version: a.Version, Local: a.Local, Tools: a.Local.EnabledTools}).HTTP(ctx)
	})}
	var err error
	if s.team, err = shared.Open(a, models, webServer(a)); err != nil {
		return err
	}
	go update.Watch(ctx, func() update.Updater { return update.For(a.Home, a.Version, a.State().Settings, a.Offline) },
		func(err error) { a.Log.Warn("checking for a newer release", "error", err) })
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	a.Log.Info("serving", "address", s.address, "version", a.Version)
	ready(a.URL)

	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	if s.team != nil {
		s.team.Drain()
	}
	err = errors.Join(err, a.StopWork()) // first, so that whoever follows a turn or a job hears why it ended
	s.drain(web)
	a.Log.Info("stopped")
	return err
}

func webServer(a *app.App) *http.Server {
	return &http.Server{
		ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 10 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(a.Log.Handler(), slog.LevelError),
	}
}

// drain gives replies a moment to finish, then breaks the connections of the rest,
// so that none looks complete, and waits for what they used to be recorded.
func (s *server) drain(web *http.Server) {
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	if web.Shutdown(ctx) != nil {
		_ = web.Close() // its error is the listener's, which is closed
	}
	for deadline := time.Now().Add(grace); s.Active() > 0 && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
}

func listen(address string) (net.Listener, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil || !config.Loopback(host) {
		return nil, fmt.Errorf("cannot listen on %q: give a loopback address and a port, such as %s", address, config.Default().Listen)
	}
	listener, err := net.Listen("tcp", address)
	if addressInUse(err) {
		return nil, fmt.Errorf("another program is using %s: end it, or set `listen` in config.toml to another port (%w)", address, errors.Unwrap(err))
	}
	return listener, err
}

// listenElsewhere takes a free port, and saves it so that the address stays the same.
func listenElsewhere(home string) (net.Listener, error) {
	listener, err := listen("127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	err = config.Edit(home, func(d *config.Document) error { return d.Set(listener.Addr().String(), "listen") })
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}
