package hunk

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// lines turns "a b" into two lines.
func lines(words string) string {
	if words == "" {
		return ""
	}
	return strings.ReplaceAll(words, " ", "\n") + "\n"
}

const refused = "refused"

func check(t *testing.T, name, got string, ok bool, want string) {
	t.Helper()
	if ok == (want == refused) || ok && got != lines(want) {
		t.Errorf("%s: got %q, %v; want %q", name, got, ok, want)
	}
}

func TestTakeBack(t *testing.T) {
	for name, c := range map[string][4]string{
		"alone":               {"a b c", "a X c", "a X c", "a b c"},
		"edits around it":     {"a b c", "a X c", "U a X V", "U a b V"},
		"the same line":       {"a b c", "a X c", "a U c", refused},
		"a line among its":    {"a c", "a X Y c", "a X U Y c", refused},
		"a line in its gap":   {"a b c", "a c", "a U c", refused},
		"appended after it":   {"a", "a X", "a X U", "a U"},
		"half taken back":     {"a b c d e", "X b c d Y", "a b U d Y", "a b U d e"},
		"its line reworded":   {"a c", "a X c", "a U c", refused},
		"undone and added to": {"a b", "a X", "a b U", "a b U"},
		"a deletion put back": {"a b c d", "a c d", "a b c d U", "a b c d U"},
	} {
		got, ok := TakeBack(lines(c[0]), lines(c[1]), lines(c[2]))
		check(t, name, got, ok, c[3])
	}
}

func TestRevert(t *testing.T) {
	for name, c := range map[string][4]string{
		"at its place":          {"a b c", "a X c", "a X c", "a b c"},
		"moved":                 {"a b c", "a X c", "U V W X Z", "U V W b Z"},
		"gone":                  {"a b c", "a X c", "a U c", refused},
		"twice elsewhere":       {"a b c", "a X c", "U V X W X Z", refused},
		"told from its twin":    {"X p q a b c", "X p q a X c", "U U U U X p q a X c", "U U U U X p q a b c"},
		"only its twin is left": {"X p q a b c", "X p q a X c", "X p q a U c", refused},
		"a deletion, moved":     {"a b c d e", "a b d e", "U a b d e", "U a b c d e"},
		"a deletion, twice":     {"a b c d e", "a b d e", "a b c d e", refused},
		"everything deleted":    {"a b", "", "", "a b"},
	} {
		got, ok := Revert(Between(lines(c[0]), lines(c[1]))[0], lines(c[1]), lines(c[2]))
		check(t, name, got, ok, c[3])
	}
}

func TestLineEndingsAreTheFilesOwn(t *testing.T) {
	for _, c := range [][4]string{
		{"a\r\nb\r\nc", "a\r\nX\r\nc", "U\r\na\r\nX\r\nc", "U\r\na\r\nb\r\nc"},
		{"a\nb\nc\n", "a\nX\nc\n", "a\r\nX\r\nc\r\n", "a\r\nb\r\nc\r\n"},
		{"a\r\nb\r\nc\r\n", "a\r\nX\r\nc\r\n", "a\nX\nc\n", "a\nb\nc\n"},
		{"a\nb", "a\nX\n", "a\nX\nU\n", "a\nb\nU\n"},
	} {
		whole, _ := TakeBack(c[0], c[1], c[2])
		one, _ := Revert(Between(c[0], c[1])[0], c[1], c[2])
		if whole != c[3] || one != c[3] {
			t.Errorf("%q: got %q and %q", c, whole, one)
		}
	}
}

// Two authors edit blocks of a text, which unchanged lines keep apart.
func TestTakingBackOneAuthorLeavesTheOthersWork(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var before, after, current, want string
		for i := range rapid.IntRange(1, 12).Draw(t, "blocks") {
			block := func(author string) (text string) {
				for n := range rapid.IntRange(0, 2).Draw(t, author) {
					text += fmt.Sprintln(author, i, n)
				}
				return text + fmt.Sprintln("fence", i)
			}
			old, edited := block("old"), block("new")
			switch before += old; rapid.SampledFrom([]string{"nobody", "agent", "user"}).Draw(t, "by") {
			case "agent":
				after, current, want = after+edited, current+edited, want+old
			case "user":
				after, current, want = after+old, current+edited, want+edited
			default:
				after, current, want = after+old, current+old, want+old
			}
		}
		if got, ok := TakeBack(before, after, current); !ok || got != want {
			t.Fatalf("got %q, %v; want %q", got, ok, want)
		}
	})
}

func TestAThousandScatteredEditsStayApart(t *testing.T) {
	var before, after strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&before, "func f%d() {\n\told()\n}\n", i)
		fmt.Fprintf(&after, "func f%d() {\n\tnew()\n}\n", i)
	}
	mine := strings.NewReplacer("f500()", "mine()")
	got, ok := TakeBack(before.String(), after.String(), mine.Replace(after.String()))
	if n := len(Between(before.String(), after.String())); n != 1000 || !ok || got != mine.Replace(before.String()) {
		t.Errorf("%d regions; taken back: %v", n, ok)
	}
}

func FuzzAnEditIsTakenBackExactly(f *testing.F) {
	f.Add("a\nb\r\nc", "a\n\nb\n", "b\n")
	f.Fuzz(func(t *testing.T, before, after, other string) {
		if got, ok := TakeBack(before, after, after); !ok || got != before {
			t.Errorf("got %q, %v", got, ok)
		}
		TakeBack(before, after, other)
		for _, r := range Between(before, after) {
			if _, ok := Revert(r, after, after); !ok {
				t.Errorf("%+v was not found at its place", r)
			}
			Revert(r, after, other)
		}
	})
}
