package llm

import (
	"fmt"
	"time"
)

// An ErrorKind says what a client should do about a failure.
type ErrorKind uint8

// The kinds of failure.
const (
	Unavailable  ErrorKind = iota // providers failed; trying again may work
	Limited                       // every route is cooling; wait for RetryAfter
	Overflow                      // the conversation is too long; compact it
	Invalid                       // the request is wrong; do not send it again
	TooLarge                      // the request is past one of our limits
	Unsupported                   // the body's encoding is unknown
	NotFound                      // there is no such model or group
	Unauthorized                  // our own token is missing or wrong
	Denied                        // a person must act first: a key, consent, balance or budget
)

// An Error is a failure as a client will be told it. Its message names the cause
// and the next step, and holds no secret.
type Error struct {
	Kind       ErrorKind
	Message    string
	RetryAfter time.Duration // for Limited, and for Unavailable when known
	Tokens     int           // for Overflow: the size of the prompt, if known
	Window     int           // for Overflow: the most that would fit, if known
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an error of the given kind.
func Errorf(kind ErrorKind, format string, args ...any) *Error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}
