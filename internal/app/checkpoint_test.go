package app

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"outrigger/internal/base/hook"
	"outrigger/internal/base/tool"
)

// A savedProject is a project in which an agent calls the checkpoint tools.
type savedProject struct {
	*testing.T
	l      *Local
	folder string
}

func newSavedProject(t *testing.T) savedProject {
	t.Setenv("HOME", t.TempDir())
	p := savedProject{t, NewLocal(t.TempDir()), t.TempDir()}
	t.Cleanup(func() { must(t, p.l.Close()) })
	return p
}

func (p savedProject) write(text string, names ...string) {
	for _, name := range names {
		must(p.T, os.MkdirAll(filepath.Dir(filepath.Join(p.folder, name)), 0o700))
		must(p.T, os.WriteFile(filepath.Join(p.folder, name), []byte(text), 0o600))
	}
}

func (p savedProject) want(text string, names ...string) {
	p.Helper()
	for _, name := range names {
		if got, _ := os.ReadFile(filepath.Join(p.folder, name)); string(got) != text {
			p.Errorf("%s holds %q, want %q", name, got, text)
		}
	}
}

// call returns what the pattern's group matches in the tool's answer, which may
// never show a credential.
func (p savedProject) call(name, input, pattern string) string {
	p.Helper()
	t, err := p.l.Tools().Find(name)
	must(p.T, err)
	answer, err := t.Call(p.Context(), tool.Caller{Folder: p.folder}, []byte(input))
	if err != nil {
		answer = err.Error()
	}
	match := regexp.MustCompile(pattern).FindStringSubmatch(answer)
	if match == nil || strings.Contains(answer, "private") || len(answer) > 2*checkpointBytes {
		p.Fatalf("%s %s: want %s, and got:\n%s", name, input, pattern, answer)
	}
	return match[len(match)-1]
}

func TestAnAgentsRestoreIsNoWayRoundTheGuards(t *testing.T) {
	p := newSavedProject(t)
	guarded := []string{".env", "keys/id_rsa", ".claude/settings.json", ".outrigger/notes"}
	p.write("private 1\n", guarded[:2]...)
	p.write("{}", guarded[2])
	p.write("1\n", "code.go")
	id := p.call("checkpoints", `{"action":"create","label":"first"}`, `Saved checkpoint (\w+)`)

	e := hook.Event{Kind: hook.BeforeTool, Conversation: "c", Folder: p.folder, Call: hook.Call{ID: "call-1", Tool: "script"}}
	p.l.Pipeline().Decide(t.Context(), &e)
	p.write("private 2\n", guarded[:2]...)
	p.write("2\n", guarded[2], guarded[3], "code.go")
	e.Kind = hook.AfterTool
	p.l.Pipeline().Decide(t.Context(), &e)

	p.call("checkpoints", `{"action":"diff","id":"`+id+`"}`, `(?s)"\.env" \(not shown.*-1\n\+2\n`)
	hunk := p.call("checkpoints", `{"action":"hunks","id":"call-1"}`, `hunk (\S+): change "\.env"`)
	p.call("restore", `{"hunk":"`+hunk+`"}`, `Left alone: "\.env" \(it is guarded`)
	p.call("restore", `{"checkpoint":"`+id+`","preview":true}`, `It would:\nchange file "code.go"\nLeft alone`)
	p.want("2\n", "code.go")
	p.call("restore", `{"checkpoint":"`+id+`"}`, `The state before is checkpoint`)
	p.want("1\n", "code.go")
	p.want("private 2\n", guarded[:2]...)
	p.want("2\n", guarded[2:]...)

	p.call("restore", `{"checkpoint":"`+id+`","paths":["../x"]}`, `outside the project`)
	p.call("restore", `{}`, `either a checkpoint or a hunk`)
	p.call("checkpoints", `{"action":"pin","id":"`+id+`"}`, `Pinned`)
	p.call("checkpoints", `{"action":"list"}`, id+` .* asked: "first"`)
	p.call("checkpoints", `{"action":"undo"}`, `no action "undo"`)
}

func TestAnAgentRestoresOnlyItsOwnFolderAndIsToldLittle(t *testing.T) {
	p := newSavedProject(t)
	p.write("ref: refs/heads/main\n", ".git/HEAD")
	p.write("1\n", "a/f", "b/f")
	id := p.call("checkpoints", `{"action":"create"}`, `Saved checkpoint (\w+)`)
	long := strings.Repeat("a long line\n", 50_000)
	p.write(long, "a/f", "b/f")
	p.call("checkpoints", `{"action":"diff"}`, `cut short`)
	savedProject{t, p.l, filepath.Join(p.folder, "a")}.call("restore", `{"checkpoint":"`+id+`"}`, `Done`)
	p.want("1\n", "a/f")
	p.want(long, "b/f")
}
