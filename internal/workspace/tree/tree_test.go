package tree

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

type failer interface {
	Helper()
	Fatalf(string, ...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// scratch returns an empty folder, for a user with no settings of git's.
func scratch(t *testing.T) string {
	for name, value := range map[string]string{"HOME": t.TempDir(), "XDG_CONFIG_HOME": "", "GIT_CONFIG_NOSYSTEM": "1"} {
		t.Setenv(name, value)
	}
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return root
}

// write takes pairs of a path and its content.
func write(t failer, root string, pairs ...string) {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, pair[0])), 0o755))
		must(t, os.WriteFile(filepath.Join(root, pair[0]), []byte(pair[1]), 0o644))
	}
}

func git(t failer, root string, args ...string) string {
	t.Helper()
	out, err := exec.Command("git", append([]string{"-C", root, "-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...).Output()
	if err != nil {
		t.Fatalf("git %q: %v", args, err)
	}
	return string(out)
}

func listed(t *testing.T, root string) (paths []string) {
	t.Helper()
	entries, _, err := List(t.Context(), root)
	must(t, err)
	for _, e := range entries {
		paths = append(paths, e.Path)
	}
	return paths
}

func gitLists(t failer, root string) []string {
	return slices.Sorted(strings.FieldsFuncSeq(git(t, root, "ls-files", "-zco", "--exclude-standard"), func(r rune) bool { return r == 0 }))
}

func want(t failer, got []string, paths ...string) {
	t.Helper()
	if diff := cmp.Diff(paths, got); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

func TestRulesMeanWhatTheyMeanToGit(t *testing.T) {
	root := scratch(t)
	git(t, root, "init", "-q")
	for _, folder := range []string{"", "a/", "a/a/", "a/b/", "a/b/a/", "a.b/", "b/", "b/c d/"} {
		for _, name := range []string{"ab", "a.c", "c", "B1", "a-", "#c", "!c", "c ", "[a]", "*", "é", `\`} {
			write(t, root, folder+name, "")
		}
	}
	pieces := rapid.SampledFrom([]string{
		"a", "a", "b", "c", ".", "*", "*", "?", "/", "/", "/**/", "[a-c]", "[!a]", "[^/]", "[]a]", "[a-]", "[[:upper:]]", "[[:digit:]b]", "[",
		`\*`, `\#`, `\!`, `\ `, `\\`, " ", "#", "é", "c d",
	})
	rule := rapid.Custom(func(t *rapid.T) string {
		body := strings.Join(rapid.SliceOfN(pieces, 1, 4).Draw(t, "body"), "")
		return rapid.SampledFrom([]string{"", "", "!", "/", "**/"}).Draw(t, "start") + body +
			rapid.SampledFrom([]string{"", "", "/", "/**", "/**/", "\r"}).Draw(t, "end")
	}).Filter(func(rule string) bool {
		// Against its manual, git lets the stars of "a**/b" cross folders.
		return !slices.ContainsFunc(splitPattern(strings.TrimSuffix(rule, "\r")), func(part string) bool { return strings.Contains(part, "**") && part != "**" })
	})
	rapid.Check(t, func(rt *rapid.T) {
		for _, file := range []string{".gitignore", "a/.gitignore", ".git/info/exclude"} {
			write(rt, root, file, rapid.SampledFrom([]string{"", "\uFEFF"}).Draw(rt, "mark")+strings.Join(rapid.SliceOfN(rule, 0, 5).Draw(rt, file), "\n"))
		}
		want(rt, listed(t, root), gitLists(rt, root)...)
	})
}

func TestTrackedFilesAreListedThoughARuleMatches(t *testing.T) {
	for name, c := range map[string]struct{ init, then []string }{
		"plain":      {nil, []string{"status"}},
		"extended":   {nil, []string{"update-index", "--skip-worktree", "a.txt"}},
		"compressed": {nil, []string{"update-index", "--index-version", "4"}},
		"split":      {nil, []string{"update-index", "--split-index"}},
		"sha256":     {[]string{"--object-format=sha256"}, []string{"status"}},
	} {
		t.Run(name, func(t *testing.T) {
			root, long := scratch(t), "dist/"+strings.Repeat("x", 200)
			git(t, root, append([]string{"init", "-q"}, c.init...)...)
			write(t, root, ".gitignore", "dist/\n*.log\n", "a.txt", "", "kept.log", "", "dist/deep/kept.js", "", long, "")
			git(t, root, "add", "-f", ".")
			git(t, root, c.then...)
			write(t, root, "other.log", "", "dist/deep/other.js", "", "dist/.gitignore", "!*")
			want(t, listed(t, root), ".gitignore", "a.txt", "dist/deep/kept.js", long, "kept.log")
		})
	}
}

func TestGlobalRulesAndLinkedWorkTrees(t *testing.T) {
	root := scratch(t)
	write(t, root, "main/a", "", "main/kept.x", "")
	main, linked := filepath.Join(root, "main"), filepath.Join(root, "linked")
	git(t, main, "init", "-q")
	git(t, main, "add", ".")
	git(t, main, "commit", "-qm", "first")
	git(t, main, "worktree", "add", "-q", linked)
	write(t, root, "main/.git/info/exclude", "*.x", "linked/new.x", "", "linked/new.y", "", "linked/new.z", "")
	write(t, os.Getenv("HOME"), ".config/git/ignore", "*.y", "my rules", "*.z")
	want(t, listed(t, linked), "a", "kept.x", "new.z")
	write(t, os.Getenv("HOME"), ".gitconfig", "[Core]\r\n\texcludesFile = \"~/my rules\" ; mine\r\n[other]\nexcludesfile = no\n")
	want(t, listed(t, linked), gitLists(t, linked)...)
	want(t, listed(t, linked), "a", "kept.x", "new.y")
}

func TestANestedRepositoryHasItsOwnRulesAndLinksAreNotFollowed(t *testing.T) {
	root := scratch(t)
	write(t, root, ".gitignore", "*.a", "x.a", "", "in/x.a", "", "in/x.b", "", "in/.gitignore", "*.b")
	git(t, filepath.Join(root, "in"), "init", "-q")
	must(t, os.Symlink("in", filepath.Join(root, "link")))
	must(t, exec.Command("mkfifo", filepath.Join(root, "in", "pipe")).Run())
	want(t, listed(t, root), ".gitignore", "in/.gitignore", "in/x.a", "link")
	if _, skips, _ := List(t.Context(), root); len(skips) != 1 || skips[0].Path != "in/pipe" {
		t.Errorf("skipped %v", skips)
	}
}

func TestAStampChangesWheneverTheFileMayHave(t *testing.T) {
	root := scratch(t)
	stamp := func() Stamp {
		entries, _, err := List(t.Context(), root)
		must(t, err)
		return entries[0].Stamp
	}
	settled := func() Stamp {
		for deadline := time.Now().Add(5 * time.Second); time.Now().Before(deadline); time.Sleep(fineStep) {
			if s := stamp(); s == stamp() {
				return s
			}
		}
		t.Fatal("the stamp never settled")
		return 0
	}
	old := time.Unix(1e9, 0)
	var stamps []Stamp
	for _, text := range []string{"one", "two"} { // with one size and one time
		write(t, root, "f", text)
		must(t, os.Chtimes(filepath.Join(root, "f"), old, old))
		stamps = append(stamps, settled())
	}
	if stamps[0] == stamps[1] {
		t.Error("a change went unseen")
	}
	const second = int64(time.Second)
	for changed, began := range map[int64]int64{5*second + 1: 5*second + int64(time.Millisecond), 5 * second: 6 * second} {
		if e := new(Entry); stampOf(e, changed, changed, 1, began) == stampOf(e, changed, changed, 1, began+1) {
			t.Errorf("a file changed at %d was trusted at %d", changed, began)
		}
	}
}

func TestRoot(t *testing.T) {
	root := scratch(t)
	home, err := filepath.EvalSymlinks(os.Getenv("HOME"))
	must(t, err)
	write(t, root, "repo/.gitignore", "tmp/", "repo/src/deep/f", "", "repo/tmp/try/f", "", "plain/f", "")
	write(t, home, "project/f", "")
	git(t, root+"/repo", "init", "-q")
	git(t, home, "init", "-q")
	must(t, os.Symlink("repo/src", root+"/link"))
	for folder, top := range map[string]string{
		root + "/repo/src/deep": root + "/repo", root + "/link": root + "/repo", root + "/repo/tmp/try": root + "/repo/tmp/try",
		root + "/plain": root + "/plain", home + "/project": home + "/project",
	} {
		if got, err := Root(folder); got != top {
			t.Errorf("%s: got %q, %v", folder, got, err)
		}
	}
	for _, folder := range []string{home, filepath.Dir(home), "/", os.TempDir()} {
		if _, err := Root(folder); !errors.Is(err, ErrBroad) {
			t.Errorf("%s: got %v", folder, err)
		}
	}
}

func TestAWalkStopsAtItsLimit(t *testing.T) {
	root := scratch(t)
	write(t, root, "a/1", "", "a/2", "", "b/1", "")
	for most, refusal := range map[int]error{4: ErrTooMany, 5: nil} {
		if _, err := Walk(t.Context(), root, Options{Most: most}); !errors.Is(err, refusal) {
			t.Errorf("at most %d: got %v", most, err)
		}
	}
}

func FuzzRules(f *testing.F) {
	f.Add("a/**/[[:alpha:]-]\\ \n!*a*a*a*b", "a/b/c")
	f.Fuzz(func(t *testing.T, text, path string) {
		if ignored(parseRules(text+"\n!*", ""), path+"x", false) {
			t.Error("the last rule did not win")
		}
	})
}

func FuzzIndex(f *testing.F) {
	for _, version := range []string{"\x02", "\x04"} {
		f.Add("DIRC\x00\x00\x00" + version + "\x00\x00\x00\x01" + strings.Repeat("\x00", 62) + "\x00name\x00\x00\x00\x00")
	}
	f.Fuzz(func(t *testing.T, index string) {
		if paths, rest := parseIndex(index, 20); len(paths)*62 > len(index) || !strings.HasSuffix(index, rest) {
			t.Errorf("%d paths and %q left", len(paths), rest)
		}
	})
}
