package hook

// A Reach is the most that a conversation may do to the user's files.
type Reach string

// The reaches, from least to most.
const (
	Reading  Reach = "read"  // no shell, no change and no other agent
	Checking Reach = "check" // also the commands that only look, or run the project's checks
	Writing  Reach = "write"
)

// A Fence narrows what a conversation on an engine may do, within the guards. The zero
// value narrows nothing.
type Fence struct {
	Reach Reach `json:"reach,omitempty"`
	// Allow and Deny are patterns over a call's verb, and over its tool's name. With an Allow
	// list, only what it matches may be called. Neither widens Reach.
	Allow []string `json:"allow,omitempty"`
	Deny  []string `json:"deny,omitempty"`
}
