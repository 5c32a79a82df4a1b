package shape

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"outrigger/internal/base/dialect"
)

// A provider's call id reaches the client unchanged if every protocol accepts it
// and the conversation has not used it. Any other is wrapped, as
//
//	otr_ ROUTE NONCE base64(id)
//
// and unwrapped for the route that issued it: some models read their own ids,
// and stop calling tools when the ids look foreign.
const (
	wrapPrefix  = "otr_"
	routeLength = 4
	nonceLength = 6
	longestID   = 64
)

type callIDs struct {
	route   uint64 // a hash of the route's name
	chat    bool
	short   bool
	known   []uint64        // hashes of the ids that the client has
	emitted map[string]bool // the ids in the outgoing request
}

func newCallIDs(r Route) callIDs {
	return callIDs{route: hash(r.Provider, r.Model), chat: r.Protocol == dialect.Chat, short: r.Quirks.Has(dialect.ShortCallIDs)}
}

func (c *callIDs) prefix() string { return fmt.Sprintf("%s%0*x", wrapPrefix, routeLength, c.route>>48) }

// outgoing returns the id under which the route sees a call in the history.
func (c *callIDs) outgoing(id string) string {
	c.known = append(c.known, hash(id))
	if strings.HasPrefix(id, wrapPrefix) {
		if wrapped, ours := strings.CutPrefix(id, c.prefix()); ours && len(wrapped) > nonceLength {
			if original, err := base64.RawURLEncoding.DecodeString(wrapped[nonceLength:]); err == nil && !c.short {
				return string(original)
			}
		}
	}
	if c.emitted == nil {
		c.emitted = map[string]bool{}
	}
	out := id
	for salt := 0; !c.accepts(out) || c.emitted[out]; salt = len(c.known) + salt {
		out = strconv.FormatUint(hash(id, strconv.Itoa(salt))|1<<63, 36)
		if c.short {
			out = out[len(out)-9:]
		} else {
			out = "call_" + out
		}
	}
	c.emitted[out] = true
	return out
}

func (c *callIDs) accepts(id string) bool {
	switch {
	case c.short:
		return len(id) == 9 && isWord(id) && !strings.ContainsAny(id, "_-")
	case c.chat:
		return id != "" && len(id) <= 40
	default:
		return len(id) <= longestID && isWord(id)
	}
}

// incoming returns the id under which the client sees a new call.
func (c *callIDs) incoming(id string) string {
	switch {
	case id == "":
		id = "call_" + rand.Text()
	case len(id) > longestID || !isWord(id) || slices.Contains(c.known, hash(id)):
		id = c.prefix() + rand.Text()[:nonceLength] + base64.RawURLEncoding.EncodeToString([]byte(id))
	}
	c.known = append(c.known, hash(id))
	return id
}

func isWord(s string) bool { return s != "" && !strings.ContainsFunc(s, isNotWord) }

func isNotWord(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
}
