package console_test

import (
	"net/http"
	"testing"
)

func TestTheBoardIsLiveAndRefusesAStaleOrder(t *testing.T) {
	b := open(t)
	b.get("team").want(http.StatusOK, "Add a task")
	b.post("team/add", "folder", b.folder, "title", "<i>First</i>").want(http.StatusOK)
	b.post("team/add", "folder", b.folder, "title", "Second", "needs", "1，9").want(http.StatusUnprocessableEntity, "neither a key")
	b.post("team/add", "folder", b.folder, "title", "Second", "needs", "1").want(http.StatusOK)
	shown := b.post("team/board", "folder", b.folder).want(http.StatusOK, "<i>First</i>", "Ready", "Second", "needs 1", "Waiting").lacks("<i>")
	b.post("team/order", "folder", b.folder, "task", "1", "revision", "1", "order", "cancel").want(http.StatusOK)
	b.post("team/order", "folder", b.folder, "task", "1", "revision", "1", "order", "rerun").want(http.StatusUnprocessableEntity, "has changed since")
	b.post("team/board", "folder", b.folder, "seen", shown.value("seen")).want(http.StatusOK, "Blocked 1", "Cancelled 1")
	b.post("team/ledger", "folder", b.folder, "task", "1").want(http.StatusOK, "user planned", "user cancelled")
	b.post("team/start", "folder", b.folder, "member", "ada").want(http.StatusUnprocessableEntity, "not in a git repository")
}
