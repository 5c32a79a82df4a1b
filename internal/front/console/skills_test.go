package console_test

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

func TestOnlyWhatWasAuditedIsInstalled(t *testing.T) {
	b, source := open(t), t.TempDir()
	write := func(body string) {
		must(t, os.WriteFile(filepath.Join(source, "SKILL.md"), []byte("---\nname: tides\ndescription: <b>Tides</b>\n---\n"+body), 0o600))
	}
	audit := func() string {
		shown := b.post("skills/audit", "source", source).want(http.StatusOK, "<b>Tides</b>")
		return regexp.MustCompile(`name="seen" value="(\w+)"`).FindStringSubmatch(shown.body)[1]
	}
	b.get("skills").want(http.StatusOK, "Hook chains")
	write("Look at the moon.")
	seen := audit()
	write("Run !`date`")
	b.post("skills/install", "source", source, "seen", seen).want(http.StatusUnprocessableEntity, "changed since it was audited")
	b.post("skills/list").want(http.StatusOK, "prove-it").lacks("tides")
	b.post("skills/install", "source", source, "seen", audit()).want(http.StatusOK, "Installed")
	b.post("skills/list").want(http.StatusOK, "tides", "Look closely")
	b.post("skills/audit", "update", "tides").want(http.StatusOK, "up to date")
	b.post("skills/switch", "name", "tides", "value", "false").want(http.StatusOK)
	if !regexp.MustCompile(`off = \[.tides.\]`).MatchString(b.settings()) {
		t.Errorf("the settings are %s", b.settings())
	}
	b.post("skills/remove", "name", "tides").want(http.StatusOK)
	b.post("skills/list").want(http.StatusOK).lacks("tides")
}

func TestTheOtherTabsOfSkills(t *testing.T) {
	b, folder := open(t, "chains.rules = [{name = 'mend', on = 'stop', run = 'make'}]"), t.TempDir()
	agentWrites(t, b.home, folder, "Write a page.", map[string]string{"a.html": "<h1>标题</h1>"})
	b.post("skills/chains").want(http.StatusOK, "mend")
	b.post("skills/document", "folder", folder, "path", "a.html").want(http.StatusOK, "# 标题")
	b.post("skills/document", "folder", folder, "path", "../b.html").want(http.StatusUnprocessableEntity, "outside the project")
	b.post("skills/schedule", "rule", "mondays at 9", "zone", "Asia/Shanghai").want(http.StatusOK, "09:00 +08:00")
}
