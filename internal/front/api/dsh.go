package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"outrigger/internal/base/conversation"
	"outrigger/internal/base/llm"
	"outrigger/internal/gateway/route"
	"outrigger/internal/gateway/wire/dsh"
)

const (
	// shortestCountdown is the shortest wait that is shown. Others pass in silence.
	shortestCountdown = 5 * time.Second
	// waitCheckEvery is how often a call with no output is checked for waiting.
	waitCheckEvery = 500 * time.Millisecond
)

// dshStream answers dsh's model adapter. dsh reads failures from chunks, so the
// status is always 200.
func (h *handler) dshStream(w http.ResponseWriter, r *http.Request) {
	var call dsh.Call
	body, err := readBody(w, r)
	if err == nil {
		call, err = dsh.Decode(body)
	}
	s := newStream(w, dsh.MediaType, cmp.Or(call.Responder, new(dsh.Responder)))
	defer s.close()
	if err == nil {
		err = h.dshComplete(r.Context(), call, s.add)
	}
	if s.stopHeartbeat(); err != nil {
		s.open()
		s.responder.Fail(s.out, asError(err))
	}
}

func (h *handler) dshComplete(ctx context.Context, call dsh.Call, emit llm.Emit) error {
	if call.Purpose == dsh.Title {
		small := cmp.Or(call.SmallModel, route.AutoFast)
		if _, err := h.Router.Describe(ctx, small); err == nil {
			call.Model = small
		}
	}
	if h.Catalog.Snapshot(ctx).Settings.Features.SubagentModels {
		call.OfferSubagentModels()
	}
	call.Conversation, call.Recall = conversation.ID(call.Request), llm.RecallLater // the bundle has our tools
	h.dshCalls.add(call.Conversation, 1)
	defer h.dshCalls.add(call.Conversation, -1)
	if call.Purpose != dsh.Step {
		return h.Gateway.Complete(ctx, call.Request, emit)
	}

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silent, spoke := context.WithCancel(ctx)
	defer spoke()
	watch := time.AfterFunc(waitCheckEvery, func() { h.handOverWait(silent, call.Conversation, cancel) })
	defer watch.Stop()
	err := h.Gateway.Complete(ctx, call.Request, func(e llm.Event) error {
		if e.Kind == llm.Start {
			spoke()
		}
		return emit(e)
	})
	if wait, handed := errors.AsType[*llm.Error](context.Cause(ctx)); handed && err != nil {
		return wait
	}
	return err
}

// handOverWait ends a call that waits for a route, with the time that is left.
// dsh then shows its own countdown, which the user can cancel and no model sees.
func (h *handler) handOverWait(ctx context.Context, conversation string, end context.CancelCauseFunc) {
	for ctx.Err() == nil {
		var waiting []route.Waiter
		for _, waiter := range h.Router.Status().Waiting {
			if waiter.Conversation == conversation {
				waiting = append(waiting, waiter)
			}
		}
		// A title is asked for beside the first step, and may be the only one to wait.
		if len(waiting) > 0 && len(waiting) >= h.dshCalls.count(conversation) {
			if left := time.Until(waiting[0].Until); left >= shortestCountdown {
				e := llm.Errorf(llm.Limited, "Every route is cooling, and the first returns in %v. /outrigger says why.", left.Round(time.Second))
				e.RetryAfter = left
				end(e)
			}
		}
		select {
		case <-ctx.Done():
		case <-time.After(waitCheckEvery):
		}
	}
}

// A tally counts each conversation's calls in progress. Its zero value is empty.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (t *tally) add(conversation string, n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	if t.counts[conversation] += n; t.counts[conversation] == 0 {
		delete(t.counts, conversation)
	}
}

func (t *tally) count(conversation string) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.counts[conversation]
}
