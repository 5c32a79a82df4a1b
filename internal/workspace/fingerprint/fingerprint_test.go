package fingerprint_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"outrigger/internal/workspace/fingerprint"
)

func TestDigestsAgreeExactlyWhenContentDoes(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		root := t.TempDir()
		p := fingerprint.Project{Home: filepath.Join(root, "home"), Root: root}
		_ = os.Mkdir(filepath.Join(root, "a"), 0o700)
		_ = os.WriteFile(filepath.Join(root, ".gitignore"), []byte("ignored\n"), 0o600)
		files := map[string]string{}
		edit := func() {
			for _, name := range rapid.SliceOfN(rapid.SampledFrom([]string{"a.go", "a/b", "a0", "ignored"}), 0, 4).Draw(rt, "names") {
				files[name] = rapid.SampledFrom([]string{"", "x", "y"}).Draw(rt, "content")
				if _ = os.Remove(filepath.Join(root, name)); files[name] != "" {
					_ = os.WriteFile(filepath.Join(root, name), []byte(files[name]), 0o600)
				}
			}
		}
		edit()
		before, err := p.Keep(t.Context())
		was := maps.Clone(files)
		edit()
		now, again := p.Now(t.Context())
		want := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool { return name == "ignored" || files[name] == was[name] })
		if got := p.Changed(now, before.Digest); err != nil || again != nil || !slices.Equal(got, want) || (now.Digest == before.Digest) != (len(want) == 0) {
			rt.Fatalf("changed: %q, want %q (%v, %v)", got, want, err, again)
		}
	})
}
