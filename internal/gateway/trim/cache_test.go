package trim

import (
	"fmt"
	"testing"
)

func TestOnlyTheLatestConversationsStayInMemory(t *testing.T) {
	tr := New(nil, nil)
	busy := tr.conversation("busy")
	for i := range 10 * mostConversations {
		tr.weigh(tr.conversation(fmt.Sprint(i)), 1000)
		if tr.conversation("busy") != busy {
			t.Fatal("one that is in use went, after", i)
		}
	}
	if n := len(tr.conversations); n > mostConversations || tr.bytes != (n-1)*1000 {
		t.Errorf("%d conversations, of %d bytes", n, tr.bytes)
	}
}
