package hook

import (
	"slices"
	"strings"

	"outrigger/internal/base/pattern"
)

// A Reach is the most that a conversation may do to the user's files. Empty means Writing.
type Reach string

// The reaches, from least to most.
const (
	Reading  Reach = "read"  // no shell, no change and no other agent
	Checking Reach = "check" // also the commands that only look, or run the project's checks
	Writing  Reach = "write"
)

// Within reports whether r allows no more than other. One that is unknown allows least.
func (r Reach) Within(other Reach) bool { return r.rank() <= other.rank() }

func (r Reach) rank() int {
	switch r {
	case Writing, "":
		return 2
	case Checking:
		return 1
	}
	return 0
}

// A Fence narrows what a conversation on an engine may do, within the guards. The zero
// value narrows nothing.
type Fence struct {
	Reach Reach `json:"reach,omitempty"`
	// Allow and Deny are patterns over a call's verb, and over its tool's name. With an Allow
	// list, only what it matches may be called. Neither widens Reach.
	Allow    []string `json:"allow,omitempty"`
	Deny     []string `json:"deny,omitempty"`
	AskFirst bool     `json:"ask_first,omitzero"` // every call that may change something needs the user's yes
}

// Narrowed returns f with the reach and the asking of other, where those are stricter.
func (f Fence) Narrowed(other Fence) Fence {
	if !f.Reach.Within(other.Reach) {
		f.Reach = other.Reach
	}
	f.AskFirst = f.AskFirst || other.AskFirst
	return f
}

// Same reports whether two fences are alike.
func (f Fence) Same(other Fence) bool {
	return f.Reach == other.Reach && f.AskFirst == other.AskFirst && slices.Equal(f.Allow, other.Allow) && slices.Equal(f.Deny, other.Deny)
}

// Lists reports whether the lists let a call through, which has any of these names.
func (f Fence) Lists(names ...string) bool {
	matches := func(patterns []string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return name != "" && pattern.Any(patterns, name) })
	}
	return !matches(f.Deny) && (f.Allow == nil || matches(f.Allow))
}

// Judge decides about a call whose Impact is known.
func (f Fence) Judge(c *Call) Decision {
	refuse := func(why string) Decision {
		return Decision{Verdict: Deny, Reason: why + " Do what you can without it, and report what you would need."}
	}
	switch name := c.Tool[strings.LastIndex(c.Tool, "__")+1:]; {
	case !f.Lists(string(c.Verb), c.Tool, strings.TrimPrefix(name, "_")):
		return refuse("Your role may not call " + c.Tool + ".")
	case f.Reach.Within(Reading) && c.Verb == Shell:
		return refuse("This conversation is read-only, and has no shell.")
	case f.Reach.Within(Reading) && c.Impact != OnlyLooks:
		return refuse("This conversation is read-only, and " + c.Tool + " is not.")
	case c.Impact == OnlyLooks:
		return Decision{}
	case f.Reach == Checking && c.Impact != OnlyChecks:
		return refuse("This conversation may only read and run the project's checks, and this call is not known to do just that.")
	case f.AskFirst:
		return Decision{Verdict: Ask, Reason: "This conversation asks before anything that may change files."}
	}
	return Decision{}
}
