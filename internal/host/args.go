package host

import (
	"fmt"
	"slices"
	"strings"
)

// Flag returns the first of the flags that is among a host's arguments, or "".
func Flag(args []string, flags ...string) string {
	for _, arg := range args {
		if arg == "--" {
			break
		}
		if flag, _, _ := strings.Cut(arg, "="); slices.Contains(flags, flag) {
			return flag
		}
	}
	return ""
}

// Unguarded is the refusal of an argument that would leave a host without our hooks.
func Unguarded(command, arg string) error {
	return fmt.Errorf("%s would run %s without Outrigger's guards: leave it out, or run `%[2]s` itself with the variables of `outrigger env`", arg, command)
}
