package console_test

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"outrigger/internal/scripted"
)

// until polls a part, as a browser would, until it says something.
func (b *browser) until(says, part string, fields ...string) reply {
	b.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(5 * time.Millisecond) {
		if r := b.post(part, fields...); strings.Contains(r.text(), says) || time.Now().After(deadline) {
			return r.want(http.StatusOK, says)
		}
	}
}

func (r reply) value(name string) string {
	return regexp.MustCompile(`name="` + name + `" value="([^"]*)"`).FindStringSubmatch(r.body)[1]
}

func TestAConversationIsBegunApprovedStoppedAndDeleted(t *testing.T) {
	t.Setenv("PATH", "") // so that no engine of this machine's is looked at
	p, settings := free(t, "p", "coder")
	b := open(t, settings, "trains = false")
	write := scripted.Reply{Calls: []scripted.Call{{Name: "write", Arguments: `{"path":"note.txt","content":"<b>bold</b>\n"}`}}}
	p.Queue(write, write, scripted.Reply{Text: "<script>Written</script>"}, scripted.Reply{Fault: scripted.Stall})
	b.get("conversations").want(http.StatusOK, "New conversation")
	b.post("conversations/composer", "folder", b.folder).want(http.StatusOK, "Task", "Engine", "Model")
	b.post("conversations/send", "folder", t.TempDir(), "prompt", "Elsewhere").want(http.StatusUnprocessableEntity, "No agent has worked in")

	begun := b.post("conversations/send", "folder", b.folder, "prompt", "Write my diary", "mode", "ask").want(http.StatusOK, "Message")
	_, id, _ := strings.Cut(begun.header.Get("HX-Replace-Url"), "?id=")
	b.get("conversations?id=" + id).lacks("diary") // only a part, which needs the browser's key, shows what was said
	for _, yes := range []string{"false", "true"} {
		asking := b.until("Waiting for you", "conversations/transcript", "id", id)
		if _, err := os.Stat(filepath.Join(b.folder, "note.txt")); err == nil {
			t.Fatal("the file was written before a yes")
		}
		b.post("conversations/answer", "id", id, "question", asking.value("question"), "yes", yes).want(http.StatusOK)
	}
	done := b.until("Resting", "conversations/transcript", "id", id).lacks("<script>", "<b>")
	done.want(http.StatusOK, "Write my diary", "You did not approve", "+<b>bold</b>", "You approved", "<script>Written</script>", "held by the guards", "p/coder")

	b.post("conversations/send", "id", id, "prompt", "More").want(http.StatusOK)
	b.until("Thinking", "conversations/transcript", "id", id, "seen", done.value("seen"))
	b.post("conversations/stop", "id", id).want(http.StatusOK)
	b.post("conversations/list").want(http.StatusOK, "Write my diary", "Interrupted")
	for range 2 {
		b.post("conversations/delete", "id", id).want(http.StatusOK, "New conversation", "deleted")
	}
	b.post("conversations/list").want(http.StatusOK, "No conversations yet")
}
