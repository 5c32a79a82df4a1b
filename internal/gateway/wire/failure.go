package wire

import (
	"errors"
	"fmt"
)

// The ways in which a reply fails without the provider saying so.
var (
	ErrStalled   = errors.New("the provider went silent")
	ErrTruncated = errors.New("the reply ended before it was complete")
	ErrEmpty     = errors.New("the reply was empty")
	ErrMalformed = errors.New("the reply was malformed")
)

// MaxCalls is the most tool calls that one reply may make.
const MaxCalls = 1024

// ErrTooManyCalls reports a reply past [MaxCalls]: a model caught in a loop.
var ErrTooManyCalls = fmt.Errorf("%w: it makes more than %d tool calls", ErrMalformed, MaxCalls)

// A Refusal is a failure in the provider's own words, not yet classified.
type Refusal struct {
	Status int    // zero for an error inside a reply whose status was 200
	Body   string // the response body, or the event or object that held the error
}

func (r *Refusal) Error() string {
	return fmt.Sprintf("the provider refused with status %d: %.300s", r.Status, r.Body)
}
