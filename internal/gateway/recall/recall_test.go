package recall

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestPagesAddUpToEveryByte(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var original string
		for _, piece := range rapid.SliceOfN(rapid.SampledFrom([]string{"a line\r\n", "字", "\n", "7: x\n8: y\n9: z\n", "\x00"}), 1, 6).Draw(t, "pieces") {
			original += strings.Repeat(piece, rapid.IntRange(1, 5000).Draw(t, "times"))
		}
		got := ""
		for q := (Query{}); ; {
			page, note, err := Page(original, q)
			if got += page; err != nil || len(page) > pageBytes || !utf8.ValidString(page) {
				t.Fatalf("a page of %d bytes, and %v", len(page), err)
			} else if note == "" {
				break
			}
			if _, err := fmt.Sscanf(note[strings.LastIndex(note, " "):], "%d", &q.Offset); err != nil {
				t.Fatal(note)
			}
		}
		if got != original {
			t.Fatal("the pages differ from the original")
		}
	})
}

func TestRangesAndSearchesUseTheFilesNumbers(t *testing.T) {
	const original = "<content>\n40: one\n41: Two\n42: three\n"
	for q, want := range map[Query]string{
		{Lines: "41"}: "41: Two\n", {Lines: " 41 - 99"}: "41: Two\n42: three\n", {Lines: "-40"}: "<content>\n40: one\n", {Search: "TWO"}: "(41) 41: Two\n",
		{Lines: "1-9"}: "the text has lines 39-42", {Lines: "all"}: "such as 12-80", {Offset: 99}: "offset 99",
	} {
		if page, _, err := Page(original, q); page != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%+v gives %q and %v", q, page, err)
		}
	}
}

func TestOriginalsExpireByAgeAndSize(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, err := Open(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		for _, id := range []string{"renewed", "old", "older than most", "renewed", "new"} {
			time.Sleep(48 * time.Hour)
			err = errors.Join(err, s.Keep(t.Context(), map[string]string{id: "\x00 ten bytes"[:10]}))
		}
		left := func(age time.Duration, bytes int64) (ids string) {
			err = errors.Join(err, s.Expire(t.Context(), age, bytes))
			for _, id := range []string{"old", "older than most", "renewed", "new"} {
				if text, err := s.Original(t.Context(), id); text == "\x00 ten byte" {
					ids += id + ";"
				} else if !errors.Is(err, ErrUnknown) {
					t.Errorf("%s gives %q and %v", id, text, err)
				}
			}
			return ids
		}
		if byAge, bySize := left(5*24*time.Hour, 100), left(5*24*time.Hour, 25); byAge != "older than most;renewed;new;" || bySize != "renewed;new;" || err != nil {
			t.Error(byAge, bySize, err)
		}
	})
}

func TestAPageNeverEndsInsideACredential(t *testing.T) {
	start := strings.Repeat("a ", pageBytes/2-10)
	page, _, err := Page(start+"sk-ant-QzQzQzQzQzQzQzQzQzQzQzQzQzQzQzQz and more", Query{})
	if err != nil || page != strings.TrimSpace(start) {
		t.Errorf("it ends in %q, with %v", page[max(len(page)-40, 0):], err)
	}
}
