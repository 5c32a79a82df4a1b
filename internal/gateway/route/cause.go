package route

import (
	"time"

	"outrigger/internal/base/llm"
)

// A cause is what a failure comes down to, whatever its wording. The names are
// stored in the ledger and in saved cooldowns.
type cause string

const (
	serverError  cause = "server-error"
	brokenReply  cause = "broken-reply"
	stalled      cause = "stalled"
	unreachable  cause = "unreachable"
	unknownModel cause = "unknown-model"
	rateLimited  cause = "rate-limited"
	spent        cause = "allowance-spent"
	badKey       cause = "bad-key"
	noBalance    cause = "no-balance"
	locked       cause = "locked"
	closedTier   cause = "closed"
	suspended    cause = "suspended"
	charged      cause = "charged"
	withheld     cause = "withheld"
	overflow     cause = "overflow"
	badSignature cause = "bad-signature"
	adapted      cause = "refused-field"
	invalid      cause = "invalid"

	// These are found before anything is sent.
	noTools       cause = "no-tools"
	unpriced      cause = "unpriced"
	unpricedPiece cause = "no-unit-price"
	overBudget    cause = "over-budget"
	committed     cause = "funds-committed"
)

// A decision is what the router does about a cause.
type decision uint8

const (
	// retry: the failure may be a stray. Other routes go first for a while, but
	// this one is tried again as soon as there is no better.
	retry decision = iota
	// cool: the provider asked for a pause, and nothing is sent until it is over.
	cool
	// fail: sending the same request to the same place again cannot work.
	fail
)

// A reach says how much of a provider a cooldown covers.
type reach uint8

const (
	nothing    reach = iota // the request was at fault
	theModel                // with any key
	modelOnKey              // the model, with this key
	tierOnKey               // every paid model (or every free one), with this key
	theKey                  // every model, with this key
	everything              // every model and key
)

// forever is the length of a cooldown that only [Router.Forget] ends.
const forever = 100 * 365 * day

// A policy is the whole response to one cause.
type policy struct {
	decision    decision
	reach       reach
	first, most time.Duration // the cooldown doubles from first to most on repeats
	kind        llm.ErrorKind // what the client hears if no other route answers
	summary     string        // follows the route's name
	advice      string        // PROVIDER stands for the provider's name
}

func (c cause) policy() policy {
	const (
		second, minute, hour = time.Second, time.Minute, time.Hour

		test = "run `outrigger provider test PROVIDER`"
	)
	switch c {
	case brokenReply:
		return policy{retry, theModel, 10 * second, 10 * minute, llm.Unavailable, "sent a broken reply", ""}
	case stalled:
		return policy{retry, theModel, minute, 30 * minute, llm.Unavailable, "went silent", "if it is only slow, raise [timeouts] in config.toml"}
	case unreachable:
		return policy{retry, everything, 10 * second, 5 * minute, llm.Unavailable, "could not be reached", "check the network and the address, then " + test}
	case unknownModel:
		return policy{retry, theModel, minute, 6 * hour, llm.NotFound, "was not found by its provider", "check the name with `outrigger models`, and the provider's base_url"}
	case rateLimited:
		return policy{cool, modelOnKey, 2 * second, 5 * minute, llm.Limited, "is rate limited", ""}
	case spent:
		return policy{cool, everything, 15 * minute, hour, llm.Limited, "has spent its allowance", ""}
	case badKey:
		return policy{fail, theKey, minute, hour, llm.Denied, "has no working key", "give it one with `outrigger provider add PROVIDER`"}
	case noBalance:
		return policy{fail, tierOnKey, 5 * minute, hour, llm.Denied, "has too little balance", "top up the account, or use a free model"}
	case locked:
		return policy{fail, modelOnKey, 5 * minute, 6 * hour, llm.Denied, "is not open to this account", "unlock it on the provider's site, or choose another model"}
	case closedTier:
		return policy{fail, modelOnKey, forever, forever, llm.Denied, "is open only to the provider's own app",
			"choose another model, or run that app under your own sign-in with `outrigger run --own-login --engine NAME`"}
	case suspended:
		return policy{fail, theKey, forever, forever, llm.Denied, "belongs to a suspended account", "settle that with the provider, then " + test}
	case charged:
		return policy{fail, theModel, forever, forever, llm.Denied, "was thought free but reported a charge",
			`set price = "paid" for PROVIDER; or if it is free, give it an input_price and output_price of 0, then ` + test}
	case withheld:
		return policy{fail, nothing, 0, 0, llm.Denied, "was refused by the shared gateway", ""}
	case overflow:
		return policy{fail, nothing, 0, 0, llm.Overflow, "has no room for the conversation", "compact it, or choose a larger model"}
	case badSignature, adapted, invalid:
		return policy{fail, nothing, 0, 0, llm.Invalid, "refused the request", ""}
	case noTools:
		return policy{fail, nothing, 0, 0, llm.Invalid, "cannot call tools", "choose another model, or set tools = true for this one in config.toml"}
	case unpriced:
		return policy{fail, nothing, 0, 0, llm.Denied, "has no known price, so a budget could not hold it", `set its input_price and output_price in config.toml, or price = "free" for PROVIDER`}
	case unpricedPiece:
		return policy{fail, nothing, 0, 0, llm.Denied, "has no known price, so a budget could not hold it", "set its unit_price under [providers.PROVIDER.models] in config.toml"}
	case overBudget:
		return policy{fail, nothing, 0, 0, llm.Denied, "is over budget", "raise the budget in config.toml, or use a free model"}
	case committed:
		return policy{cool, nothing, 0, 0, llm.Limited, "waits for requests under way, which may use the rest of the budget or balance", ""}
	default:
		return policy{retry, theModel, 10 * second, 10 * minute, llm.Unavailable, "failed", ""}
	}
}

// backoff returns the cooldown for the nth failure in a row, counting from one.
func (p policy) backoff(n int) time.Duration {
	d := p.first
	for ; n > 1 && d < p.most; n-- {
		d *= 2
	}
	return min(d, p.most)
}

// probed reports whether a cooling route is still tried as a last resort. That
// finds a recovered server or a topped-up account at once, and costs nothing.
func (p policy) probed() bool { return p.decision != cool && p.first != forever }
