// Package admin is what commands ask of the server. Each operation is a POST of
// JSON under /admin/, answered with JSON or with an error in plain text. The
// server's door has checked for the person's token.
package admin

import (
	"context"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"

	"outrigger/internal/app"
	"outrigger/internal/front/daemon"
)

// maxBody bounds an operation's input.
const maxBody = 16 << 20

// A Server is the process that the operations look after.
type Server interface {
	Address() string
	TeamAddress() string              // empty unless the gateway is shared
	Active() int                      // model requests under way
	Stop(ifIdle bool) (stopping bool) // returns at once
	Console(Entry) (url string, err error)
}

// A Service performs the operations. The console calls its methods directly.
type Service struct {
	app    *app.App
	server Server
	mux    *http.ServeMux
}

// New returns the service of an app.
func New(a *app.App, server Server) *Service {
	s := &Service{app: a, server: server, mux: http.NewServeMux()}
	handle(s, daemon.OpSync, s.sync)
	handle(s, daemon.OpStop, s.stop)
	handle(s, OpStatus, inputless(s.Status))
	handle(s, OpFlush, s.flush)
	handle(s, OpAccess, s.access)
	handle(s, OpRotate, s.rotate)
	handle(s, OpLineup, a.Lineup)
	handle(s, OpOpen, a.OpenToAgents)
	handle(s, OpProviders, inputless(s.Providers))
	handle(s, OpProbe, inputless(s.Probe))
	handle(s, OpModels, s.Models)
	handle(s, OpTrial, s.Trial)
	handle(s, OpConsole, func(_ context.Context, in Entry) (string, error) { return server.Console(in) })
	for _, op := range a.Local.Operations() {
		s.serve(op)
	}
	return s
}

func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// none is the input or output of an operation that has none.
type none struct{}

func inputless[Out any](do func(context.Context) Out) func(context.Context, none) (Out, error) {
	return func(ctx context.Context, _ none) (Out, error) { return do(ctx), nil }
}

func handle[In, Out any](s *Service, name string, do func(context.Context, In) (Out, error)) {
	s.serve(app.Operation{Name: name, Do: func(ctx context.Context, _ *app.App, decode func(any) error) (any, error) {
		var in In
		if err := decode(&in); err != nil {
			return nil, err
		}
		return do(ctx, in)
	}})
}

func (s *Service) serve(op app.Operation) {
	s.mux.HandleFunc("POST "+daemon.AdminPath+op.Name, func(w http.ResponseWriter, r *http.Request) {
		status := http.StatusUnprocessableEntity
		out, err := op.Do(r.Context(), s.app, func(in any) error {
			if err := json.UnmarshalRead(http.MaxBytesReader(w, r.Body, maxBody), in, daemon.Encoding()); err != nil {
				status = http.StatusBadRequest
				return fmt.Errorf("reading the input of %s: %w", op.Name, err)
			}
			return nil
		})
		var body []byte
		if err == nil {
			body, err = json.Marshal(out, daemon.Encoding())
		}
		if err != nil {
			http.Error(w, s.app.Scrub(err.Error()), status)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(body) // the command has gone
	})
}
