// Package shape fits a request to the route that will answer it, and repairs the
// reply so that any client can use it.
//
// Shaping is deterministic: the same history gives the same bytes, which keeps a
// provider's prompt cache warm.
package shape

import (
	"errors"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"outrigger/internal/base/dialect"
	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/base/recent"
	"outrigger/internal/base/secret"
)

// A Route is what shaping needs to know of where a request is going.
type Route struct {
	Provider  string
	Model     string
	Account   string // tells apart the keys of one provider
	Protocol  dialect.Protocol
	Quirks    dialect.Quirk
	MaxOutput int             // the client's limit, lowered for this route; zero for none
	Capacity  int             // the most that the model can write; zero if unknown
	Free      bool            // nothing may be spent on it
	Unsealed  bool            // the provider refused a seal, so send none
	Secrets   *secret.Session // nil unless secrets are masked on this route
}

// A Shaper shapes requests, and remembers between them what clients do not send
// back. That is never written to disk, because it holds parts of conversations.
// The zero value is ready, and safe for concurrent use.
type Shaper struct {
	turns   recent.Map[uint64, turn]   // by conversation and call id
	issuers recent.Map[uint64, string] // by a seal's data
	learned recent.Map[uint64, dialect.Quirk]
}

// share returns how much of a generation of a shaper's memory a value of so many bytes takes.
func share(bytes int) float64 {
	const generation, overhead = 8 << 20, 128
	return float64(bytes+overhead) / generation
}

// A job is the shaping of one request for one route.
type job struct {
	Route
	shaper  *Shaper
	in      *llm.Request
	native  bool   // the route speaks the client's protocol
	extras  bool   // and takes fields that we do not know
	issuer  string // names this account and model on the seals that they issue
	tools   toolbox
	ids     callIDs
	removed []string
}

// Shaped is a request ready to be encoded for its route.
type Shaped struct {
	Request *llm.Request
	Removed []string // what the route could not take, for the log
	Repair  *Repair  // for the reply; it keeps nothing of the request's memory
}

// Shape returns a copy of req that the route will accept, or says why there can
// be none. The reply's events, once repaired, go to emit.
func (s *Shaper) Shape(req *llm.Request, route Route, emit llm.Emit) (Shaped, error) {
	j := job{Route: route, shaper: s, in: req, native: req.Origin == route.Protocol}
	j.extras = j.native && !route.Quirks.Has(dialect.KnownFieldsOnly)
	j.issuer = strconv.FormatUint(hash(route.Provider, route.Model, route.Account)>>24, 36)
	j.ids = newCallIDs(route)

	out := *req
	out.Model, out.Extra = route.Model, j.fields(req.Extra)
	if err := j.shapeTools(&out); err != nil {
		return Shaped{}, err
	}
	if out.Messages = j.history(); len(out.Messages) == 0 {
		return Shaped{}, errors.New("every message is empty")
	}
	j.shapeControls(&out)
	return Shaped{Request: &out, Removed: j.removed, Repair: j.newRepair(emit)}, nil
}

func (j *job) has(quirk dialect.Quirk) bool { return j.Quirks.Has(quirk) }

func (j *job) note(removed string) {
	if n := len(j.removed); n < 8 && (n == 0 || j.removed[n-1] != removed) {
		j.removed = append(j.removed, removed)
	}
}

// fields returns the unknown fields that may go to the route, masked.
func (j *job) fields(extra []rawjson.Field) []rawjson.Field {
	if len(extra) == 0 || !j.extras {
		if j.native && len(extra) > 0 {
			j.note("unknown fields")
		}
		return nil
	}
	if j.Secrets == nil {
		return extra
	}
	masked := make([]rawjson.Field, len(extra))
	for i, f := range extra {
		masked[i] = rawjson.Field{In: f.In, Name: f.Name, Value: j.maskJSON(f.Value)}
	}
	return masked
}

// How many times text has been escaped, which masking must know.
const (
	inString    = 1
	inArguments = 2
)

func (j *job) mask(text llm.Text, depth int) llm.Text {
	if j.Secrets == nil {
		return text
	}
	return llm.Text(j.Secrets.Mask(string(text), depth))
}

func (j *job) maskJSON(v rawjson.Value) rawjson.Value {
	if j.Secrets == nil || v == "" {
		return v
	}
	return j.Secrets.MaskJSON(v)
}

func hash(fields ...string) uint64 {
	var d xxhash.Digest
	d.Reset()
	for _, f := range fields {
		_, _ = d.WriteString(f) // it never fails
		_, _ = d.WriteString("\x00")
	}
	return d.Sum64()
}
