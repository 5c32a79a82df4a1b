package scripted

import (
	"context"
	"fmt"
	"io"
	"net/http"
)

// RoundTrip answers a request in memory, whatever its host, so that the provider
// can stand in for a transport under [testing/synctest]. As over a network,
// closing the body or ending the context ends the request.
func (p *Provider) RoundTrip(r *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(r.Context())
	reader, writer := io.Pipe()
	w := &pipeResponse{header: http.Header{}, body: writer, status: make(chan int, 1)}
	context.AfterFunc(ctx, func() { writer.CloseWithError(context.Cause(ctx)) })

	inner := r.Clone(ctx)
	if inner.Body == nil {
		inner.Body = http.NoBody
	}
	go func() {
		defer func() { _ = inner.Body.Close() }()
		err := serveAborting(p, w, inner)
		if ctx.Err() == nil {
			writer.CloseWithError(err)
		}
	}()

	select {
	case status := <-w.status:
		return &http.Response{
			Status: fmt.Sprint(status, " ", http.StatusText(status)), StatusCode: status,
			Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
			Header: w.header, Body: pipeBody{reader, cancel}, ContentLength: -1, Request: r,
		}, nil
	case <-ctx.Done():
		cancel()
		return nil, context.Cause(ctx)
	}
}

// serveAborting runs a handler, and returns what a client reads if it aborts.
func serveAborting(h http.Handler, w http.ResponseWriter, r *http.Request) (err error) {
	defer func() {
		if v := recover(); v == http.ErrAbortHandler { //nolint:errorlint // a panic's value, as net/http compares it
			err = io.ErrUnexpectedEOF
		} else if v != nil {
			panic(v)
		}
	}()
	h.ServeHTTP(w, r)
	return nil
}

type pipeResponse struct {
	header  http.Header
	body    io.Writer
	status  chan int
	started bool
}

func (w *pipeResponse) Header() http.Header { return w.header }

func (w *pipeResponse) WriteHeader(status int) {
	if !w.started {
		w.started = true
		w.status <- status
	}
}

func (w *pipeResponse) Write(data []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	if len(data) == 0 {
		return 0, nil
	}
	return w.body.Write(data)
}

type pipeBody struct {
	io.Reader
	cancel context.CancelFunc
}

func (b pipeBody) Close() error {
	b.cancel()
	return nil
}
