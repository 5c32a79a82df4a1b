package api

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strings"
)

// A client is what a request's headers say about the program that sent it.
type client struct {
	conversation string
	agent        bool // it sits through a long wait, given heartbeats
	longestRetry int  // the most seconds of Retry-After that it obeys
	claude       bool // its menu keeps only ids that contain "claude"
	codexTurn    bool // an ordinary turn of Codex, which would fail on an overflow error
}

func clientOf(r *http.Request) client {
	header := r.Header.Get
	agent := r.UserAgent()
	switch session := header("X-Claude-Code-Session-Id"); {
	case session != "" || strings.HasPrefix(agent, "claude-cli/") || strings.HasPrefix(agent, "claude-code/") || header("Outrigger-Client") == "claude":
		if subagent := header("X-Claude-Code-Agent-Id"); subagent != "" {
			session += "/" + subagent
		}
		return client{conversation: session, agent: true, longestRetry: 60, claude: true}
	case header("X-Codex-Turn-Metadata") != "" || strings.HasPrefix(agent, "codex"):
		return client{
			conversation: cmp.Or(header("Thread-Id"), header("Session-Id")), agent: true, longestRetry: math.MaxInt,
			codexTurn: !strings.Contains(header("X-Codex-Turn-Metadata"), `"compaction"`),
		}
	default:
		openCode := header("X-Opencode-Session-Id")
		return client{
			conversation: cmp.Or(openCode, header("X-Session-Id"), header("X-Session-Affinity"), header("Thread-Id"), header("Session-Id")),
			agent:        openCode != "" || strings.HasPrefix(agent, "opencode/"),
			longestRetry: math.MaxInt,
		}
	}
}

// betas returns the optional features of Messages that r asks for, without those
// that would present us to a provider as Anthropic's own app.
func betas(r *http.Request) string {
	asked := r.Header["Anthropic-Beta"]
	if len(asked) == 0 {
		return ""
	}
	names := strings.FieldsFunc(strings.Join(asked, ","), func(r rune) bool { return r == ',' || r == ' ' })
	return strings.Join(slices.DeleteFunc(names, func(name string) bool {
		return strings.HasPrefix(name, "claude-code-") || strings.HasPrefix(name, "oauth-")
	}), ",")
}
