package cli

import (
	"strings"
	"testing"
)

func TestTableAlignsChineseAndDisarmsEscapes(t *testing.T) {
	var got strings.Builder
	table(&got, [][]string{{"服务商", "KEY"}, {"a\x1b[2J", "two\nlines"}, {"b\u202e", ""}})
	if want := "服务商  KEY\na\ufffd[2J   two lines\nb\ufffd\n"; got.String() != want {
		t.Errorf("got %q, want %q", got.String(), want)
	}
}
