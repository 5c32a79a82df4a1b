package console_test

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"outrigger/internal/app"
	"outrigger/internal/base/config"
	"outrigger/internal/base/hook"
	"outrigger/internal/base/tool"
)

// hook puts an event of the conversation "c" to the pipeline, as a hook's process would.
func (b *browser) hook(kind hook.Kind, command string) hook.Verdict {
	l := app.NewLocal(b.home)
	defer l.Close()
	call := hook.Call{Tool: "bash", Action: hook.Action{Verb: hook.Shell, Command: command}}
	return l.Pipeline().Decide(b.t.Context(), &hook.Event{Kind: kind, Host: "codex", Conversation: "c", Folder: b.folder, Call: call}).Verdict
}

func (b *browser) wantVerdict(command string, want hook.Verdict) {
	b.t.Helper()
	if got := b.hook(hook.BeforeTool, command); got != want {
		b.t.Errorf("%s: %v, want %v", command, got, want)
	}
}

func (b *browser) waitingID() string {
	b.t.Helper()
	l := app.NewLocal(b.home)
	defer l.Close()
	waiting, err := l.Approvals(b.t.Context())
	if must(b.t, err); len(waiting) != 1 {
		b.t.Fatalf("%d wait", len(waiting))
	}
	return waiting[0].ID
}

func TestAWaitingCallIsShownAsTextAndPermittedOnce(t *testing.T) {
	b := open(t, "features.checkpoints = false")
	const command = "git push --force # <script>"
	b.wantVerdict(command, hook.Deny)
	id := b.waitingID()
	b.get("guards").want(http.StatusOK, "Waiting for you", id, "Permit once").lacks("push --force #")
	b.post("guards/call", "id", id).want(http.StatusOK, command, "overwrites").lacks("<script>")
	b.stranger().post("guards/approve", "id", id).want(http.StatusUnauthorized)
	b.wantVerdict(command, hook.Deny)
	b.post("guards/approve", "id", id).want(http.StatusOK, "Permitted once")
	b.wantVerdict(command, hook.NoObjection)
	b.post("guards/approve", "id", id).want(http.StatusUnprocessableEntity, "no call waits")
}

func TestPlanModeIsStartedAndItsPlanApproved(t *testing.T) {
	b := open(t, "features.checkpoints = false", "features.repo_map = false")
	b.get("guards")
	b.post("guards/plan", "folder", b.folder).want(http.StatusUnprocessableEntity, "no conversation has begun")
	b.hook(hook.Start, "")
	b.post("guards/plan", "folder", b.folder).want(http.StatusOK, "Plan mode", "codex in "+b.folder, "End plan mode")
	b.wantVerdict("touch a", hook.Deny)

	plan, err := app.NewLocal(b.home).Tools().Find("plan")
	must(t, err)
	_, err = plan.Call(t.Context(), tool.Caller{Conversation: "c"}, []byte(`{"action":"exit","plan":"Mend the paddle."}`))
	must(t, err)
	id := b.waitingID()
	b.post("guards/call", "id", id).want(http.StatusOK, "Mend the paddle.")
	b.post("guards/approve", "id", id).want(http.StatusOK, "The plan is approved").lacks("End plan mode")
	b.wantVerdict("touch a", hook.NoObjection)
}

func TestTrustBringsInAProjectsRules(t *testing.T) {
	b := open(t)
	path := config.ProjectPath(b.folder)
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte("[[guard.rules]]\npattern = 'make deploy'\ndecision = 'forbidden'\njustification = 'Only CI deploys.'\n"), 0o600))
	check := func() reply { return b.post("guards/check", "folder", b.folder, "command", "ls && make deploy") }

	b.get("guards").want(http.StatusOK, "Skipped: .outrigger/config.toml", "Command rules", "git reset --hard").lacks("Only CI deploys.")
	check().want(http.StatusOK, "Allowed", "Refused in plan mode")
	b.post("guards/trust", "folder", t.TempDir()).want(http.StatusUnprocessableEntity, "No agent has worked in")
	b.post("guards/trust", "folder", b.folder).want(http.StatusOK, "Stop trusting", "Only CI deploys.", "The project's")
	check().want(http.StatusOK, "Forbidden", "make deploy", "Only CI deploys.")

	must(t, os.WriteFile(path, []byte("nonsense"), 0o600))
	b.get("guards").want(http.StatusOK, "Stop trusting", "config.toml:1")
	b.post("guards/trust", "remove", b.folder).want(http.StatusOK, "Skipped").lacks("Stop trusting")
}
