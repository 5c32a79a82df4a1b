//go:build unix

package verify

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"outrigger/internal/base/config"
	"outrigger/internal/workspace/fingerprint"
	"outrigger/internal/workspace/git/gittest"
)

func verifier(t *testing.T, files ...string) Verifier {
	repo := gittest.New(t)
	repo.Write(files...)
	return Verifier{
		Project: fingerprint.Project{Home: t.TempDir(), Root: repo.Root}, Settings: config.Default().Verify,
		Env: []string{"PATH=" + os.Getenv("PATH")}, Helper: "/bin/false", Progress: func(string) {},
		Object: func(_, command string) error {
			if strings.Contains(command, "objectionable") {
				return errors.New("the policy objects")
			}
			return nil
		},
	}
}

func TestVerdicts(t *testing.T) {
	holds := Probe{Command: "sh exit.sh 0", Expect: " Pass", Rationale: "why"}
	fails := func(command string) Probe { return Probe{Command: command, Expect: "fail", Rationale: "why"} }
	for _, c := range []struct {
		stage  string
		probes []Probe
		want   Verdict
		says   string
	}{
		{"sh exit.sh 0", []Probe{holds, fails("sh exit.sh 3")}, Verified, "NOT cut off"},
		{"sh exit.sh 0", nil, Unverified, "No probe"},
		{"", []Probe{holds}, Unverified, "declares no"},
		{"absent-program", []Probe{holds}, Unverified, "unavailable"},
		{"sh exit.sh objectionable", []Probe{holds}, Unverified, "refused"},
		{"touch made", []Probe{holds}, Unverified, "made changed while"},
		{"sh exit.sh 0", []Probe{holds, fails("absent-program")}, Unverified, "not installed"},
		{"sh exit.sh 0", []Probe{fails("env absent-program")}, Unverified, "could not be run"},
		{"sh exit.sh 1", []Probe{holds}, Failed, "| leaving"},
		{"sh exit.sh 0", []Probe{holds, fails("sh exit.sh 0")}, Failed, "expected to fail"},
		{"sh exit.sh 0", []Probe{fails("sh crash.sh")}, Failed, "signal"},
		{"sh exit.sh 0", []Probe{fails("sh hang.sh"), holds}, Failed, "used all the time"},
		{"sh exit.sh 0", []Probe{{"sh exit.sh 1", "fail", "refused", "why"}}, Failed, "lacks"},
		{"sh exit.sh 0", []Probe{{"touch made", "pass", "", "why"}}, Failed, "no evidence"},
		{"sh exit.sh 0", []Probe{holds, {}}, Failed, "refused"},
		{"sh exit.sh 0", []Probe{fails("sh exit.sh objectionable")}, Failed, "the policy objects"},
	} {
		t.Run(c.says, func(t *testing.T) {
			t.Parallel()
			v := verifier(t, "exit.sh", "echo leaving; exit $1", "crash.sh", "kill -KILL $$", "hang.sh", "sleep 600")
			if c.stage != "" {
				v.Stages = []config.Stage{{Kind: "test", Command: c.stage}}
			}
			if strings.Contains(c.says, "time") {
				v.Settings.ProbeTimeout.Duration = 100 * time.Millisecond
			}
			r, err := v.Run(t.Context(), Request{Probes: c.probes})
			if err != nil || r.Verdict != c.want || !strings.Contains(r.String(), c.says) {
				t.Errorf("want %s (%v):\n%s", c.want, err, r)
			}
		})
	}
}

