// Package conversation holds what model requests, hooks and tool calls share: a
// conversation's id, parent and folder, its standing context, and approvals.
package conversation

import (
	"crypto/sha256"
	"encoding/binary"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"outrigger/internal/base/llm"
)

const longestID = 128

// ID returns the id of req's conversation: the one that its client gave, or else
// a hash of its opening messages. It is safe in a header, a log and a terminal.
// No person of a shared gateway can give another's.
func ID(req *llm.Request) string {
	if req.Person != "" {
		sum := sha256.Sum256([]byte(req.Person + " " + given(req)))
		return derived(binary.BigEndian.Uint64(sum[:]))
	}
	return given(req)
}

func given(req *llm.Request) string {
	if id := req.Conversation; id != "" {
		if len(id) <= longestID && !strings.ContainsFunc(id, func(r rune) bool { return r <= ' ' || r > '~' }) {
			return id
		}
		return derived(xxhash.Sum64String(id))
	}
	var opening xxhash.Digest
	opening.Reset()
	for _, m := range req.Messages {
		if m.Role == llm.Assistant {
			break
		}
		for i := range m.Parts {
			_, _ = opening.WriteString(string(m.Parts[i].Text)) // it never fails
		}
	}
	return derived(opening.Sum64())
}

func derived(sum uint64) string { return "c-" + strconv.FormatUint(sum, 36) }
