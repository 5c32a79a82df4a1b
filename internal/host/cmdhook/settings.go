package cmdhook

import (
	"maps"
	"slices"
	"strings"

	"outrigger/internal/base/hook"
	"outrigger/internal/host"
)

// A Hook is our command for one of a host's events.
type Hook struct {
	Event, Command string
	Seconds        int
}

// Hooks returns ours. A launch and a connection give the same commands, so that
// a host which has both can tell, and run each once: a second run would find an
// approval used up. line writes words for the shell that runs them.
func (s Style) Hooks(r host.Request, line func(words ...string) string) []Hook {
	var hooks []Hook
	kinds := kinds()
	for _, event := range slices.Sorted(maps.Keys(kinds)) {
		if event == toolFailed && !s.ReportsFailure {
			continue
		}
		words := r.Ours(r.Self, "hook", s.Host)
		if kind := kinds[event]; !r.OwnLogin && r.Run == "" && (kind == hook.Start || kind == hook.Prompt) {
			words = append(words, "--serve")
		}
		hooks = append(hooks, Hook{event, line(words...) + afterFailure(event == beforeTool), r.HookSeconds()})
	}
	return hooks
}

// Group returns the hook as one item of the event's list in a host's settings.
func (h Hook) Group() host.Object {
	handler := host.Object{"type": "command", "command": h.Command, "timeout": h.Seconds}
	if h.Event == beforeTool {
		handler["onFailure"] = "block" // or a hook that hangs lets the call run
	}
	return host.Object{"hooks": []any{handler}}
}

// Line writes words as a command of sh, which fish reads the same way.
func Line(words ...string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if word == "" || strings.Trim(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-") != "" {
			quoted[i] = "'" + strings.NewReplacer(`'`, `'\''`, `\`, `'\\'`).Replace(word) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
