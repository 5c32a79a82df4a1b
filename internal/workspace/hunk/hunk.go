// Package hunk finds the runs of lines that an edit changed, and takes them back
// in a text that may have changed since. Where it is not sure, it refuses.
package hunk

import (
	"slices"
	"strings"
)

// A Region is a run of lines that an edit replaced. Lines keep their endings,
// and are counted from zero.
type Region struct {
	OldStart, NewStart int
	Old, New           []string
}

// IsText reports whether content has lines. Like git, it goes by a NUL near the start.
func IsText(content []byte) bool { return !slices.Contains(content[:min(len(content), 8000)], 0) }

// touches reports whether r replaced any of so many lines from start, or put
// lines among them. Two empty runs touch if they are at the same place.
func (r Region) touches(start, count int) bool {
	if count == 0 && len(r.Old) == 0 {
		return start == r.OldStart
	}
	return r.OldStart < start+count && start < r.OldStart+len(r.Old)
}

// Follow moves r's new lines past the regions of a later edit. If one of those
// covers them, it returns that one's index, and otherwise -1.
func (r *Region) Follow(later []Region) int {
	shift := 0
	for i, l := range later {
		if l.touches(r.NewStart, len(r.New)) {
			return i
		} else if l.OldStart+len(l.Old) <= r.NewStart {
			shift += len(l.New) - len(l.Old)
		}
	}
	r.NewStart += shift
	return -1
}

func split(text string) []string { return slices.Collect(strings.Lines(text)) }

// join gives an ending to any line that had none and is no longer the last.
func join(lines []string, ending string) string {
	var text strings.Builder
	for i, line := range lines {
		if text.WriteString(line); i < len(lines)-1 && !strings.HasSuffix(line, "\n") {
			text.WriteString(ending)
		}
	}
	return text.String()
}

// endingOf returns the ending that most of a text's lines have.
func endingOf(text string) string {
	if 2*strings.Count(text, "\r\n") > strings.Count(text, "\n") {
		return "\r\n"
	}
	return "\n"
}

// adapt rewrites an edit's two texts if the file's line endings were converted since.
func adapt(before, after, current string) (string, string) {
	ending := endingOf(current)
	if ending == endingOf(after) || !strings.Contains(current, "\n") || !strings.Contains(after, "\n") {
		return before, after
	}
	convert := strings.NewReplacer("\r\n", ending, "\n", ending)
	return convert.Replace(before), convert.Replace(after)
}
