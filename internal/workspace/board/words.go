package board

import (
	"fmt"
	"strings"
)

// Line describes a task in one line.
func (t Task) Line() string { return fmt.Sprintf("%d %s: %s", t.ID, t.Standing(), t.Title) }

// Standing is a task's state, with whom or what that concerns.
func (t Task) Standing() string {
	switch t.State {
	case Claimed, Done, Failed:
		return fmt.Sprintf("%s (%s)", t.State, t.Owner)
	case NeedsReview:
		return fmt.Sprintf("%s (%s waits on %s since %s)", t.State, t.Owner, t.WaitsOn, t.Since.Format("Jan 2 15:04"))
	case Waiting, Blocked:
		return fmt.Sprintf("%s (needs %s)", t.State, strings.Trim(fmt.Sprint(t.Needs), "[]"))
	case Open:
		if t.For != "" {
			return fmt.Sprintf("%s (for %s)", t.State, t.For)
		}
	}
	return string(t.State)
}

// Summary counts the tasks by state.
func (v View) Summary() string {
	var parts []string
	for _, state := range States() {
		if v.Counts[state] > 0 {
			parts = append(parts, fmt.Sprint(v.Counts[state], " ", state))
		}
	}
	if parts == nil {
		return "The board has no tasks."
	} else if v.More > 0 {
		parts = append(parts, fmt.Sprint("of which ", v.More, " are not listed"))
	}
	return "Tasks: " + strings.Join(parts, ", ") + "."
}
