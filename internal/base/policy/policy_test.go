package policy

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"outrigger/internal/base/shell"
)

func read(text string) shell.Line {
	place := examplePlace()
	return shell.Parse(text, shell.Start{Dir: place.Project(), Variables: map[string]string{"HOME": place.Home}})
}

func wantDecisions(t *testing.T, p Policy, want map[string]string) {
	t.Helper()
	for text, decision := range want {
		if got := p.At(examplePlace()).Decide(read(text)); got.Decision != decision {
			t.Errorf("%s: %+v, want %s", text, got, decision)
		}
	}
}

func TestBuiltInRulesHoldToTheirExamples(t *testing.T) {
	for _, rule := range BuiltIn() {
		if key, err := rule.Check(); err != nil {
			t.Errorf("%s: %s: %v", rule.Pattern, key, err)
		}
		if len(rule.Match) == 0 || len(rule.NotMatch) == 0 || rule.Justification == "" || !Stricter(rule.Decision, Allow) {
			t.Errorf("%s is incomplete", rule.Pattern)
		}
	}
	for _, f := range forms {
		if _, err := (&Rule{Pattern: f.pattern}).Check(); err != nil {
			t.Errorf("%s: %v", f.pattern, err)
		}
	}
}

func TestARuleThatFailsItsOwnTestIsRejected(t *testing.T) {
	for want, rule := range map[string]Rule{
		"pattern: must be a program":       {},
		`pattern: "|" has an empty`:        {Pattern: "git push | pull"},
		"pattern: <home> is no class":      {Pattern: "rm <home>"},
		`pattern: "-f|x" mixes`:            {Pattern: "git -f|x"},
		"match: the pattern does not fit":  {Pattern: "git push", Match: []string{"git pull"}},
		`not_match: the pattern fits "cd `: {Pattern: "git push", NotMatch: []string{"cd a && git push"}},
	} {
		if key, err := rule.Check(); err == nil || !strings.HasPrefix(key+": "+err.Error(), want) {
			t.Errorf("%+v: %s: %v, want %s", rule, key, err, want)
		}
	}
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// However a command is listed, piped, substituted, nested or wrapped, it is judged as itself.
func TestNoSyntaxHidesACommand(t *testing.T) {
	wrappers := []string{
		"", "sudo -u me ", "env -i A=1 ", "CI=1 ", "timeout -s KILL 5 ", "nice -n5 ", "command ", "nohup ", "time ", "xargs -n1 ", "uv run ", "exec ",
	}
	frames := []string{
		"git status && @", "false || @", "ls; @", "ls\n@", "ls | @", "@ | tee log", "{ @ & }", "( @ )", "{ @; } >out", "echo $( @ )", `x="a $( @ )"`, "cat <( @ )",
		"if true; then @; fi", "while @; do :; done", "for i in 1 2; do @; done", "case a in a) @;; esac", "f() { @; }", "echo ${x:-$( @ )}",
		"[[ -n $( @ ) ]]", "export A=$( @ )", "a=( $( @ ) )", "bash -lc Q", "sh -e -c Q", "eval Q", "echo Q | sh", "bash <<<Q", "trap Q EXIT", "su me -c Q",
		`find . -name x -exec sh -c Q \;`, "watch -n1 Q", "env -S Q",
	}
	commands := map[string]string{
		"git clean -fd": Prompt, "git -C app -c a=b --no-pager push --force": Prompt, `/usr/bin/g\it "re"set --hard`: Prompt,
		"rm -rf /": Forbidden, "git log": Allow, "echo git clean -fd": Allow,
	}
	rapid.Check(t, func(t *rapid.T) {
		for command, want := range commands {
			text := rapid.SampledFrom(wrappers).Draw(t, "wrapper") + command
			for _, frame := range rapid.SliceOfN(rapid.SampledFrom(frames), 0, 4).Draw(t, "frames") {
				if strings.ContainsAny(text, ";\n|&") {
					text = "{ " + text + "; }"
				}
				text = strings.NewReplacer("@", text, "Q", quote(text)).Replace(frame)
			}
			if got := new(Policy).At(examplePlace()).Decide(read(text)); got.Decision != want {
				t.Fatalf("%s: %+v, want %s", text, got, want)
			}
		}
	})
}

func TestTheLongestPatternWinsAndThenTheEarlier(t *testing.T) {
	wantDecisions(t, Policy{User: []Rule{
		{Pattern: "*", Decision: Prompt, Unless: "--help"},
		{Pattern: "cd *", Decision: Allow},
		{Pattern: "git log|status", Decision: Allow},
		{Pattern: "git status", Decision: Forbidden},
		{Pattern: "git push", Decision: Prompt},
		{Pattern: "git push * main", Decision: Forbidden},
		{Pattern: "go test", Decision: Allow},
		{Pattern: "bash|env", Decision: Allow},
		{Pattern: "> out", Decision: Allow},
		{Pattern: "> *.lock", Decision: Forbidden},
	}}, map[string]string{
		"cd app && git log": Allow, "git status": Allow, "cd app && make": Prompt, "make --help": Allow,
		"git -C app push": Prompt, "git --git-dir=x push -u origin main": Forbidden, "git push -f origin main": Forbidden,
		"go -C app test": Allow, "go test >a.lock": Forbidden, "./go test": Prompt, "PATH=. go test": Prompt,
	})
}

func TestAPatternFitsAsAUserWouldWriteIt(t *testing.T) {
	var rules []Rule
	for _, text := range []string{"kubectl -n prod delete", "tool deploy", "npx wrangler deploy", "python -m pip install", "sudo apt*"} {
		rules = append(rules, Rule{Pattern: text, Decision: Forbidden})
	}
	wantDecisions(t, Policy{User: rules}, map[string]string{
		"kubectl delete pod x -n prod": Forbidden, "kubectl -n test delete pod x": Allow, "tool --env prod -v deploy": Forbidden, "tool help deploy": Allow,
		"npx -y wrangler deploy": Forbidden, "npx wrangler dev": Allow, "python3 -m pip install x": Forbidden, "sudo -E apt-get update": Forbidden, "apt list": Allow,
	})
}

func TestARuleForACommandHoldsInsideAShell(t *testing.T) {
	p := Policy{User: []Rule{{Pattern: "go", Decision: Prompt}, {Pattern: "go test", Decision: Allow}}}
	if got := p.At(examplePlace()).Decide(read(`bash -lc 'CI=1 go test >out'`)); got.Decision != Allow || got.Rule != "go test" || got.Part != "go test" {
		t.Errorf("%+v", got)
	}
}

func TestABuiltInRuleYieldsOnlyToOneThatNamesItAll(t *testing.T) {
	wantDecisions(t, Policy{User: []Rule{
		{Pattern: "git", Decision: Allow},
		{Pattern: "git push origin main -u", Decision: Allow},
		{Pattern: "git push --force-with-lease", Decision: Allow},
		{Pattern: "rm -r ... /data/scratch/*", Decision: Allow},
	}}, map[string]string{
		"git reset --hard": Prompt, "git push -uf origin main": Prompt, "git push --force-with-lease": Allow, "git push --force-with-lease --mirror": Prompt,
		"rm -rf /data/scratch/a": Allow, "rm -rf /data/scratch/a /data/kept": Prompt, "rm -rf /data/scratch/a ~": Forbidden,
	})
}

func TestAProjectCanOnlyTighten(t *testing.T) {
	rule := rapid.Custom(func(t *rapid.T) Rule {
		return Rule{
			Pattern:  rapid.SampledFrom([]string{"*", "git", "git push", "git push --force", "git push origin main --force", "rm -r /", "make"}).Draw(t, "pattern"),
			Decision: rapid.SampledFrom([]string{Allow, Prompt, Forbidden}).Draw(t, "decision"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		p := Policy{User: rapid.SliceOfN(rule, 0, 3).Draw(t, "user")}
		line := read(rapid.SampledFrom([]string{"git push origin main --force", "git log", "rm -rf /", "make && git push"}).Draw(t, "line"))
		alone := p.At(examplePlace()).Decide(line)
		p.Projects = [][]Rule{rapid.SliceOfN(rule, 1, 3).Draw(t, "project")}
		if with := p.At(examplePlace()).Decide(line); Stricter(alone.Decision, with.Decision) {
			t.Fatalf("%+v became %+v", alone, with)
		}
	})
	wantDecisions(t, Policy{
		User:     []Rule{{Pattern: "make deploy", Decision: Allow}},
		Projects: [][]Rule{{{Pattern: "make", Decision: Forbidden}, {Pattern: "make test", Decision: Allow}}},
	}, map[string]string{"make deploy": Forbidden, "make test": Allow})
}

func TestAPlantedProgramGetsNoRuleOfAnothersButTheStrictOnes(t *testing.T) {
	onPath := "/opt/git/bin/git"
	p := Policy{
		User:        []Rule{{Pattern: "git", Decision: Prompt}, {Pattern: "git log", Decision: Allow}, {Pattern: "./gradlew", Decision: Prompt}, {Pattern: "./gradlew test", Decision: Allow}},
		Executables: map[string][]string{"git": {onPath}}, LookPath: func(string) (string, error) { return onPath, nil },
	}
	wantDecisions(t, p, map[string]string{
		"git log": Allow, "/opt/git/bin/git log": Allow, "./git log": Prompt, "/usr/bin/git log": Prompt, "./gradlew test": Allow, "./rm -rf /": Forbidden,
	})
	onPath = "/home/user/project/git"
	wantDecisions(t, p, map[string]string{"git log": Prompt})
	if got := p.At(examplePlace()).Effect(&read("git log").Commands[0]); got != Changes {
		t.Errorf("the planted program %s", got)
	}
}
