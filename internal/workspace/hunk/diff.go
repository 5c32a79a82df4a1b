package hunk

import (
	"slices"
	"sort"

	"github.com/aymanbagabas/go-udiff"
	"github.com/aymanbagabas/go-udiff/lcs"
)

// Between returns the regions in which two texts differ, in order.
func Between(before, after string) []Region { return between(split(before), split(after)) }

// Whole returns the region in which one text replaces another altogether.
func Whole(before, after string) Region { return Region{Old: split(before), New: split(after)} }

// Unified returns how two texts differ, as a patch.
func Unified(oldName, newName, before, after string) (string, error) {
	lines := split(before)
	var edits []udiff.Edit
	line, offset := 0, 0
	advance := func(to int) int {
		for ; line < to; line++ {
			offset += len(lines[line])
		}
		return offset
	}
	for _, r := range between(lines, split(after)) {
		edits = append(edits, udiff.Edit{Start: advance(r.OldStart), End: advance(r.OldStart + len(r.Old)), New: join(r.New, "")})
	}
	return udiff.ToUnified(oldName, newName, before, edits, udiff.DefaultContextLines)
}

// between gives the library only the stretches between anchors. On its own it
// stops after some fifty differences, and makes one region of all the rest.
func between(a, b []string) (regions []Region) {
	from := anchor{-1, -1}
	for _, to := range append(anchors(a, b), anchor{len(a), len(b)}) {
		i, j := from.a+1, from.b+1
		if from = to; slices.Equal(a[i:to.a], b[j:to.b]) {
			continue
		}
		for _, d := range lcs.DiffLines(a[i:to.a], b[j:to.b]) {
			regions = append(regions, Region{i + d.Start, j + d.ReplStart, a[i+d.Start : i+d.End], b[j+d.ReplStart : j+d.ReplEnd]})
		}
	}
	return regions
}

// An anchor is a line that occurs once in each text, by its place in both.
type anchor struct{ a, b int }

// anchors returns the most anchors that are in the same order in both texts.
func anchors(a, b []string) (found []anchor) {
	last := make(map[string]int, len(b)) // a line's last place in b, counted from one
	seen := make([]int, len(b)+1)        // by that place: how often a has the line, or over one if b repeats it
	for j, line := range b {
		known := len(last)
		if last[line] = j + 1; len(last) == known {
			seen[j+1] = 2
		}
	}
	places := make([]int, len(a))
	for i, line := range a {
		places[i] = last[line]
		seen[places[i]]++
	}
	var all []anchor
	var previous, ends []int // ends[n] is the anchor that ends the lowest run of n+1
	for i, place := range places {
		if place == 0 || seen[place] != 1 {
			continue
		}
		n := sort.Search(len(ends), func(n int) bool { return all[ends[n]].b >= place })
		if previous = append(previous, -1); n > 0 {
			previous[len(all)] = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, 0)
		}
		ends[n], all = len(all), append(all, anchor{i, place - 1})
	}
	if len(ends) > 0 {
		for at := ends[len(ends)-1]; at >= 0; at = previous[at] {
			found = append(found, all[at])
		}
	}
	slices.Reverse(found)
	return found
}
