package secret

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"pgregory.net/rapid"

	"outrigger/internal/base/rawjson"
)

const knownKey = `lit"eral\é/😀-key`

func begin() *Session { return NewMasker([]byte("key")).Begin([]string{knownKey, "none"}) }

// wrap escapes text as a request holds it. At depth 2 it is a tool's argument.
func wrap(text string, depth int, quote func(string) string) string {
	if depth == 2 {
		text = `{"n":1,"text":"` + quote(text) + `"}`
	}
	return quote(text)
}

func usual(s string) string { return escape(s, 1) }

// unwrap undoes wrap with another decoder than ours.
func unwrap(escaped string, depth int) (text string, err error) {
	if err = json.Unmarshal([]byte(`"`+escaped+`"`), &text); err != nil || depth == 1 {
		return text, err
	}
	var arguments struct{ Text string }
	err = json.Unmarshal([]byte(text), &arguments)
	return arguments.Text, err
}

// eccentric escapes what the generator picks with \u, and slashes with \/.
func eccentric(t *rapid.T) func(string) string {
	every := rapid.IntRange(1, 20).Draw(t, "every")
	return func(s string) string {
		var b strings.Builder
		for i, r := range s {
			switch {
			case i%every == 0:
				for _, unit := range utf16.AppendRune(nil, r) {
					fmt.Fprintf(&b, `\u%04X`, unit)
				}
			case r == '/':
				b.WriteString(`\/`)
			default:
				b.WriteString(usual(string(r)))
			}
		}
		return b.String()
	}
}

func TestMasksAtAnyDepthUnderAnyEscaping(t *testing.T) {
	placeholders := regexp.MustCompile(placeholderPrefix + `[0-9a-f]{12}`)
	secrets := regexp.MustCompile(`«.*?»`)
	examples := append(examplesOfSecrets(), "x«"+knownKey+"»y, none")
	rapid.Check(t, func(t *rapid.T) {
		example := rapid.SampledFrom(examples).Draw(t, "example")
		depth := rapid.IntRange(1, 2).Draw(t, "depth")
		got, err := unwrap(begin().Mask(wrap(unmarked(example), depth, eccentric(t)), depth), depth)
		if err != nil {
			t.Fatal(err)
		}
		if want := begin().Mask(unmarked(example), 0); got != want {
			t.Fatalf("the placeholders depend on depth:\n%q\n%q", got, want)
		}
		if placeholders.ReplaceAllString(got, "•") != secrets.ReplaceAllString(example, "•") {
			t.Fatalf("masked %q as %q", example, got)
		}
	})
}

// roundTrip masks a text, and restores it in fragments of the sizes that next gives.
func roundTrip(text string, depth int, quote func(string) string, next func() int) (string, error) {
	s := begin()
	masked := s.Mask(wrap(text, depth, quote), depth)
	if _, err := unwrap(masked, depth); err != nil {
		return "", fmt.Errorf("masked to %q: %w", masked, err)
	}
	var b strings.Builder
	r := s.Restorer(depth)
	for masked != "" {
		n := min(next(), len(masked))
		b.WriteString(r.Write(masked[:n]))
		masked = masked[n:]
	}
	return unwrap(b.String()+r.Flush(), depth)
}

func TestRestoringUndoesMaskingInAnyFragments(t *testing.T) {
	pieces := []string{knownKey, "M", "MASKED_", placeholderPrefix, placeholderPrefix + "0123456789ab", `\`, `"`, "\n", " "}
	for _, example := range examplesOfSecrets() {
		pieces = append(pieces, unmarked(example))
	}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.OneOf(rapid.SampledFrom(pieces), rapid.String()), 0, 8).Draw(t, "text"), "")
		got, err := roundTrip(text, rapid.IntRange(1, 2).Draw(t, "depth"), eccentric(t),
			func() int { return rapid.IntRange(1, 60).Draw(t, "size") })
		if err != nil || got != text {
			t.Fatalf("got %q, %v; want %q", got, err, text)
		}
	})
}

func FuzzMask(f *testing.F) {
	for _, example := range examplesOfSecrets() {
		f.Add(unmarked(example), uint8(3))
	}
	f.Add(`{"password":12345678901,"token":"a1b2c3d4e5f6g7","x":"\ud83d"}`, uint8(0))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		begin().Mask(text, 2) // not even escaped: it must only not panic
		if !utf8.ValidString(text) || strings.Contains(text, placeholderPrefix) {
			return
		}
		for depth := 1; depth <= 2; depth++ {
			if got, err := roundTrip(text, depth, usual, func() int { return int(size) + 1 }); err != nil || got != text {
				t.Fatalf("depth %d: got %q, %v", depth, got, err)
			}
		}
		arguments, err := unwrap(begin().Mask(usual(text), 2), 1)
		if err != nil || json.Valid([]byte(text)) && !json.Valid([]byte(arguments)) {
			t.Fatalf("as arguments, it became %q, %v", arguments, err)
		}
	})
}

