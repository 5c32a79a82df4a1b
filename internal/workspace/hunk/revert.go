package hunk

import (
	"slices"
	"strings"
)

// TakeBack removes from current the whole edit that turned before into after,
// and keeps every other. It fails if another edit touched the same lines.
func TakeBack(before, after, current string) (string, bool) {
	before, after = adapt(before, after, current)
	base, lines := split(after), split(current)
	others := between(base, lines)
	var out []string
	copied, shift := 0, 0 // lines of current in out; how far others have moved base's lines
	for _, r := range between(base, split(before)) {
		done := false
		for len(others) > 0 {
			o := others[0]
			same := o.includes(r)
			if !same && o.touches(r.OldStart, len(r.Old)) {
				return "", false
			} else if !same && o.OldStart+len(o.Old) > r.OldStart {
				break
			}
			others, shift, done = others[1:], shift+len(o.New)-len(o.Old), done || same
		}
		if !done {
			out = append(append(out, lines[copied:r.OldStart+shift]...), r.New...)
			copied = r.OldStart + shift + len(r.Old)
		}
	}
	return join(append(out, lines[copied:]...), endingOf(current)), true
}

// includes reports whether r does what other does, and at most adds lines beside.
func (r Region) includes(other Region) bool {
	n := len(other.New)
	if r.OldStart != other.OldStart || len(r.Old) != len(other.Old) || len(r.New) < n || n == 0 && len(r.New) > 0 {
		return false
	}
	return slices.Equal(r.New[:n], other.New) || slices.Equal(r.New[len(r.New)-n:], other.New)
}

// Revert takes back in current one region of the edit that gave the text after.
// It fails unless the region's lines are still at their place, or at just one other.
func Revert(r Region, after, current string) (string, bool) {
	old, after := adapt(strings.Join(r.Old, ""), after, current)
	// The ends of a text count as lines, so that they can anchor a region.
	bounded := func(text string) []string { return slices.Concat([]string{""}, split(text), []string{""}) }
	then, now := bounded(after), bounded(current)
	start, end := r.NewStart+1, r.NewStart+1+len(r.New)

	// The lines around it tell a region from its twins. A deletion has nothing else.
	const around = 2
	contexts := [][2]int{{around, around}, {around, 0}, {0, around}, {0, 0}}
	if len(r.New) == 0 {
		contexts = [][2]int{{around, around}, {1, 1}}
	}
	for _, c := range contexts {
		from := max(0, start-c[0])
		image := then[from:min(len(then), end+c[1])]
		at := from
		if inPlace := slices.Equal(image, now[min(from, len(now)):min(from+len(image), len(now))]); !inPlace || c != contexts[0] {
			if at = only(now, image); at < 0 || only(then, image) < 0 {
				continue
			}
		}
		at += start - from
		return join(slices.Concat(now[1:at], split(old), now[at+len(r.New):len(now)-1]), endingOf(current)), true
	}
	return "", false
}

// only returns where image occurs in lines, or -1 unless that is exactly once.
func only(lines, image []string) int {
	// As one string each, the search takes linear time. No line of text holds the separator.
	const separator = "\n\x00\n"
	flat := func(lines []string) string { return separator + strings.Join(lines, separator) + separator }
	text, wanted := flat(lines), flat(image)
	first := strings.Index(text, wanted)
	if first < 0 || strings.Contains(text[first+1:], wanted) {
		return -1
	}
	for i, line := range lines {
		if first == 0 {
			return i
		}
		first -= len(separator) + len(line)
	}
	return -1
}
