package condense

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

const id = "abcdefghij"

func render(text *Text, original string) string {
	if short, ok := text.Render(0, func() string { return id }); ok {
		return short
	}
	return original
}

func shorten(output string) string {
	text := Read(output, false)
	text.Shorten()
	return render(text, output)
}

func times(n int, format string) (text string) {
	for i := range n {
		text += strings.ReplaceAll(format, "#", fmt.Sprint(i+1))
	}
	return text
}

func TestEachShape(t *testing.T) {
	const tidied = "[tidied, recall:" + id + "]\n"
	hiddenLines := func(from, to int) string { return fmt.Sprintf("[lines %d-%d hidden, recall:%s]\n", from, to, id) }
	paragraph := strings.Repeat("Every run of this says the same thing. ", 8) + "\n"
	for name, c := range map[string]struct{ in, starts, ends string }{
		"tests": {
			times(20, "=== RUN   TestN#\n--- PASS: TestN# (0.00s)\n") + "--- FAIL: TestX\n    x_test.go:9: got 1\nExit code 1\n",
			hiddenLines(1, 39), "--- PASS: TestN20 (0.00s)\n--- FAIL: TestX\n    x_test.go:9: got 1\nExit code 1\n",
		},
		"terminal": {times(40, "step # of 40\r") + "\x1b[32mdone\x1b[0m\r\n", tidied + "done\n", "done\n"},
		"json":     {"Output:\n[\n" + times(30, "    {\n      \"n\": #\n    },\n") + "  1e2\n]\n", tidied + "Output:\n[{\"n\":1},{", "{\"n\":30},1e2]\n"},
		"long json": {
			`{"all":[` + times(900, `{"number":#},`) + `{"error":1},` + times(9, `#,`) + "0]}",
			tidied + `{"all":[{"number":1},`, `{"number":20},"[880 items hidden, recall:` + id + `]",{"error":1},"[5 items hidden, recall:` + id + `]",6,7,8,9,0]}` + "\n",
		},
		"diff": {
			"diff --git a/go.sum b/go.sum\n@@ -1 +1,20 @@\n" + times(20, "+example.com/m v1.#.0\n") + "diff --git a/a.go b/a.go\n@@ -1 +1 @@\n-a\n+b\n",
			"diff --git a/go.sum b/go.sum\n" + hiddenLines(2, 22), "@@ -1 +1 @@\n-a\n+b\n",
		},
		"search":  {times(9, "internal/server/door.go:#0:x()\n") + "a.go:1:y()\n", tidied + "internal/server/door.go:\n10:x()\n20:x()\n", "90:x()\n\na.go:1:y()\n"},
		"table":   {times(400, "#,b,c\n"), times(150, "#,b,c\n") + hiddenLines(151, 350), "400,b,c\n"},
		"listing": {times(400, "./src/f#.go\n"), times(150, "./src/f#.go\n") + hiddenLines(151, 350), "./src/f400.go\n"},
		"config":  {"# Port\n" + strings.Repeat("# is explained here at some length\n", 9) + "port = 1\n", "# Port\n" + hiddenLines(2, 10), "port = 1\n"},
		"prose":   {paragraph + "Next.\n" + paragraph, paragraph + "Next.\n[lines 3-3 as shown earlier", "]\n"},
		"html": {
			"<!DOCTYPE html>\n<html>\n      <style>" + times(99, "p#{}") + "</style>\n      <P class=a>Hi</P>\n</html>\n",
			tidied + "<!DOCTYPE html>\n<html>\n<style>[486 bytes hidden", "</style>\n<P class=a>Hi</P>\n</html>\n",
		},
	} {
		if got := shorten(c.in); !strings.HasPrefix(got, c.starts) || !strings.HasSuffix(got, c.ends) || len(got) >= len(c.in) {
			t.Errorf("%s became:\n%s", name, got)
		}
		file := Read(c.in, true)
		if file.Shorten(); render(file, c.in) != c.in {
			t.Errorf("%s is changed although it is a file", name)
		}
	}
	if unknown := times(500, "Something that we have no name for, # times\n"); shorten(unknown) != unknown {
		t.Error("lines that are not recognised were touched")
	}
}

