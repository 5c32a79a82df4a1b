package config

import "reflect"

// Features switches parts of the product on and off, with their tools and pages.
type Features struct {
	Engineering        bool `toml:"engineering" en:"Engineering: The master switch of checkpoints, the code graph and map, review, memory, the council, verification and the team." zh:"工程功能：检查点、代码图谱与地图、审查、记忆、评议会、验证和团队的总开关。"`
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
	Council            bool `toml:"council" en:"Council: Agents can have a plan reviewed by several others." zh:"评议会：智能体可以请多位审查者评议方案。"`
	Verify             bool `toml:"verify" en:"Verification: Agents can have a change verified by the project's checks." zh:"验证：智能体可以用项目的检查来验证改动。"`
	Team               bool `toml:"team" en:"Team: Agents can plan tasks for members, who work in worktrees." zh:"团队：智能体可以为成员规划任务，成员在各自的工作树中工作。"`
	MCPServers         bool `toml:"mcp_servers" en:"MCP servers: Their tools are offered to every agent." zh:"MCP 服务器：它们的工具会提供给所有智能体。"`
	Skills             bool `toml:"skills" en:"Skills: They are delivered to every agent." zh:"技能：提供给所有智能体。"`
	Documents          bool `toml:"documents" en:"Documents: Agents can read PDF and office files as text." zh:"文档：智能体可以把 PDF 和办公文件当作文本阅读。"`
	Schedules          bool `toml:"schedules" en:"Schedule planning: Agents can work out when a calendar rule next falls." zh:"日程规划：智能体可以推算日历规则的下一次时间。"`
	HookChains         bool `toml:"hook_chains" en:"Hook chains: Your rules answer failures." zh:"钩子链：用你的规则应对失败。"`
	ImagesAndVideo     bool `toml:"images_and_video" en:"Images and video: Agents can generate them." zh:"图像和视频：智能体可以生成图像和视频。"`
	Speech             bool `toml:"speech" en:"Speech: Agents can speak and transcribe, and composers take voice." zh:"语音：智能体可以朗读和转写，输入框支持语音输入。"`
	WebSearch          bool `toml:"web_search" en:"Web search: A host's search is served by the service that you pick." zh:"网页搜索：由你选择的服务来响应宿主的搜索。"`
}

func allFeatures() (f Features) {
	for _, field := range reflect.ValueOf(&f).Elem().Fields() {
		field.SetBool(true)
	}
	return f
}

// obeyMaster switches off what is under the master switch, if that is off.
func (f *Features) obeyMaster() {
	for _, on := range []*bool{&f.Checkpoints, &f.Graph, &f.RepoMap, &f.Review, &f.Memory, &f.Council, &f.Verify, &f.Team} {
		*on = *on && f.Engineering
	}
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
