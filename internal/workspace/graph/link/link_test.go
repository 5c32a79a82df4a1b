package link

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTheNearestFilesShareTheMostFolders(t *testing.T) {
	file := rapid.StringMatching(`((a|a-|ab)/){0,3}[ab]\.c`)
	rapid.Check(t, func(t *rapid.T) {
		files := slices.Sorted(slices.Values(rapid.SliceOfDistinct(file, rapid.ID).Draw(t, "files")))
		from, most := file.Draw(t, "from"), rapid.IntRange(1, 20).Draw(t, "most")
		shared := func(file string) (n int) {
			a, b := strings.Split(file, "/"), strings.Split(from, "/")
			for n < min(len(a), len(b)) && a[n] == b[n] {
				n++
			}
			return n
		}
		want := slices.SortedStableFunc(slices.Values(files), func(a, b string) int { return shared(b) - shared(a) })
		if got := nearest(files, from, most); !slices.Equal(got, want[:min(len(want), most)]) {
			t.Errorf("got %v, want the start of %v", got, want)
		}
	})
}
