package verify

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"outrigger/internal/base/shell"
)

// A Tier says which kinds of stage run.
type Tier string

// The tiers.
const (
	Light    Tier = "light"
	Standard Tier = "standard"
	Thorough Tier = "thorough"
)

// Tiers lists them from the least.
var Tiers = []Tier{Light, Standard, Thorough}

// broad is how many files make a change one to check thoroughly.
const broad = 20

const (
	security  = "auth secur secret credential passw token crypt permission privilege sandbox guard policy login session oauth cookie sanitiz sanitis"
	structure = ".github/workflows/ .gitlab-ci .circleci/ .ci/ jenkinsfile azure-pipelines migrat schema dockerfile docker-compose .outrigger/"
	manifests = "go.mod go.sum go.work package.json package-lock.json pnpm-lock.yaml pnpm-workspace.yaml tsconfig.json cargo.toml pyproject.toml " +
		"setup.py setup.cfg tox.ini pytest.ini makefile gnumakefile cmakelists.txt pom.xml build.gradle gemfile"
	prose = ".md .rst .adoc .png .jpg .jpeg .gif .webp"
)

// tierOf chooses by the paths of a change. What is not known is checked thoroughly.
func tierOf(paths []string) (_ Tier, because string) {
	if len(paths) == 0 {
		return Thorough, "no change is known that would narrow it"
	} else if len(paths) >= broad {
		return Thorough, fmt.Sprintf("%d files changed", len(paths))
	}
	tier, because := Light, "only prose and pictures changed"
	for _, written := range paths {
		p := strings.ToLower(written)
		has := func(fragments string) bool {
			return slices.ContainsFunc(strings.Fields(fragments), func(f string) bool { return strings.Contains(p, f) })
		}
		switch name := path.Base(p); {
		case has(security):
			return Thorough, written + " may bear on security"
		case has(structure) || shell.Among(name, manifests) || path.Ext(name) == ".lock" || strings.HasPrefix(name, "requirements"):
			return Thorough, written + " bears on how the project is built or stored"
		case tier == Light && (!shell.Among(path.Ext(p), prose) || has("test fixture golden snapshot")):
			tier, because = Standard, written+" is more than prose"
		}
	}
	return tier, because
}

// divide returns the stages that the tier runs, and the others. It never leaves out all.
func (t Tier) divide(stages []Stage) (run, omitted []Stage) {
	kinds := map[Tier]string{Light: "build types", Standard: "build types test", Thorough: "build types test lint"}[t]
	for _, s := range stages {
		if shell.Among(s.Kind, kinds) {
			run = append(run, s)
		} else {
			omitted = append(omitted, s)
		}
	}
	if run == nil {
		return stages, nil
	}
	return run, omitted
}
