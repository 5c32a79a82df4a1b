package guard_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"outrigger/internal/base/hook"
	"outrigger/internal/workspace/guard"
)

func newGuard(t testing.TB) (g *guard.Guard, project string) {
	user := t.TempDir()
	g = &guard.Guard{Home: filepath.Join(user, "state"), UserHome: user, Settings: []string{filepath.Join(user, ".host", "settings.json"), ".host/local.json"}}
	project = filepath.Join(user, "project")
	for _, err := range []error{
		os.MkdirAll(filepath.Join(g.Home, "launch"), 0o700), os.MkdirAll(project, 0o700),
		os.Symlink(filepath.Join(g.Home, "launch"), filepath.Join(project, "link")),
		os.Symlink("../.host/settings.json", filepath.Join(project, "dangling")),
		os.Symlink("loop", filepath.Join(project, "loop")),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	return g, project
}

func TestPaths(t *testing.T) {
	g, project := newGuard(t)
	for path, want := range map[string][2]hook.Verdict{ // reading, writing
		"main.go": {}, "loop": {}, "../statement.txt": {}, ".outrigger/media/a.png": {}, ".host/notes.md": {},
		"~":                                 {hook.Ask, hook.NoObjection},
		"../state/credentials.json":         {hook.Deny, hook.Deny},
		"~/STATE/config.toml":               {hook.Deny, hook.Deny},
		"link/../credentials.json":          {hook.Deny, hook.Deny},
		".outrigger/config.toml":            {hook.NoObjection, hook.Deny},
		".outrigger/media/../config.toml":   {hook.NoObjection, hook.Deny},
		"sub/.Host/local.json":              {hook.NoObjection, hook.Deny},
		"dangling":                          {hook.NoObjection, hook.Deny},
		g.UserHome + "/.host/settings.json": {hook.NoObjection, hook.Deny},
	} {
		for i, verb := range []hook.Verb{hook.Read, hook.Write} {
			if d := g.Judge(project, hook.Action{Verb: verb, Paths: []string{"fine", path}}).Answer(); d.Verdict != want[i] {
				t.Errorf("%s %s: %+v, want %v", verb, path, d, want[i])
			}
		}
	}
}

var commands = map[hook.Verdict][]string{
	hook.NoObjection: {
		"go test ./... 2>&1 | tail", "outrigger status --json", "outrigger models --free qwen", "outrigger approve --help", "outrigger --version",
		"echo outrigger approve x", "git commit -m 'outrigger approve x'", "cd outrigger && ls", "cat .outrigger/config.toml", "git diff .host/local.json",
		"go build -o outrigger ./cmd/outrigger", "go test ./cmd/outrigger", "find . -name outrigger", "cat <<EOF >a\noutrigger approve x\nEOF",
		"Get-ChildItem | % { $_.Name (", "bash build.sh", "echo {1..99999999}", "ls $(pwd)/*", "command -v outrigger", "ls ~ /", "grep -rn / src", "grep token ~",
		"timeout 60 go test ./cmd/outrigger", "env CGO_ENABLED=0 go build -o bin/outrigger ./cmd/outrigger",
		"find .host -name '*.md'", "du -sh .host", "mkdir -p .host", "sed -n 1,5p .host/local.json", "echo $((1/0)) <(ls)",
		"rm -rf .outrigger/worktrees/ada/build", "cd .outrigger/worktrees/ada && git commit -am x && git stash list", "git stash pop", "outrigger tool call board",
	},
	hook.Ask: {
		"touch .outrigger/x", "sed -i s/a/b/ .host/local.json", "rm -rf .outrigger", "cp a ~/.host/settings.json", "dd of=dangling", "cd .host && rm local.json",
		"rm -rf .host", "mv ~/.host ~/old", "& outrigger approve x (", "grep -rn token ~", "cd .. && rg token", "rg token /",
		"rm -rf .outrigger/worktrees", "rm -r .outrigger/worktrees/*", "mv .outrigger/worktrees/ada/ old", "cd .outrigger/worktrees/ada && rm -r ../bob",
	},
	hook.Deny: {
		"cd .outrigger/worktrees/ada && git stash pop", "git -C .outrigger/worktrees/ada/src stash",
		"outrigger approve x", "outrigger memory --topic search add x", "outrigger", "true && /usr/bin/outrigger config set mask all", "OUTRIGGER.EXE provider allow kilo", "outrigger models hide x",
		`o\utrigger "appr"'ove' x`, "outrigger $cmd", "echo $(outrigger token rotate)", "sudo -u me env A=1 outrigger stop", `bash -lc "eval 'outrigger disconnect claude'"`,
		"go run ./cmd/outrigger approve x", "outrigger --home status approve x", "outrigger approve x -- --help", "bash <<EOF\noutrigger approve x\nEOF",
		"cat ~/state/credentials.json", `cat "$HOME"/state/*`, "cd .. && cat state/x", "cat <$OUTRIGGER_HOME/x", "echo x >> .outrigger/config.toml",
		`sed -i s/paid/free/ "$(outrigger config path)"`, "cat ~/state/x-$(date +%F)", `bash -c "cd $(pwd) && outrigger approve x"`,
		`for f in ~/state/*; do cat "$f"; done`, "f=~/state/x; cat $f", "timeout -s KILL 5s outrigger stop",
		strings.Repeat("a", 1<<20+1),
	},
}

func TestCommands(t *testing.T) {
	g, project := newGuard(t)
	for want, list := range commands {
		for _, command := range list {
			if d := g.Judge(project, hook.Action{Verb: hook.Shell, Command: command}).Answer(); d.Verdict != want || (d.Reason == "") != (want == hook.NoObjection) {
				t.Errorf("%.80q: %+v, want %v", command, d, want)
			}
		}
	}
	if d := g.Judge(project, hook.Action{Verb: hook.Shell, Command: "ls && apply_patch", Paths: []string{".outrigger/x"}}).Answer(); d.Verdict != hook.Deny {
		t.Errorf("a patch inside a command: %+v", d)
	}
	if d := g.Judge(project, hook.Action{Verb: hook.Shell, Command: "cat credentials.json", Dir: g.Home}).Answer(); d.Verdict != hook.Deny {
		t.Errorf("in our home: %+v", d)
	}
}

// Whatever comes after it, a forbidden command is never waved through.
func FuzzCommand(f *testing.F) {
	for _, command := range commands[hook.NoObjection] {
		f.Add(command)
	}
	g, project := newProject(f)
	f.Fuzz(func(t *testing.T, command string) {
		g.Judge(project, hook.Action{Verb: hook.Shell, Command: command}) // must not panic
		if d := g.Judge(project, hook.Action{Verb: hook.Shell, Command: "outrigger approve x\n" + command}).Answer(); d.Verdict == hook.NoObjection {
			t.Fatal("no objection")
		}
	})
}
