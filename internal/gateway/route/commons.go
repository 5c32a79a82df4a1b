package route

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"outrigger/internal/base/llm"
)

// A Commons is where routers that serve one team take turns, and tell each other what they
// have learnt. Each keeps all of the state in memory, and decides by the same code as one that
// is alone: the commons only widens its lock.
type Commons interface {
	// Enter waits for this router's turn, and returns the notes that others have written since
	// its last. With blank, the commons has lost everything, and wants all that this router knows.
	Enter(context.Context) (notes map[string][]byte, blank bool, err error)
	// Leave writes notes and ends the turn. If it fails, they may not have been written.
	Leave(context.Context, map[string]Note) error
}

// A Note is the whole of one piece of state.
type Note struct {
	Data  []byte
	Lasts time.Duration
}

// alone is the commons of a router that has only its own memory.
type alone struct{}

func (alone) Enter(context.Context) (map[string][]byte, bool, error) { return nil, false, nil }
func (alone) Leave(context.Context, map[string]Note) error           { return nil }

// A noted is state that the commons carries.
type noted interface {
	note(r *Router) (name string, value any, lasts time.Duration)
}

// The first part of a note's name. Its parts are divided by a byte that none has.
const recordNote, memoryNote, outlayNote, divider = "record", "memory", "outlay", "\x00"

func (rec *record) note(*Router) (string, any, time.Duration) {
	return strings.Join([]string{recordNote, rec.id.provider, rec.id.model}, divider), rec, 40 * day
}

type affinity struct {
	Provider, Model, Key string
	At                   time.Time
}

func (m *memory) note(*Router) (string, any, time.Duration) {
	return strings.Join([]string{memoryNote, m.model, m.conversation}, divider), affinity{m.record.id.provider, m.record.id.model, m.key, m.at}, warmFor
}

// A tally counts what is reserved as spent. So a router that dies leaves a budget safe, and not overdrawn.
type tally struct {
	Today, Month       float64
	Requests, Tokens   int64
	DayEnds, MonthEnds time.Time
}

func (o *outlay) note(r *Router) (string, any, time.Duration) {
	t := tally{o.today + o.reserved, o.month + o.reserved, o.requests, o.tokens, r.spending.dayEnds, r.spending.monthEnds}
	return strings.Join([]string{outlayNote, o.name, ""}, divider), t, 40 * day
}

// share notes that something must be told to the commons. The caller holds mu.
func (r *Router) share(state noted) {
	if r.shared {
		r.untold[state] = true
	}
}

// together runs change under the lock, in this router's turn, after whatever has waited for one.
// If the turn cannot be had, nothing is run.
func (r *Router) together(change func()) (ran bool, err error) {
	if r.shared { // a router that is alone does not queue twice
		r.turn.Lock()
		defer r.turn.Unlock()
	}
	ctx := context.WithoutCancel(r.life) // a turn is short, and the last comes after life has ended
	notes, blank, err := r.commons.Enter(ctx)
	if err != nil {
		return false, err
	}
	var taken []noted
	told := func() map[string]Note {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.learn(notes, blank)
		for _, settle := range r.unsettled {
			settle()
		}
		r.unsettled = nil
		change()
		taken = slices.Collect(maps.Keys(r.untold))
		clear(r.untold)
		return r.tell(taken)
	}()
	if err = r.commons.Leave(ctx, told); err != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, state := range taken {
			r.share(state)
		}
	}
	return true, err
}

// eventually is together for a change that must not be lost: without a turn, it waits for the next.
func (r *Router) eventually(change func()) {
	if ran, _ := r.together(change); !ran { // if only the telling failed, that is tried again too
		r.mu.Lock()
		defer r.mu.Unlock()
		r.unsettled = append(r.unsettled, change)
	}
}

// Sync takes a turn, to learn what others have and to tell what could not be told before.
func (r *Router) Sync() error {
	_, err := r.together(func() {})
	return err
}

func apart(err error) *llm.Error {
	e := llm.Errorf(llm.Unavailable, "The gateway cannot reach its shared store, so it sends nothing that it could not count: %v. It goes on by itself once the store is back.", err)
	e.RetryAfter = 2 * time.Second
	return e
}

func (r *Router) tell(states []noted) (notes map[string]Note) {
	for _, state := range states {
		name, value, lasts := state.note(r)
		data, _ := json.Marshal(value, jsontext.AllowInvalidUTF8(true)) // it is all text, numbers and times
		if notes == nil {
			notes = map[string]Note{}
		}
		notes[name] = Note{data, lasts}
	}
	return notes
}

func (r *Router) learn(notes map[string][]byte, blank bool) {
	if blank {
		r.share(&r.spending.all)
		for _, o := range r.spending.groups {
			r.share(o)
		}
		for _, rec := range r.records {
			if !rec.blank() {
				r.share(rec)
			}
		}
	}
	for name, data := range notes {
		var err error
		switch parts := strings.SplitN(name, divider, 3); {
		case len(parts) < 3:
			err = errors.New("its name is not one of ours")
		case parts[0] == recordNote:
			err = r.learnRecord(r.record(recordID{parts[1], parts[2]}), data)
		case parts[0] == outlayNote:
			err = r.learnOutlay(r.spending.named(parts[1]), data)
		case parts[0] == memoryNote:
			var a affinity
			if err = json.Unmarshal(data, &a); err == nil {
				m := r.recall(parts[2], parts[1])
				m.record, m.key, m.at = r.record(recordID{a.Provider, a.Model}), a.Key, a.At
			}
		}
		if err != nil {
			r.log.Error("passing over a note in the shared store", "error", err)
		}
	}
}

func (r *Router) learnRecord(rec *record, data []byte) error {
	var told record
	if err := json.Unmarshal(data, &told); err != nil {
		return err
	}
	for _, cd := range told.Cooldowns {
		cd.tick = r.tick // our attempts until now were sent without knowing of it
		for _, known := range rec.Cooldowns {
			if known.scope == cd.scope && known.Cause == cd.Cause && known.Since.Equal(cd.Since) {
				cd.tick, cd.trial = known.tick, known.trial
			}
		}
	}
	if len(told.Cooldowns) < len(rec.Cooldowns) {
		r.relief.Add(1)
	}
	rec.Cooldowns, rec.Meters, rec.Gauges, rec.Health = told.Cooldowns, told.Meters, told.Gauges, told.Health
	r.keep(rec)
	return nil
}

func (r *Router) learnOutlay(o *outlay, data []byte) error {
	var t tally
	if err := json.Unmarshal(data, &t); err != nil {
		return err
	}
	now := clock()
	if r.spending.advance(now); now.Before(t.DayEnds) {
		o.today = max(t.Today-o.reserved, 0)
	}
	if now.Before(t.MonthEnds) {
		o.month, o.requests, o.tokens = max(t.Month-o.reserved, 0), t.Requests, t.Tokens
	}
	return nil
}
