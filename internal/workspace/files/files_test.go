package files

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func folder(t *testing.T, files map[string]string) View {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		} else if err := os.WriteFile(path, []byte(text), 0o750); err != nil {
			t.Fatal(err)
		}
	}
	return View{Source: Disk{Root: root}, Root: root, Hidden: func(path string) bool { return strings.HasSuffix(path, ".env") }}
}

func answer(text string, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	return text
}

// However a file was saved, it reads the same, and an edit changes only what was asked.
func TestAnEditKeepsTheWayAFileWasSaved(t *testing.T) {
	crlf := func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }
	wide := func(order unicode.Endianness) func(string) string {
		return func(s string) string {
			s, _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf(s))
			return s
		}
	}
	ways := []func(string) string{
		strings.Clone, crlf, wide(unicode.LittleEndian), wide(unicode.BigEndian),
		func(s string) string { return "\uFEFF" + s }, func(s string) string { return "\uFEFF" + crlf(s) },
	}
	view := folder(t, map[string]string{"f": "", "clean": ""})
	disk, path := view.Source.(Disk), filepath.Join(view.Root, "f")
	rapid.Check(t, func(t *rapid.T) {
		piece := rapid.StringOf(rapid.SampledFrom([]rune("ab 汉\t\n")))
		before, middle, after, fresh := piece.Draw(t, "before")+"\n", piece.Draw(t, "old"), piece.Draw(t, "after"), piece.Draw(t, "new")
		saved, old := ways[rapid.IntRange(0, len(ways)-1).Draw(t, "way")], "<"+middle+">"
		_ = os.WriteFile(path, []byte(saved(before+old+after)), 0)
		_ = os.WriteFile(filepath.Join(view.Root, "clean"), []byte(before+old+after), 0)
		if got, want := answer(view.Read(Reading{Path: "f"})), answer(view.Read(Reading{Path: "clean"})); got != want {
			t.Fatalf("read %q, want %q", got, want)
		}
		_, err := disk.Edit(Editing{Path: "f", Old: old, New: fresh})
		if got, _ := os.ReadFile(path); err != nil || string(got) != saved(before+fresh+after) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
	if info, _ := os.Stat(path); info.Mode().Perm() != 0o750 {
		t.Errorf("the mode became %v", info.Mode())
	}
}

func TestARefusedChangeLeavesTheFileAlone(t *testing.T) {
	files := map[string]string{"twice": "aaa", "binary": "a\x00", "locked": "a", "dir/f": ""}
	view := folder(t, files)
	disk := view.Source.(Disk)
	_ = os.Chmod(filepath.Join(view.Root, "locked"), 0o444)
	for want, in := range map[string]Editing{
		"more than once": {Path: "twice", Old: "aa", New: "b"}, "does not hold": {Path: "twice", Old: "z"}, "give the text": {Path: "twice", New: "b"},
		"not text": {Path: "binary", Old: "a"}, "read-only": {Path: "locked", Old: "a"}, "is a folder": {Path: "dir", Old: "a"}, "does not exist": {Path: "none", Old: "a"},
	} {
		if got := answer(disk.Edit(in)); !strings.Contains(got, want) {
			t.Errorf("%+v: %s", in, got)
		}
	}
	if _, err := disk.Write(Writing{Path: "binary", Content: "text"}); err == nil {
		t.Error("a binary file was replaced")
	}
	for name, want := range files {
		if got, _ := disk.Read(name); string(got) != want {
			t.Errorf("%s became %q", name, got)
		}
	}
}

func TestLookingKeepsToTheFolderAndShowsNoCredential(t *testing.T) {
	view := folder(t, map[string]string{
		".git/HEAD": "ref: refs/heads/main\n", ".gitignore": "*.log\n", "a.go": "one\r\nfind me\r\n", "src/b.go": "find me too", "src/deep/c.txt": "find",
		".env": "find=secret", "out.log": "find in a log", "image": "find\x00", "long": strings.Repeat("line\n", 2500),
	})
	outside := folder(t, map[string]string{"other": "find outside"}).Root
	if err := os.Symlink(filepath.Join(outside, "other"), filepath.Join(view.Root, "link")); err != nil {
		t.Fatal(err)
	}
	grep := func(in Grepping) string { return answer(view.Grep(t.Context(), in)) }
	glob := func(pattern string) string { return answer(view.Glob(t.Context(), Globbing{pattern})) }
	for _, c := range [][2]string{
		{grep(Grepping{Pattern: "find"}), "a.go:2: find me\nsrc/b.go:1: find me too\nsrc/deep/c.txt:1: find"},
		{grep(Grepping{Pattern: "(?i)ME$", Glob: "*.go"}), "a.go:2: find me"},
		{grep(Grepping{Pattern: "find", Path: filepath.Join(view.Root, "src"), Glob: "deep/*"}), "src/deep/c.txt:1: find"},
		{grep(Grepping{Pattern: "find", Path: "out.log"}), "out.log:1: find in a log"},
		{grep(Grepping{Pattern: "find", Path: ".env"}), "No line matches."},
		{grep(Grepping{Pattern: "find", Path: ".."}), "error: only what is in " + view.Root + " can be searched"},
		{glob("*.go"), "a.go\nsrc/b.go"},
		{glob("./src/*"), "src/b.go"},
		{answer(view.Read(Reading{Path: "long", Offset: 2000, Limit: 1})), "2000: line\n(Lines 2000-2000 of 2500. Go on with offset 2001.)"},
		{answer(view.Read(Reading{Path: "a.go", Offset: 3})), "error: a.go has only 2 lines"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
	for _, path := range []string{".env", "link", filepath.Join(outside, "other"), "../" + filepath.Base(outside) + "/other"} {
		if text, err := view.Read(Reading{Path: path}); err == nil {
			t.Errorf("%s was read: %s", path, text)
		}
	}
	if got := grep(Grepping{Pattern: "line"}); !strings.HasSuffix(got, fmt.Sprintf("long:%d: line\n(There are more. Narrow the search.)", mostMatches)) {
		t.Errorf("got %q", got[len(got)-80:])
	}
}
