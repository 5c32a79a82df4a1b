package config

import "reflect"

// Features switches parts of the product on and off, with their tools and pages.
type Features struct {
	Status             bool `toml:"status" en:"Status tool: Agents can ask about routes, cooldowns and spending." zh:"状态工具：智能体可以查询线路、冷却和花费。"`
	SubagentModels     bool `toml:"subagent_models" en:"Models for subagents: Agents can list the models that a subagent may use." zh:"子智能体模型：智能体可以列出子智能体可用的模型。"`
	ConflictProtection bool `toml:"conflict_protection" en:"Conflict protection: Keeps dsh starting when two plugins claim one name." zh:"冲突保护：两个插件占用同一名称时，dsh 仍能启动。"`
	CommandPolicy      bool `toml:"command_policy" en:"Command policy: Forbids destructive commands, and asks before risky ones." zh:"命令策略：禁止破坏性命令，高风险命令先询问。"`
	CredentialShield   bool `toml:"credential_shield" en:"Credential shield: Keeps agents from files that hold keys and passwords." zh:"凭据防护：阻止智能体访问存有密钥和密码的文件。"`
	PlanMode           bool `toml:"plan_mode" en:"Plan mode: A conversation can be held to reading until you approve its plan." zh:"计划模式：在你批准计划之前，会话只能读取。"`
	Checkpoints        bool `toml:"checkpoints" en:"Checkpoints: Saves the project before an agent changes it, so that you can undo." zh:"检查点：在智能体改动项目之前保存，以便撤销。"`
	Context            bool `toml:"context" en:"Context discipline: Shortens tool results and clears old ones, for agents that can recall them." zh:"上下文管理：缩短工具结果并清除旧结果，智能体可随时召回。"`
	LoopGuard          bool `toml:"loop_guard" en:"Loop guards: Stop a reply that repeats itself, and a call that is repeated to no effect." zh:"循环防护：中止不断重复的回复，以及毫无进展的重复调用。"`
	Rehydration        bool `toml:"rehydration" en:"Rehydration: After a compaction, the agent gets its todo list and latest checkpoint back." zh:"恢复要点：压缩之后，把待办列表和最新检查点交还给智能体。"`
	Graph              bool `toml:"graph" en:"Code graph: Agents can search definitions and follow calls." zh:"代码图谱：智能体可以搜索定义、追踪调用。"`
	RepoMap            bool `toml:"repo_map" en:"Repository map: A conversation starts with an outline of the project." zh:"仓库地图：会话开始时提供项目概览。"`
	LanguageServers    bool `toml:"language_servers" en:"Language servers: Those on the PATH report errors after an edit." zh:"语言服务器：PATH 中的语言服务器会在编辑后报告错误。"`
	Subagents          bool `toml:"subagents" en:"Subagents: Agents can hand a task to a persona, on any engine." zh:"子智能体：智能体可以把任务交给任意引擎上的某个角色。"`
	Jobs               bool `toml:"jobs" en:"Jobs tool: Agents can list, wait for and kill their background jobs." zh:"任务工具：智能体可以列出、等待和终止自己的后台任务。"`
	Review             bool `toml:"review" en:"Code review: Agents can have a change reviewed." zh:"代码审查：智能体可以请求审查改动。"`
	Memory             bool `toml:"memory" en:"Memory: Agents save drafts, and recall what you have approved." zh:"记忆：智能体保存草稿，并回忆你批准过的内容。"`
}

func allFeatures() (f Features) {
	for _, field := range reflect.ValueOf(&f).Elem().Fields() {
		field.SetBool(true)
	}
	return f
}

// All returns each feature's key, and whether it is on.
func (f Features) All() map[string]bool {
	all := map[string]bool{}
	for declared, field := range reflect.ValueOf(f).Fields() {
		all[declared.Tag.Get("toml")] = field.Bool()
	}
	return all
}

// On reports whether the feature with that key is on.
func (f Features) On(key string) bool { return f.All()[key] }
