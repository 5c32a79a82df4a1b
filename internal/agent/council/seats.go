package council

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"outrigger/internal/agent/engine"
	"outrigger/internal/agent/engine/roster"
	"outrigger/internal/base/config"
)

// A Member is one seat, and what came of it.
type Member struct {
	Name     string `json:"name"`
	Engine   string `json:"engine"`
	Model    string `json:"model,omitempty"`
	OwnLogin bool   `json:"own_login,omitzero"`

	Status  Status   `json:"status"`
	Problem string   `json:"problem,omitempty"` // of a member that completed, it is the second round's
	Opinion *Opinion `json:"opinion,omitempty"`
	Answer  *Answer  `json:"cross_examination,omitempty"`

	Conversation string `json:"conversation,omitempty"`
	Route        string `json:"route,omitempty"`
	EnforcedBy   string `json:"enforced_by,omitempty"`
	Tokens       int    `json:"tokens"`
	LargestCall  int    `json:"largest_call"` // the most input tokens that its engine reported at once
}

// A Status is how a member has fared.
type Status string

// The statuses.
const (
	Pending     Status = "pending"
	Heard       Status = "completed"
	Broke       Status = "failed"
	Unavailable Status = "unavailable" // its engine is missing, or cannot be held to reading
)

// A Pool is what members are drawn from.
type Pool struct {
	Engines []roster.Status
	Model   string   // for a member that names none
	Routes  []string // that cost nothing and can call tools, the best first
}

// usual is how many members are chosen when none are named.
const usual = 3

// Seat returns the members that the settings ask for. One whose engine is missing keeps its
// seat, to be reported: nothing stands in for it.
func (p Pool) Seat(s config.Council) (members []Member, _ error) {
	asked := s.Members
	if len(asked) == 0 {
		asked = p.choose(max(usual, s.Quorum))
	}
	if len(asked) > config.MostMembers {
		return nil, fmt.Errorf("a council has at most %d members, not %d", config.MostMembers, len(asked))
	}
	for _, written := range asked {
		m := Member{Status: Pending}
		m.Engine, m.Model = config.Seat(written)
		if m.OwnLogin = m.Engine != engine.BuiltIn && slices.Contains(s.OwnLogin, m.Engine); !m.OwnLogin {
			m.Model = cmp.Or(m.Model, p.Model)
		}
		m.Name = strings.TrimSuffix(m.Engine+":"+m.Model, ":")
		switch i := slices.IndexFunc(p.Engines, func(e roster.Status) bool { return e.Name == m.Engine }); {
		case slices.ContainsFunc(members, func(other Member) bool { return strings.EqualFold(other.Name, m.Name) }):
			return nil, fmt.Errorf("%s is seated twice: give each member another engine or model", m.Name)
		case m.Engine == engine.BuiltIn:
		case i < 0:
			return nil, fmt.Errorf("there is no engine %q: a member is ENGINE or ENGINE:MODEL, and `outrigger engine list` shows the engines", m.Engine)
		case !p.Engines[i].Guarded:
			m.Status, m.Problem = Unavailable, m.Engine+" does not show the guards every call, so it cannot be held to reading"
		case !p.Engines[i].Ready:
			m.Status, m.Problem = Unavailable, p.Engines[i].Problem
		}
		members = append(members, m)
	}
	if len(members) < s.Quorum {
		return nil, fmt.Errorf("the quorum is %d, and only %d could be seated: add a provider or an engine, name more in council.members, or lower council.quorum", s.Quorum, len(members))
	}
	return members, nil
}

// choose prefers other engines, and then routes of different providers on the built-in one.
func (p Pool) choose(n int) (asked []string) {
	for _, e := range p.Engines {
		if e.Ready && e.Guarded && e.Name != engine.BuiltIn {
			asked = append(asked, e.Name)
		}
	}
	routes := p.Routes
	if strings.Contains(p.Model, "/") { // the user's own choice, at whatever price
		routes = append([]string{p.Model}, routes...)
	}
	var first, rest []string
	seen := map[string]bool{}
	for _, route := range routes {
		switch provider, _, _ := strings.Cut(route, "/"); {
		case !seen[provider]:
			first, seen[provider] = append(first, engine.BuiltIn+":"+route), true
		case !seen[route]:
			rest = append(rest, engine.BuiltIn+":"+route)
		}
		seen[route] = true
	}
	asked = slices.Concat(asked, first, rest)
	return asked[:min(n, len(asked))]
}
