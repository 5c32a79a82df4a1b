package console_test

import (
	"html"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"outrigger/internal/app"
	"outrigger/internal/base/hook"
)

// agentWrites plays one turn, in which a shell command writes the files.
func agentWrites(t *testing.T, home, folder, prompt string, files map[string]string) {
	t.Helper()
	l := app.NewLocal(home)
	defer l.Close()
	for _, kind := range []hook.Kind{hook.Prompt, hook.BeforeTool, hook.AfterTool} {
		if kind == hook.AfterTool {
			for name, text := range files {
				must(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
			}
		}
		call := hook.Call{ID: "call-1", Tool: "Bash", Action: hook.Action{Verb: hook.Shell, Command: "make"}}
		if d := l.Pipeline().Decide(t.Context(), &hook.Event{Kind: kind, Host: "claude", Conversation: "c", Folder: folder, Text: prompt, Call: call}); d.Warning != "" {
			t.Fatal(d.Warning)
		}
	}
}

// formTo returns the hidden fields of the last form that posts to an action or a part.
func formTo(t *testing.T, r reply, action string) (fields []string) {
	t.Helper()
	forms := regexp.MustCompile(`(?s)hx-post="/console/checkpoints/`+action+`".*?</form>`).FindAllString(r.body, -1)
	if forms == nil {
		t.Fatalf("no form posts to %s:\n%s", action, r.text())
	}
	for _, m := range regexp.MustCompile(`name="(\w+)" value="([^"]*)"`).FindAllStringSubmatch(forms[len(forms)-1], -1) {
		fields = append(fields, m[1], html.UnescapeString(m[2]))
	}
	return fields
}

func TestATurnIsPreviewedAndTakenBack(t *testing.T) {
	b, folder := open(t), t.TempDir()
	holds := func(want string) {
		t.Helper()
		if got, _ := os.ReadFile(filepath.Join(folder, "a.txt")); string(got) != want {
			t.Fatalf("a.txt holds %q, want %q", got, want)
		}
	}
	b.get("checkpoints").want(http.StatusOK, "No checkpoints yet")
	must(t, os.WriteFile(filepath.Join(folder, "a.txt"), []byte("one\ntwo\nthree\n"), 0o600))
	agentWrites(t, b.home, folder, "Make it <b>bold", map[string]string{"a.txt": "<i>one\ntwo\n3\n", ".env": "PLAIN=hidden words\n"})

	page := b.get("checkpoints?folder="+folder).want(http.StatusOK, "Undo the last turn", "Before a turn Make it <b>bold")
	b.post("checkpoints/diff", formTo(t, page, "diff")...).want(http.StatusOK, "Add .env not shown", "Change a.txt", "-one +<i>one").lacks("hidden words")
	hunks := b.post("checkpoints/hunks", formTo(t, page, "hunks")...).want(http.StatusOK, "a.txt:1 Bash · call-1", "a.txt:3", "-three +3").lacks("hidden words")
	preview := b.post("checkpoints/preview", formTo(t, hunks, "preview")...).want(http.StatusOK, "-3 +three")
	b.post("checkpoints/apply", formTo(t, preview, "apply")...).want(http.StatusOK, "The state before is checkpoint")
	holds("<i>one\ntwo\nthree\n")

	undo := []string{"folder", folder, "how", "undo"}
	preview = b.post("checkpoints/preview", undo...).want(http.StatusOK, "Delete .env", "Change a.txt").lacks("hidden words")
	must(t, os.WriteFile(filepath.Join(folder, "a.txt"), []byte("mine\n"), 0o600))
	b.post("checkpoints/apply", formTo(t, preview, "apply")...).want(http.StatusUnprocessableEntity, "changed since the preview")
	holds("mine\n")

	preview = b.post("checkpoints/preview", undo...).want(http.StatusOK, "Left alone a.txt someone else")
	preview = b.post("checkpoints/preview", formTo(t, preview, "preview")...).want(http.StatusOK, "-mine +one")
	b.post("checkpoints/apply", formTo(t, preview, "apply")...).want(http.StatusOK, "Done")
	holds("one\ntwo\nthree\n")

	b.post("checkpoints/pin", formTo(t, page, "pin")...).want(http.StatusOK)
	b.post("checkpoints/create", "folder", folder, "label", "by hand").want(http.StatusOK, "Saved checkpoint")
	b.get("checkpoints?folder="+folder).want(http.StatusOK, "by hand", "Before a restore", "Undone Pinned").lacks("Undo the last turn")
	for _, other := range []string{t.TempDir(), ""} {
		b.post("checkpoints/create", "folder", other).want(http.StatusUnprocessableEntity)
	}
}
