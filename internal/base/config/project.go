package config

import (
	"path/filepath"
	"reflect"

	"outrigger/internal/base/policy"
)

// ProjectFolder holds, at the top of a project, all that the project configures.
const ProjectFolder = ".outrigger"

// Project is a repository's own settings. Of the guards it has a key only for what
// makes them stricter, so a project has no way to loosen them.
type Project struct {
	Version int               `toml:"version"`
	Guard   ProjectGuard      `toml:"guard"`
	Verify  ProjectVerify     `toml:"verify"`
	Servers map[string]Server `toml:"servers"`
}

// ProjectGuard is the part of [Guard] that a project may add to.
type ProjectGuard struct {
	Rules       []policy.Rule `toml:"rules"`
	Credentials []string      `toml:"credentials"`
}

// ProjectPath returns the name of the settings file of the project at root.
func ProjectPath(root string) string { return Path(filepath.Join(root, ProjectFolder)) }

// LoadProject reads the settings of the project at root, which must be trusted. A
// missing file adds nothing.
func LoadProject(root string) (*Project, error) {
	d, err := readDocument(ProjectPath(root))
	if err != nil {
		return nil, err
	}
	var p Project
	r := reader{Document: d}
	if r.decode(nil, d.tree, reflect.ValueOf(&p).Elem()); len(r.mistakes) == 0 {
		r.checkRules(p.Guard.Rules)
		r.checkGlobs("credentials", p.Guard.Credentials)
		r.checkStages(p.Verify.Stages)
		r.checkProjectServers(p.Servers)
	}
	return &p, Join(r.mistakes)
}
