// Package route decides which provider, model and key answer a request, and what
// happens when they fail. It never sees a prompt: only its size and needs.
package route

import (
	"context"
	"net/http"
	"time"

	"outrigger/internal/base/llm"
	"outrigger/internal/gateway/catalog"
	"outrigger/internal/gateway/ledger"
	"outrigger/internal/gateway/provider"
)

// A Need describes a request to the router.
type Need struct {
	Model        string // "auto", "auto-fast", a group, or provider/model
	Conversation string
	Person       string // on a shared gateway, who asks
	Tokens       int    // an estimate of the prompt
	Least        int    // how small the prompt can be made, if it must; zero if it cannot
	MaxOutput    int    // zero if the client set no limit
	Tools        bool
	Images       bool // the latest turn holds an image; older ones can be left out
	Sealed       bool // the history holds signed reasoning, which a provider may refuse
	// Units counts what is priced by the piece: images, seconds of video, or else the request.
	// With no Tokens, only a unit price can hold it to a budget.
	Units int

	// Patience is how long the client can wait for a cooling route to return.
	Patience time.Duration
	// Unattended marks an agent's task, which waits out rate limits however often
	// they recur within Patience. Other callers get a few tries, then the 429.
	Unattended bool
}

// A Target is where one attempt goes.
type Target struct {
	Request   int64 // its id in the ledger
	Provider  *provider.Provider
	Model     *catalog.Model
	Key       provider.Key
	MaxOutput int  // the client's limit, lowered to what the route can give; zero for none
	Window    int  // zero if unknown
	Room      int  // estimated tokens that the prompt must be made to fit; zero if it fits
	Unsealed  bool // the provider refused a signature, so send none
	Masked    bool // secrets are to be kept from it
}

// A Result is what came of one attempt.
type Result struct {
	Err         error         // nil, a *wire.Refusal, one of wire's errors, or a transport's or context's error
	Header      http.Header   // nil if no response came
	Started     bool          // output reached the client, or a piece may be under way, so no other route may be tried
	Adapted     bool          // Err named a field that the next attempt will leave out: try the same target again
	FirstOutput time.Duration // from sending to the first output
	Tokens      int           // the estimate of the prompt that was sent; zero if it is that of the Need
	Miss        ledger.Miss
	Usage       llm.Usage // what was used, also by an attempt that failed midway
}

// Try makes one attempt. To report that the client has gone, it returns an
// error that wraps [context.Canceled].
type Try func(context.Context, Target) Result
