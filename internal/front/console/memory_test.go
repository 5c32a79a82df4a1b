package console_test

import (
	"net/http"
	"testing"

	"outrigger/internal/app"
	"outrigger/internal/workspace/memory"
)

func TestMemoryInbox(t *testing.T) {
	b, folder := open(t), t.TempDir()
	agentWrites(t, b.home, folder, "Tidy the importer", map[string]string{"a.txt": "a"})
	page := "memory?folder=" + folder
	b.get(page).want(http.StatusOK, "Nothing here")
	var drafts []memory.Record
	for _, text := range []string{"Use <script>pnpm</script>.", "Skip the tests."} {
		r, _, err := app.NewLocal(b.home).Memory().Save(t.Context(), folder, memory.Record{Text: text, Source: memory.Agent})
		must(t, err)
		drafts = append(drafts, r)
	}
	post := func(action string, fields ...string) reply {
		return b.post("memory/"+action, append(fields, "folder", folder)...)
	}
	b.get(page).want(http.StatusOK, "Inbox 2", "Approve these 2", "Use <script>pnpm").lacks("<script>pnpm")
	post("revise", "id", drafts[1].ID, "state", "rejected").want(http.StatusOK, "Inbox 1", "Rejected 1")
	post("revise", "id", drafts[0].ID, "state", "approved", "text", "Use pnpm.\r\nAlways.", "topic", "Build").want(http.StatusOK, "Approved 1", "Use pnpm. Always.")
	post("add", "text", "DB_PASSWORD=Zx81Qm4Lp0Rt7").want(http.StatusUnprocessableEntity, "holds a credential").lacks("Qm4Lp0")
	post("add", "text", "金额以分为单位。").want(http.StatusOK, "Approved 2")
	b.get(page+"&q=金额").want(http.StatusOK, "以分为单位").lacks("pnpm")

	export := b.get("memory/export?folder="+folder).want(http.StatusOK, "pnpm").lacks("Skip the tests")
	b.get(page)
	post("delete", "id", drafts[0].ID, "sha256", drafts[0].Hash).want(http.StatusUnprocessableEntity, "nothing was forgotten")
	post("delete", "id", drafts[0].ID, "sha256", memory.Hash("Use pnpm.\nAlways.")).want(http.StatusOK).lacks("pnpm")
	post("import", "export", export.body).want(http.StatusOK, "Inbox 1", "Added 1 for review")

	b.get(page+"&tab=upkeep").want(http.StatusOK, "Its stage is off")
	for do, says := range map[string]string{"reindex": "Indexed 1", "sweep": "Erased 0", "purge": "Erased 1", "backup": ".backup"} {
		post("upkeep", "do", do).want(http.StatusOK, says)
	}
	post("consolidate").want(http.StatusUnprocessableEntity, "asks no model")
	post("handoff").want(http.StatusOK, "Tidy the importer", `add "a.txt"`)
	b.post("memory/add", "folder", t.TempDir(), "text", "x").want(http.StatusUnprocessableEntity, "No agent has worked")
}
