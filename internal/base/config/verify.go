package config

import (
	"path/filepath"
	"time"
)

// Verify bounds a verification.
type Verify struct {
	StageTimeout Duration `toml:"stage_timeout" en:"Stage timeout: A build, linter or test run that takes longer has failed." zh:"阶段超时：构建、检查或测试超过此时长即为失败。"`
	ProbeTimeout Duration `toml:"probe_timeout" en:"Probe timeout: All the probes of one verification share it." zh:"探针超时：一次验证中的所有探针共用这段时间。"`
}

// ProjectVerify is how a project is verified, in place of what its manifests declare.
type ProjectVerify struct {
	Stages []Stage `toml:"stages"`
}

// A Stage is one of a project's checks.
type Stage struct {
	Kind    string `toml:"kind"`
	Command string `toml:"command"` // which no shell reads
	Dir     string `toml:"dir"`     // from the project's top
}

func defaultVerify() Verify {
	return Verify{StageTimeout: Duration{20 * time.Minute}, ProbeTimeout: Duration{5 * time.Minute}}
}

func (r *reader) checkVerify(v *Verify) {
	r.lasts(v.StageTimeout, "verify", "stage_timeout")
	r.lasts(v.ProbeTimeout, "verify", "probe_timeout")
}

func (r *reader) checkStages(stages []Stage) {
	for i := range stages {
		s, path := &stages[i], []string{"verify", "stages", position(i)}
		r.choose(under(path, "kind"), &s.Kind, "build", "types", "test", "lint")
		if s.Command == "" {
			r.fail(under(path, "command"), `must be a program and its arguments, such as "just test"`)
		}
		if s.Dir != "" && !filepath.IsLocal(s.Dir) {
			r.fail(under(path, "dir"), "must be a folder within the project, written from its top")
		}
	}
}