func TestArgumentsKeepTheirStructure(t *testing.T) {
	s := NewMasker(nil).Begin([]string{"12345678901"})
	got, _ := unwrap(s.Mask(usual(`{"id":12345678901,"password":"hunter22","pin":"12345678901"}`), 2), 1)
	var arguments struct {
		ID            int64
		Password, Pin string
	}
	if err := json.Unmarshal([]byte(got), &arguments); err != nil || arguments.ID != 12345678901 ||
		!strings.HasPrefix(arguments.Password, placeholderPrefix) || !strings.HasPrefix(arguments.Pin, placeholderPrefix) {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestPlaceholdersDependOnTheKey(t *testing.T) {
	const text = "PASSWORD=hunter22"
	if other := NewMasker([]byte("other")).Begin(nil).Mask(text, 1); other == begin().Mask(text, 1) {
		t.Errorf("two keys both gave %s", other)
	}
}

func TestRestoresOnlyItsOwnSecrets(t *testing.T) {
	m := NewMasker(nil)
	theirs := m.Begin(nil).Mask("PASSWORD=hunter22", 1)
	s := m.Begin(nil)
	s.Mask("PASSWORD=another1", 1)
	if got := s.Restorer(1).Write(theirs); got != theirs || s.Len() != 1 {
		t.Errorf("got %q from a session of %d secrets", got, s.Len())
	}
}

func TestASecretStaysMaskedAwayFromItsLabel(t *testing.T) {
	m := NewMasker(nil)
	summary := "The summary of a compacted conversation, long enough to be cached, mentions hunter22."
	if got := m.Begin(nil).Mask(summary, 1); got != summary {
		t.Fatalf("nothing marks it yet, but got %q", got)
	}
	s := m.Begin(nil)
	masked := s.Mask("PASSWORD=hunter22 and so hunter22", 1)
	if got := masked + s.Mask(summary, 1); strings.Contains(got, "hunter22") {
		t.Errorf("later in the same request: %q", got)
	}
	s.Restorer(1).Write(masked)
	if got := m.Begin(nil).Mask(summary, 1); strings.Contains(got, "hunter22") {
		t.Errorf("after a reply had repeated it: %q", got)
	}
}

func TestANewKnownSecretIsMaskedInTextSeenBefore(t *testing.T) {
	m := NewMasker(nil)
	text := strings.Repeat("filler ", 20) + "plainwords"
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			if got := m.Begin(nil).Mask(text, 1); got != text {
				t.Errorf("before it was known: %q", got)
			}
			if got := m.Begin([]string{"plainwords"}).Mask(text, 1); strings.Contains(got, "plainwords") {
				t.Errorf("once it was known: %q", got)
			}
		})
	}
	wg.Wait()
}

func TestTheCacheIsBounded(t *testing.T) {
	s := begin()
	for i := range 3 * generation {
		s.Mask(fmt.Sprintf("%0100d", i), 1)
	}
	if n := s.masker.findings.Len(); n > 2*generation {
		t.Errorf("it holds %d texts", n)
	}
}

func BenchmarkMask(b *testing.B) {
	source, err := os.ReadFile("mask.go")
	if err != nil {
		b.Fatal(err)
	}
	text := usual(strings.Repeat(string(source), 2<<20/len(source)))
	seen := NewMasker(nil)
	for name, masker := range map[string]func() *Masker{"new": func() *Masker { return NewMasker(nil) }, "seen": func() *Masker { return seen }} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				masker().Begin([]string{knownKey}).Mask(text, 1)
			}
		})
	}
}

func TestACleanValueIsReadAgainOnceItsTextIsASecret(t *testing.T) {
	const tools = rawjson.Value(`[{"description":"Signs in with plum-tree-4471"}]`)
	m := NewMasker([]byte("key"))
	for range 2 {
		if got := m.Begin(nil).MaskJSON(tools); got != tools {
			t.Errorf("with no secret known, got %s", got)
		}
		if s := m.Begin([]string{"plum-tree-4471"}); strings.Contains(string(s.MaskJSON(tools)), "plum") || s.Len() != 1 {
			t.Errorf("got %s", s.MaskJSON(tools))
		}
	}
}
