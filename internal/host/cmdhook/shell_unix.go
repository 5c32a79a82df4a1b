//go:build unix

package cmdhook

import "outrigger/internal/host"

const unchecked = "Outrigger could not check this call, so it was not run. " +
	"Ask the user to run outrigger doctor, or to install Outrigger again if it is gone."

// afterFailure ends a hook's command. Only exit code 2, with a reason, refuses a
// call; at other events that code would drop a prompt, or forbid stopping for ever.
func afterFailure(guards bool) string {
	if guards {
		return " || " + Line("/bin/sh", "-c", "echo "+unchecked+" >&2; exit 2")
	}
	return " || exit 1"
}

// NativeLine writes words as a command of the system's own shell.
func NativeLine(words ...string) string { return Line(words...) }

// TokenCommand returns the command that starts the server and prints the token.
func TokenCommand(r host.Request) []string {
	return []string{"/bin/sh", "-c", `OUTRIGGER_HOME="$1" exec "$0" token`, r.Self, r.Home}
}
