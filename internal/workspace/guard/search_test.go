package guard_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"outrigger/internal/base/hook"
	"outrigger/internal/base/policy"
	"outrigger/internal/workspace/guard"
	"outrigger/internal/workspace/shield"
)

// Every line of a credential file here says "secret", and nothing else does.
func newSearchable(t *testing.T) (*guard.Guard, string) {
	g, project := newGuard(t)
	g.Credential = shield.Credential
	for name, content := range map[string]string{
		".gitignore": ".env\n/local\n", ".env": "API_KEY=secret(1)\n", ".env.example": "API_KEY=\n", "src/main.go": "// TODO: API_KEY\n",
		"local/deep/db.env": "DB_URL=secret\n", "deploy/prod.env": "TOKEN=secret\n", "deploy/credentials.json": `{"id": "secret"}`,
		"deploy/store.p12": "TODO\x00",
	} {
		path := filepath.Join(project, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(content), 0o600) != nil {
			t.Fatal("cannot make", path)
		}
	}
	run(t, project, "git init -q && git add deploy/prod.env src")
	return g, project
}

// run is for scripts that touch nothing but the test's own folder.
func run(t *testing.T, project, script string) string {
	t.Helper()
	for _, program := range []string{"sh", "git", "grep"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(err)
		}
	}
	cmd := exec.CommandContext(t.Context(), "sh", "-c", script)
	cmd.Dir, cmd.Env = project, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Dir(project), "GIT_CONFIG_NOSYSTEM=1"}
	printed, _ := cmd.Output() // a search that finds nothing fails
	return string(printed)
}

func TestASearchIsAskedAboutJustWhenItWouldShowACredential(t *testing.T) {
	g, project := newSearchable(t)
	each(g, project, `
		grep -rn API_KEY .  grep -rn TODO .  grep -r API_KEY  grep -r API_KEY src  grep -r api_key .  grep -ri api_key .  grep -rl API_KEY .  grep -rc API_KEY .
		grep -r API_KEY . --exclude=.env  grep -r API_KEY . --exclude '.env*'  grep -r API_KEY --include='*.go' .  grep -r id --include='*.json' .
		grep -r DB_URL .  grep -r DB_URL --exclude-dir=local .  grep -r DB_URL *  grep -r API_KEY *  cd local && grep -R DB_URL  grep -r -e nothing -e TOKEN .
		grep -r 'nothing\|TOKEN' .  grep -r 'nothing|TOKEN' .  grep -rE 'nothing|TOKEN' .  grep -r 'secret(1' .  grep -rF 't(1)' .  grep -rF 'T.KEN' .
		grep -rw KEY .  grep -rw TOKEN .  grep -r '\<TOKEN\>' .  grep -r '^KEY' .  grep -r '[[:upper:]]\{5\}=s' .  grep -rv TODO .  grep -rv TODO src  grep -r --context 1 TOKEN .
		find . -type f | xargs grep API_KEY  find . -type f | xargs grep TODO  find . -type f -exec grep -l API_KEY {} +  find . -name '*.json' -exec cat {} +
		find . -name '*.go' -exec cat {} +  find local -type f -exec cat {} +  find src -type f -exec cat {} +  cat */*/*  cat s*/*  grep -q API_KEY .env  grep -c . .env
		git grep TOKEN  git grep API_KEY  git grep '"id"'  git grep --untracked '"id"'  git grep --no-index API_KEY  git grep TOKEN -- src  git grep TOKEN -- '*.go'
		git grep TOKEN -- ':!*prod.env'  diff -rN src deploy  diff -rq src deploy`, false, func(command string, j guard.Judgement) {
		want := policy.Allow
		if strings.Contains(run(t, project, command), "secret") {
			want = policy.Prompt
		}
		wantDecision(t, want)(command, j)
	})
}

func TestRipgrepsOwnRulesAreFollowed(t *testing.T) {
	g, project := newSearchable(t)
	each(g, project, `
		rg API_KEY  rg --hidden API_KEY  rg -u API_KEY  rg DB_URL  rg TOKEN -t go  rg TOKEN -g '*.go'  rg TOKEN -g '!deploy'  rg -l TOKEN  rg token
		rg --files  cat a | rg TOKEN  rg -uu API_KEY -g '!.env'  rg -uu TODO`, false, wantDecision(t, policy.Allow))
	each(g, project, `
		rg TOKEN  rg -uu API_KEY  rg --hidden --no-ignore API_KEY  rg -u DB_URL  rg -S token  rg id -t json  rg API_KEY -g '*'  rg --color never TOKEN
		rg "$word"  rg -P '(?<=A)B'  cat a | rg TOKEN deploy  grep -ra TODO .`, false, wantDecision(t, policy.Prompt))
	each(g, project, `gci -Recurse | sls API_KEY  gci local -Recurse | Select-String -Pattern DB_URL`, true, wantDecision(t, policy.Prompt))
	each(g, project, `gci -Recurse | sls TODO  gci -Recurse -Filter *.go | sls API_KEY`, true, wantDecision(t, policy.Allow))

	if err := os.RemoveAll(filepath.Join(project, ".git")); err != nil {
		t.Fatal(err)
	}
	wantDecision(t, policy.Prompt)("without git, nothing is ignored", g.Judge(project, hook.Action{Verb: hook.Shell, Command: "rg DB_URL"}))
}

func TestAHostsOwnSearchIsJudgedAlike(t *testing.T) {
	g, project := newSearchable(t)
	for _, c := range []struct{ pattern, filter, path, want string }{
		{"token", "", ".", policy.Prompt},
		{"TOKEN", "*.{go,js}", ".", policy.Allow},
		{"TOKEN", "", "src", policy.Allow},
		{"API_KEY", "", ".", policy.Allow},
		{"API_KEY", "*", ".", policy.Prompt},
	} {
		wantDecision(t, c.want)(c.pattern+" in "+c.filter, g.Judge(project, hook.Action{Verb: hook.Read, Paths: []string{c.path}, Pattern: c.pattern, Filter: c.filter}))
	}
}