func TestPointersSeeThroughNumbersAndSignsButNotIndentation(t *testing.T) {
	var shown Shown
	shown.Add(Read(times(12, "\tcall(argument, number#)\n"), true))
	for in, want := range map[string]string{
		"<content>\n" + times(12, "#: \tcall(argument, number#)\r\n"):    "<content>\n1: \tcall(argument, number1)\r\n[lines 2-12 as shown earlier, recall:" + id + "]\n",
		"@@ -0,0 +1,12 @@\n" + times(12, "+\tcall(argument, number#)\n"): "@@ -0,0 +1,12 @@\n+\tcall(argument, number1)\n[lines 3-13 as shown earlier, recall:" + id + "]\n",
		times(12, "\t\tcall(argument, number#)\n"):                       times(12, "\t\tcall(argument, number#)\n"),
	} {
		text := Read(in, false)
		if text.Point(&shown); render(text, in) != want {
			t.Errorf("got:\n%s\nwant:\n%s", render(text, in), want)
		}
	}
}

func TestSkeletons(t *testing.T) {
	// A line that starts with a tilde is to be hidden, and stands for a long one.
	for name, marked := range map[string]string{
		"go":     "import (\n\t\"os\"\n~)\n// T is.\n~// More.\ntype T struct {\n\tA int\n~}\nfunc (t T) F(\n\ta int,\n) {\n~\tif a {\n~\t\treturn\n~\t}\n~}\n",
		"python": "@cached\nclass A(B):\n    size = 1\n    def f(self):\n~        class_ = 1\n~        return 2\n    async def g(self):\n~        pass\n",
		"java":   "public class A {\n    @Override\n    public int f()\n~    {\n~        return 1;\n~    }\n    private int n;\n",
		"c":      "struct a *make(void)\n~{\n~\tint n;\n~#ifdef X\n~\tn++;\n~}\n",
	} {
		text := Read(strings.ReplaceAll(marked, "~", ""), true)
		text.Skeleton()
		got := ""
		for _, l := range text.lines {
			got += map[fate]string{hidden: "~"}[l.fate] + l.raw
		}
		if diff := cmp.Diff(strings.ReplaceAll(marked, "~#ifdef", "#ifdef"), got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

var outputs = rapid.Custom(func(t *rapid.T) string {
	pieces := rapid.SampledFrom([]string{
		"--- PASS: TestSomething#\n", "--- FAIL: Test#\n", "Exit code #\n", "Downloading a-# failed\n", "src/some/file.go:#:error here\n", "#,a,b\r\n", "#,error,b\n",
		"func f#() {\n", "\t\tstatement(number#, andMore)\n", "}\n", "\n", "# a comment\n", "x = 1\n", "   #\tnumbered line of a file\n", "\x1b[31m✗ #\x1b[0m\rlater\n", "字\xff",
	})
	var b strings.Builder
	for range rapid.IntRange(0, 12).Draw(t, "runs") {
		b.WriteString(times(rapid.SampledFrom([]int{1, 2, 9, 30, 310}).Draw(t, "n"), pieces.Draw(t, "piece")))
	}
	return b.String()
})

// restore puts back what each marker names, and fails unless the rest is the original's lines.
func restore(t interface{ Fatalf(string, ...any) }, original, short string) {
	lines, first := slices.Collect(strings.Lines(original)), FirstLine(original)
	var b strings.Builder
	at := 0
	for line := range strings.Lines(short) {
		to := at + 1
		if words := strings.FieldsFunc(strings.TrimPrefix(line, "[output "), func(r rune) bool { return r == ' ' || r == '-' }); Marker().MatchString(line) {
			last := words[2]
			if words[1] == "up" {
				last = strings.Fields(line)[3]
			}
			if _, err := fmt.Sscan(last, &to); err != nil {
				t.Fatalf("%q: %v", line, err)
			}
			to -= first - 1
			line = strings.Join(lines[at:to], "")
		}
		b.WriteString(line)
		at = to
	}
	if b.String() != original {
		t.Fatalf("this does not restore:\n%s", short)
	}
}

func TestASkeletonIsASubsequenceWhoseMarkersNameTheRest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		original := outputs.Draw(t, "output")
		var shown Shown
		shown.Add(Read(outputs.Draw(t, "earlier"), true))
		text := Read(original, true)
		rapid.SampledFrom([]func(){text.Skeleton, text.Outline}).Draw(t, "kind")()
		text.Point(&shown)
		restore(t, original, render(text, original))
	})
}

