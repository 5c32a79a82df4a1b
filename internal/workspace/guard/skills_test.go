package guard_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"outrigger/internal/base/hook"
)

func TestSkillsAreReadAndRunButNotChanged(t *testing.T) {
	g, project := newGuard(t)
	dir := filepath.Join(g.Home, "offered", "a")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	} else if err := os.Symlink(g.Home, filepath.Join(dir, "up")); err != nil {
		t.Fatal(err)
	}
	for want, commands := range map[hook.Verdict][]string{
		hook.NoObjection: {"cat @/SKILL.md", "grep -r x @", "python3 @/run.py in.txt", "bash @/run.sh", "@/run.sh", "cp @/form.docx .", "uv run @/run.py"},
		hook.Ask:         {"chmod 777 @/run.sh", "python3 fix.py @/SKILL.md", "cp -t @ x"},
		hook.Deny: {
			"echo x > @/SKILL.md", "rm -r @", "cp x @/run.sh", "cp x @", "sed -i s/a/b/ @/SKILL.md", "mv @/SKILL.md .", "tee @/new",
			"cat @/../../credentials.json", "cat @/up/credentials.json", "cat @/.*/.*/credentials.json", "cat @/$X", "cat ~/state/offered-not/a", "cat ~/state/skills/a/SKILL.md",
		},
	} {
		for _, command := range commands {
			if d := g.Judge(project, hook.Action{Verb: hook.Shell, Command: strings.ReplaceAll(command, "@", dir)}).Answer(); d.Verdict != want {
				t.Errorf("%s: %+v, want %v", command, d, want)
			}
		}
	}
	for verb, want := range map[hook.Verb]hook.Verdict{hook.Read: hook.NoObjection, hook.Write: hook.Deny} {
		if d := g.Judge(project, hook.Action{Verb: verb, Paths: []string{dir + "/SKILL.md"}}).Answer(); d.Verdict != want {
			t.Errorf("%s: %+v", verb, d)
		}
	}
}
