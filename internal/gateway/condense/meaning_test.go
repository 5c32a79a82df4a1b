package condense

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestShorteningKeepsWhatAnOutputMeans(t *testing.T) {
	lock := "diff --git a/go.sum b/go.sum\n@@ -0,0 +1,20 @@\n" + times(20, "+example.com/m v1.#.0\n")
	const failure = "--- FAIL: TestX\n    x_test.go:9: got 1\n"
	const otherDiff = "--- a\n+++ b\n@@ -1 +1 @@\n-the line as it was before the change\n+the line as it is after the change\n"
	jsonDiff := "@@ -1,33 +1,33 @@\n [\n" + times(29, "                 \"item #\",\n") + "-    \"old\",\n+    \"new\",\n     0\n ]\n"
	for name, c := range map[string]struct{ in, holds string }{
		"a failure after a lock file's diff": {lock + failure, "]\n" + failure},
		"another diff after it":              {lock + otherDiff, "]\n" + otherDiff},
		"a diff of JSON":                     {jsonDiff, "-    \"old\",\n+    \"new\",\n"},
		"JSON with a BOM and CRLF":           {"\ufeff[\r\n" + times(40, "      #,\r\n") + "0]\r\n", "[1,2,3,"},
		"a bar that ends in a colour":        {times(40, "step # of 40\r") + "done\r\x1b[0m\n", "]\ndone\n"},
		"a timed log":                        {times(200, "12:00:00 INFO served request #\n") + "12:00:01 CRITICAL disk full\n" + times(200, "12:00:02 INFO served request #\n"), "]\n12:00:01 CRITICAL"},
		"a long listing":                     {times(200, "-rw------- 1 me me 9 f#\n") + "-rwsr-xr-x 1 me me 9 su\n" + times(200, "lrwxrwxrwx 1 me me 9 g#\n"), "[lines 151-351 hidden"},
		"a list of results":                  {"[" + times(500, `{"n":#,"ok":true},`) + `{"ok":false},` + times(9, "#,") + "0]", `]",{"ok":false}`},
	} {
		if got := shorten(c.in); !strings.Contains(got, c.holds) {
			t.Errorf("%s became:\n%s", name, got)
		}
	}
}

func TestAMatchNeverLosesTheNameOfItsFile(t *testing.T) {
	earlier := times(4, "internal/a/one.go:#0:call(argument, another)\n") + times(2, "internal/b/two.go:#0:call(argument, another)\n")
	var shown Shown
	shown.Add(Read(earlier, false))
	later := earlier + times(9, "internal/b/two.go:#00:more()\n")
	text := Read(later, false)
	text.Shorten()
	if text.Point(&shown); !strings.Contains(render(text, later), "internal/b/two.go:\n") {
		t.Errorf("it became:\n%s", render(text, later))
	}
}

func TestALongLineIsNeverCutInsideACredential(t *testing.T) {
	const key = "sk-ant-QzQzQzQzQzQzQzQzQzQzQzQzQzQzQzQz"
	for _, filler := range []string{"a ", "字", "a,"} {
		for at := range 500 {
			in := strings.Repeat(filler, at) + " " + key + " " + strings.Repeat(filler, 500-at) + " an Error " + strings.Repeat(filler, at) + " " + key + " " + strings.Repeat(filler, 500-at)
			text := Read(in, false)
			text.Clear()
			got := render(text, in)
			if rest := strings.ReplaceAll(got, key, ""); got == in || strings.ContainsAny(rest, "Qz") || !strings.Contains(got, "an Error") || !utf8.ValidString(got) {
				t.Fatalf("it became %q", got)
			}
		}
	}
}

func TestTheNameOfAPassingTestIsNoSignOfFailure(t *testing.T) {
	for _, passing := range []string{"=== RUN   TestError#\n--- PASS: TestError# (0.00s)\n", "test_error# (a.T) ... ok\n", "a.py::test_error# PASSED [ 9%]\n"} {
		in := times(9, passing) + "got an error\n" + times(9, passing)
		text := Read(in, false)
		if text.Clear(); Marker().ReplaceAllString(render(text, in), "") != "\ngot an error\n\n" {
			t.Errorf("it became:\n%s", render(text, in))
		}
	}
}
