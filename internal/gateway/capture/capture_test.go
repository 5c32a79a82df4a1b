package capture

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"
)

func TestTheOldestGoByAgeAndBySize(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l Log
		l.Add(Exchange{Request: 1})
		time.Sleep(time.Minute)
		l.Add(Exchange{Request: 2, Route: "a"})
		l.Add(Exchange{Request: 2, Route: "b"})
		if l.Expire(time.Minute); len(l.Of(1)) != 0 || len(l.Of(2)) != 2 || l.Of(2)[1].Route != "b" {
			t.Errorf("after expiring: %v", l.held)
		}

		huge := "first" + strings.Repeat("字", longestBody) + "last"
		for i := range int64(40) {
			l.Add(Exchange{Request: 10 + i, Sent: huge})
		}
		if held := l.Requests(); len(held) != 31 || !held[49] {
			t.Errorf("these are held: %v", held)
		}
		if got := l.Of(49)[0].Sent; !strings.HasPrefix(got, "first") || !strings.HasSuffix(got, "last") || !utf8.ValidString(got) {
			t.Error("a long body has lost an end, or half of a character")
		}
	})
}