func TestAFailingLineOrAnExitStatusIsNeverLost(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		original := outputs.Draw(t, "output")
		var shown Shown
		shown.Add(Read(original, false))
		text, old := Read(original, false), Read(original, false)
		text.Shorten()
		text.Point(&shown)
		old.Clear()
		short, cleared := render(text, original), render(old, original)
		failed := false
		for _, sign := range []string{"FAIL: Test", "Exit code ", " failed", ":error here", ",error,", "✗ "} {
			if strings.Count(short, sign) < strings.Count(original, sign) {
				t.Fatalf("%q is lost from:\n%s", sign, short)
			}
			failed = failed || strings.Contains(original, sign) && sign != "Exit code "
		}
		if strings.Count(cleared, "Exit code ") != strings.Count(original, "Exit code ") || failed && !alarming(cleared) {
			t.Fatalf("cleared, it looks like a success:\n%s", cleared)
		}
	})
}

func FuzzOutput(f *testing.F) {
	f.Add("{\"a\": [1, 2]}\n", 10)
	f.Add("<html><script>"+strings.Repeat("x", 500)+"</script></html>", 900)
	f.Add("0: a\n1: b\n2:\n@@ -1\n+x\n\x1b[1m\r\b", 0)
	f.Add("diff --git a/go.sum b/go.sum\n@@ -1,2 +1 @@\n-a\n b\n\\ c\n--- FAIL "+strings.Repeat("字 error,", 99), 300)
	f.Fuzz(func(t *testing.T, output string, most int) {
		limited, skeleton := Read(output, false), Read(output, true)
		limited.Limit(most)
		skeleton.Skeleton()
		for _, short := range []string{shorten(output), render(limited, output), render(skeleton, output)} {
			if len(short) > len(output) && !strings.Contains(output, pending) {
				t.Errorf("it grew to %q", short)
			}
		}
	})
}

var corpus = flag.String("corpus", "", "folders of source files whose skeletons to weigh, separated as in PATH")

// TestSkeletonsOfACorpus takes up to 500 files of 2 KB or more for each extension.
func TestSkeletonsOfACorpus(t *testing.T) {
	if *corpus == "" {
		t.Skip("it needs -corpus")
	}
	type sum struct{ files, before, after int }
	sums := map[string]*sum{".go": {}, ".py": {}, ".ts": {}, ".js": {}, ".rs": {}, ".c": {}, ".java": {}}
	all := new(sum)
	for _, root := range filepath.SplitList(*corpus) {
		_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
			s := sums[filepath.Ext(path)]
			if s == nil || s.files == 500 || strings.HasSuffix(path, ".d.ts") {
				return nil
			}
			if data, _ := os.ReadFile(path); len(data) >= 2<<10 && len(data) <= 100<<10 { // hosts cut a larger read short
				text := Read(string(data), true)
				text.Skeleton()
				short := render(text, string(data))
				restore(t, string(data), short)
				for _, s := range []*sum{s, all} {
					*s = sum{s.files + 1, s.before + len(data), s.after + len(short)}
				}
			}
			return nil
		})
	}
	sums["all"] = all
	for kind, s := range sums {
		if s.files > 0 {
			t.Logf("%s: %d files, %.1f%% removed", kind, s.files, 100-100*float64(s.after)/float64(s.before))
		}
	}
	if all.files < 2000 || all.after > all.before*2/5 {
		t.Error("want 60% removed from 2,000 files or more")
	}
}
