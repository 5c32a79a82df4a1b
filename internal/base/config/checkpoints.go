package config

import "time"

// Checkpoints bounds what checkpoints keep, for each project.
type Checkpoints struct {
	Keep         int      `toml:"keep" en:"Checkpoints kept: Beyond this many in a project, the oldest go. Pinned ones stay." zh:"保留数量：每个项目超过此数量后删除最旧的，已固定的除外。"`
	KeepFor      Duration `toml:"keep_for" en:"Kept for: Older checkpoints go, unless pinned." zh:"保留时长：更早的检查点会被删除，已固定的除外。"`
	StoreMiB     int      `toml:"store_mib" en:"Space for a project (MiB): Beyond this, its oldest checkpoints go." zh:"每个项目的空间（MiB）：超出后删除最旧的检查点。"`
	ProjectMiB   int      `toml:"project_mib" en:"Largest project (MiB): A larger one gets no checkpoints. Ignored files do not count." zh:"项目大小上限（MiB）：更大的项目不创建检查点，被忽略的文件不计入。"`
	ProjectFiles int      `toml:"project_files" en:"Most files in a project: One with more files and folders gets no checkpoints." zh:"项目文件数上限：文件和文件夹更多的项目不创建检查点。"`
}

func defaultCheckpoints() Checkpoints {
	return Checkpoints{Keep: 200, KeepFor: Duration{14 * day}, StoreMiB: 4096, ProjectMiB: 2048, ProjectFiles: 250_000}
}

func (r *reader) checkCheckpoints(c *Checkpoints) {
	for key, n := range map[string]int{"keep": c.Keep, "store_mib": c.StoreMiB, "project_mib": c.ProjectMiB, "project_files": c.ProjectFiles} {
		if n < 1 || n > 1<<30 {
			r.fail([]string{"checkpoints", key}, "must be from 1 to %d; to make no checkpoints, set features.checkpoints to false", 1<<30)
		}
	}
	if c.KeepFor.Duration < time.Hour {
		r.fail([]string{"checkpoints", "keep_for"}, `must be an hour or more, such as "14d"`)
	}
}