func TestOnlyEvidenceVerifies(t *testing.T) {
	evidence := rapid.Custom(func(t *rapid.T) Evidence {
		return Evidence{
			Status: rapid.SampledFrom([]Status{Passed, Held, Broke, Skipped, Unavailable, Refused, ""}).Draw(t, "status"),
			Exit:   rapid.SampledFrom([]*int{new(0), nil}).Draw(t, "exit"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		stages, probes := []StageResult{{Evidence: Evidence{Status: Passed, Exit: new(0)}}}, []ProbeResult{{Evidence: Evidence{Status: Held, Exit: new(0)}}}
		e, want := evidence.Draw(t, "evidence"), Passed
		if rapid.Bool().Draw(t, "of a probe") {
			probes, want = append(probes, ProbeResult{Evidence: e}), Held
		} else {
			stages = append(stages, StageResult{Evidence: e})
		}
		if verdict, reasons := judge(stages, probes); (verdict == Verified) != (e.Status == want && e.Exit != nil) || (verdict == Verified) != (len(reasons) == 0) {
			t.Fatal(verdict, reasons)
		}
	})
}

// These are only judged, and never run.
func TestWhatAProbeMayNotBe(t *testing.T) {
	for says, commands := range map[string][]string{
		"no shell":  {"a | b", "a && b", "a; b", "a > b", "a $HOME", "a `b`", "a &", "! a", "X=1 a", "(a)", `a "$(b)"`},
		"malformed": {"a 'b"}, "no command": {"", " ", "# a"}, "cannot depend": {"true", "/bin/echo ok"},
		"to a shell": {"sh -c 'a'", "bash -ec a", "bash -o pipefail -c a", "env X=1 sh -c a"},
		"deletes":    {"rm a", "timeout 5 rm a", "find . -delete", "git clean -n"},
		"publishes":  {"npm publish", "git push", "make deploy"},
		"network":    {"curl localhost", "go get a", "go mod download", "python3 -m pip install a", "git fetch"},
		"<nil>":      {"go test -run 'TestA|TestB' ./...", "go run . add", "npm test", "sh check.sh -c", "python3 -c 'import a'", "cargo run -- remove"},
	} {
		for _, command := range commands {
			if _, err := (Probe{Command: command, Expect: "pass", Rationale: "why"}).check(); !strings.Contains(fmt.Sprint(err), says) {
				t.Errorf("%s: %v, want %s", command, err, says)
			}
		}
	}
	if got, _ := words(`a 'b c' "d\"e" f\ g * {h,i} ~ '' \\`); !slices.Equal(got, []string{"a", "b c", `d"e`, "f g", "*", "{h,i}", "~", "", `\`}) {
		t.Errorf("the words are %q", got)
	}
}

func FuzzProbe(f *testing.F) {
	f.Add(`go test -run 'A|B' "./..."`)
	f.Fuzz(func(t *testing.T, command string) {
		if argv, err := (Probe{Command: command, Expect: "pass", Rationale: "why"}).check(); err == nil && len(argv) == 0 {
			t.Error("it has no program")
		}
	})
}

func TestDeclaredStages(t *testing.T) {
	for want, files := range map[string][]string{
		"go build -o /dev/null ./..., make test, go vet ./...": {"go.mod", "", "Makefile", "\ufefftest: build-it # a=b\r\n\tgo test\r\nlint := no\nbuild-it:\n"},
		"pnpm run type-check, pnpm run lint":                   {"package.json", "\ufeff" + `{"scripts":{"lint":"a","type-check":"b","test":"echo no test specified"}}`, "pnpm-lock.yaml", ""},
		"pytest -q, ruff check --no-fix":                       {"pyproject.toml", "[tool.ruff]", "tests/a.py", ""},
		"npm run test (in sub), cargo check --workspace --all-targets, cargo test --workspace": {
			"Cargo.toml", "", "sub/package.json", `{"scripts":{"build":"","test":"a"}}`, "other/go.mod", "", "testdata/go.mod", "",
		},
		"reading the project's checks from package.json": {"package.json", "{"},
	} {
		stages, err := declared(verifier(t, files...).Project.Root, []string{"sub/deep/a.js", "testdata/a.go"})
		got := []string{}
		for _, s := range stages {
			got = append(got, s.Line())
		}
		if err != nil && !strings.Contains(err.Error(), want) || err == nil && !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(strings.SplitSeq(want, ", "))) {
			t.Errorf("%q (%v), want %s", got, err, want)
		}
	}
}

func TestThePolicySeesWhatAScriptRuns(t *testing.T) {
	v := verifier(t, "package.json", `{"scripts":{"test":"a","pretest":"objectionable"}}`, "Makefile", "lint:\n\t@objectionable\n")
	r, err := v.Run(t.Context(), Request{})
	if err != nil || len(r.Stages) != 2 || r.Stages[0].Status != Refused || r.Stages[1].Status != Refused {
		t.Errorf("%v:\n%s", err, r)
	}
}

func TestTiers(t *testing.T) {
	for want, changes := range map[Tier][]string{
		Light:    {"README.md docs/a.png"},
		Standard: {"README.md a.go", "testdata/golden.md"},
		Thorough: {"", "a.go pkg/Auth/b.go", "web/package.json", "yarn.lock", ".github/workflows/ci.yml", "db/migrations/1.sql", strings.Repeat("a.md ", broad)},
	} {
		for _, change := range changes {
			if got, why := tierOf(strings.Fields(change)); got != want {
				t.Errorf("%s: %s, since %s", change, got, why)
			}
		}
	}
	if run, omitted := Light.divide([]Stage{{Kind: "test"}}); len(run) != 1 || omitted != nil {
		t.Error("a tier left out every stage")
	}
}
