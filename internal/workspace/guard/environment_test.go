package guard_test

import (
	"strings"
	"testing"

	"outrigger/internal/base/hook"
	"outrigger/internal/base/policy"
)

func TestPrintingACredentialOfTheEnvironmentIsAskedAbout(t *testing.T) {
	const prints = `
		env  printenv  set  env | sort  env | grep -i git  env 2>/dev/null | grep -v PATH | head  printenv GITHUB_PAT  bash -c env
		echo $GITHUB_PAT  echo "it is ${GITHUB_PAT}"  printf '%s' "${GITHUB_PAT:-none}"  a=$GITHUB_PAT; echo $a  echo $GITHUB_PAT | base64`
	g, project := newProject(t)
	g.Environment = []string{"PATH=/bin", "ANTHROPIC_AUTH_TOKEN=outrigger-agent-K7Q2M4XW6ZB3N5RT2YH4VC7PLD"}
	each(g, project, prints, false, wantDecision(t, policy.Allow))

	value := "ghp_" + strings.Repeat("a1B2c3D4e5F6", 3)
	g.Environment = append(g.Environment, "GITHUB_PAT="+value)
	each(g, project, prints, false, wantDecision(t, policy.Prompt))
	each(g, project, `
		env | grep ^PATH  env | grep -c PAT  env | cut -d= -f1  env CI=1 make  printenv PATH  set -e  echo $PATH  echo '$GITHUB_PAT'  echo ${GITHUB_PAT:+set}
		test -n "$GITHUB_PAT" && echo yes  echo $GITHUB_PAT | docker login --password-stdin  curl -H "Authorization: Bearer $GITHUB_PAT" localhost`,
		false, wantDecision(t, policy.Allow))
	each(g, project, `cat /proc/self/environ  tr '\0' '\n' </proc/1/environ`, false, wantDecision(t, policy.Forbidden))
	if j := g.Judge(project, hook.Action{Verb: hook.Shell, Command: "echo $GITHUB_PAT"}); strings.Contains(j.Why+j.Part, value) {
		t.Errorf("the reason holds the credential: %+v", j)
	}
}
