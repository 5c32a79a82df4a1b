package peer

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

type answer struct {
	result jsontext.Value
	err    error
}

// Ask sends the message that frame makes for an id, and reads its [Peer.Answer] into result,
// which may be nil. It waits for as long as it takes if patience is zero.
func (p *Peer) Ask(ctx context.Context, what string, patience time.Duration, frame func(id int) any, result any) error {
	answered := make(chan answer, 1)
	p.mu.Lock()
	p.asked++
	id := p.asked
	p.waiting[strconv.Itoa(id)] = answered
	p.mu.Unlock()
	defer p.Answer(strconv.Itoa(id), nil, nil) // which forgets it
	if err := p.Send(frame(id)); err != nil {
		return err
	}
	var late <-chan time.Time
	if patience > 0 {
		late = time.After(patience)
	}
	select {
	case a := <-answered:
		if a.err != nil || result == nil {
			return a.err
		} else if err := Decode(a.result, result); err != nil {
			return p.Abandon("gave an answer to %s that cannot be read (%v)", what, err)
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-p.life.Done():
		return context.Cause(p.life)
	case <-late:
		return p.Abandon("did not answer %s within %v: check that it runs by itself, or raise engines.patience", what, patience)
	}
}

// Answer gives an [Peer.Ask] its outcome.
func (p *Peer) Answer(id string, result jsontext.Value, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if answered := p.waiting[id]; answered != nil {
		answered <- answer{result, err}
		delete(p.waiting, id)
	}
}

// A Refusal is a JSON-RPC error.
type Refusal struct {
	Code    int            `json:"code"`
	Message string         `json:"message"`
	Data    jsontext.Value `json:"data,omitempty"`
}

func (r *Refusal) Error() string {
	if len(r.Data) > len("null") {
		return fmt.Sprintf("%s: %.500s", r.Message, string(r.Data))
	}
	return r.Message
}

// A Handler takes what a program sends of its own accord, over JSON-RPC.
type Handler interface {
	// Notified must not wait.
	Notified(method string, params jsontext.Value)
	// Asked fails with [errors.ErrUnsupported] for a method that it does not know.
	Asked(ctx context.Context, method string, params jsontext.Value) (any, error)
}

// RPC returns what [Peer.Start] needs to speak JSON-RPC.
func (p *Peer) RPC(h Handler) func([]byte) bool {
	return func(line []byte) bool {
		var m struct {
			ID, Params, Result jsontext.Value
			Method             string
			Error              *Refusal
		}
		switch err := Decode(line, &m); {
		case err != nil || m.Method == "" && m.ID == nil:
			return false
		case m.Method == "" && m.Error != nil:
			p.Answer(string(m.ID), nil, fmt.Errorf("%s: %w", p.Title, m.Error))
		case m.Method == "":
			p.Answer(string(m.ID), m.Result, nil)
		case m.ID == nil:
			h.Notified(m.Method, m.Params)
		default:
			p.Serve(func(ctx context.Context) {
				result, err := h.Asked(ctx, m.Method, m.Params)
				_ = p.Send(response(m.ID, result, err)) // if it has gone, the turn says so
			})
		}
		return true
	}
}

func response(id jsontext.Value, result any, err error) Object {
	const noSuchMethod, badParams = -32601, -32602
	switch {
	case err == nil:
		return Object{"jsonrpc": "2.0", "id": id, "result": result}
	case errors.Is(err, errors.ErrUnsupported):
		return Object{"jsonrpc": "2.0", "id": id, "error": Refusal{Code: noSuchMethod, Message: "Outrigger does not offer this"}}
	default:
		return Object{"jsonrpc": "2.0", "id": id, "error": Refusal{Code: badParams, Message: err.Error()}}
	}
}

// Call makes a JSON-RPC request that needs no model.
func (p *Peer) Call(ctx context.Context, method string, params Object, result any) error {
	return p.Ask(ctx, method, p.Patience, Request(method, params), result)
}

// Request frames a JSON-RPC request for [Peer.Ask].
func Request(method string, params Object) func(int) any {
	return func(id int) any { return Object{"jsonrpc": "2.0", "id": id, "method": method, "params": params} }
}

// Notify sends a JSON-RPC notification.
func (p *Peer) Notify(method string, params Object) error {
	return p.Send(Object{"jsonrpc": "2.0", "method": method, "params": params})
}
