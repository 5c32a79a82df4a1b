package cmdhook

import (
	"strings"

	"outrigger/internal/host"
)

// afterFailure adds nothing, since the shells here share no way to say it. A
// failure refuses the call through the hook's onFailure setting alone.
func afterFailure(bool) string { return "" }

// NativeLine writes words as a command of PowerShell, where typographic quotes end a string too.
func NativeLine(words ...string) string {
	line := "&"
	for _, word := range words {
		line += " '" + strings.NewReplacer(`'`, `''`, `‘`, `‘‘`, `’`, `’’`, `‚`, `‚‚`, `‛`, `‛‛`).Replace(word) + "'"
	}
	return line
}

// TokenCommand returns the command that starts the server and prints the token.
// It finds Outrigger's home from the host's environment.
func TokenCommand(r host.Request) []string { return []string{r.Self, "token"} }
