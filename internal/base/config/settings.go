// Package config defines Outrigger's settings, reads them from config.toml and
// edits that file without disturbing what the user wrote.
package config

import (
	"time"

	"outrigger/internal/base/dialect"
)

// Settings is everything in config.toml, with defaults filled in. A loaded
// value is never modified.
//
// The tags en and zh hold a setting's label and help, with a colon between them.
type Settings struct {
	Version          int                 `toml:"version"` // of the file's format
	Listen           string              `toml:"listen" en:"Address: A loopback address and port. It applies when the server next starts." zh:"监听地址：本机回环地址和端口，服务下次启动时生效。"`
	Language         string              `toml:"language" choices:"en,zh" en:"Language: Of the console and the set-up. Unset, it follows the browser or the locale." zh:"界面语言：用于控制台和初始设置。不设置则跟随浏览器或系统。"`
	ResponseLanguage string              `toml:"response_language" en:"Response language: Agents are asked to answer in it, such as English or 简体中文." zh:"回复语言：要求智能体用这种语言回答，例如 简体中文 或 English。"`
	DefaultModel     string              `toml:"default_model" en:"Default model: What a launched agent starts on: auto, a group, or provider/model." zh:"默认模型：启动智能体时使用的模型：auto、分组名，或 服务商/模型。"`
	Mask             string              `toml:"mask" choices:"training,all" en:"Mask secrets: On the routes that train on or log prompts, or on all." zh:"遮盖密钥：仅在会训练或记录提示的线路上，或在全部线路上。"`
	Timeouts         Timeouts            `toml:"timeouts" en:"Timeouts: Write a length of time as 90s, 10m or 2h." zh:"超时：时长写作 90s、10m 或 2h。"`
	Budget           Budget              `toml:"budget" en:"Budget: A request that could pass a cap is not sent." zh:"预算：可能超出上限的请求不会发出。"`
	Routing          Routing             `toml:"routing" en:"Routing: In a pattern, * stands for any text." zh:"路由：模式中的 * 代表任意文本。"`
	Models           Models              `toml:"models" en:"Models in menus: The pattern with more literal text wins." zh:"菜单中的模型：字面文本更多的模式优先。"`
	Features         Features            `toml:"features" en:"Features: One that is off has no tool and no page." zh:"功能：关闭的功能不提供工具，也不显示页面。"`
	Context          Context             `toml:"context" en:"Context: What a model is shown of a long conversation." zh:"上下文：长会话中模型能看到什么。"`
	Console          Console             `toml:"console" en:"Console: These pages." zh:"控制台：当前这些页面。"`
	Guard            Guard               `toml:"guard" en:"Guards: Additions to the built-in rules." zh:"防护：对内置规则的补充。"`
	Checkpoints      Checkpoints         `toml:"checkpoints" en:"Checkpoints: How much is kept." zh:"检查点：保留多少内容。"`
	Graph            Graph               `toml:"graph" en:"Code graph: The index and the repository map." zh:"代码图谱：索引和仓库地图。"`
	Engines          Engines             `toml:"engines" en:"Engines: What carries the conversations that Outrigger runs itself." zh:"引擎：Outrigger 自己运行的会话由谁来执行。"`
	Review           Review              `toml:"review" en:"Code review: How changes are reviewed, and whether an agent must answer the findings." zh:"代码审查：如何审查改动，以及智能体是否必须回应审查意见。"`
	Advisor          Advisor             `toml:"advisor" en:"Advisor: A second model that watches a turn." zh:"顾问：旁观回合的第二个模型。"`
	Memory           Memory              `toml:"memory" en:"Memory: What agents recall about a project." zh:"记忆：智能体能回忆起的项目信息。"`
	Council          Council             `toml:"council" en:"Council: Reviewers of a plan." zh:"评议会：方案的审查者。"`
	Verify           Verify              `toml:"verify" en:"Verification: How a change is checked." zh:"验证：如何检查一次改动。"`
	Team             Team                `toml:"team" en:"Team: Its worktrees." zh:"团队：工作树的设置。"`
	Skills           Skills              `toml:"skills" en:"Skills: Which are offered to agents." zh:"技能：向智能体提供哪些技能。"`
	Chains           Chains              `toml:"chains" en:"Hook chains: Rules that recover from a failure." zh:"钩子链：从失败中恢复的规则。"`
	Media            Media               `toml:"media" en:"Media: The models for images, video and speech." zh:"媒体：用于图像、视频和语音的模型。"`
	Search           Search              `toml:"search" en:"Web search: The service behind it." zh:"网页搜索：背后使用的服务。"`
	Community        Community           `toml:"community" en:"Community: Where MCP servers and dsh plugins are looked up." zh:"社区：查找 MCP 服务器和 dsh 插件的地址。"`
	Servers          map[string]Server   `toml:"servers" en:"MCP server: Its tools are offered to every agent." zh:"MCP 服务器：它的工具会提供给所有智能体。"`
	Shared           Shared              `toml:"shared" en:"Shared gateway: The models, for a team." zh:"共享网关：为团队提供模型。"`
	People           map[string]Person   `toml:"people" en:"Person: One who may use the shared gateway." zh:"成员：可以使用共享网关的人。"`
	Update           Update              `toml:"update" en:"Updates: Where releases come from." zh:"更新：发布版本的来源。"`
	Personas         map[string]Persona  `toml:"personas" en:"Persona: A kind of agent that can be given a task." zh:"角色：可以接受任务的一类智能体。"`
	Providers        map[string]Provider `toml:"providers" en:"Provider: What differs from its preset." zh:"服务商：与预设不同的部分。"`
	Groups           map[string]Group    `toml:"groups" en:"Group: A model name that stands for several routes." zh:"分组：代表多条线路的模型名。"`

	source *Document // what was parsed, for locating mistakes; nil for the defaults
}

// Context adjusts what a model is shown of a conversation.
type Context struct {
	ClearOld      bool     `toml:"clear_old" en:"Clear old results: When that repays the cache miss, or the cache is cold." zh:"清除旧结果：在收益超过缓存失效的代价、或缓存已过期时进行。"`
	SkeletonReads bool     `toml:"skeleton_reads" en:"Skeletons of new reads: Cheaper, but an edit then needs a recall first." zh:"新读取的文件只给骨架：更省，但编辑前需要先召回。"`
	BudgetNotice  bool     `toml:"budget_notice" en:"Budget notice: Tells the model how full its window is, in five bands." zh:"预算提示：分五档告诉模型上下文窗口的占用程度。"`
	DeferTools    bool     `toml:"defer_tools" en:"Defer tools: Rarely used ones are found by a search, and cost nothing until then." zh:"延迟加载工具：不常用的工具通过搜索获得，此前不占用上下文。"`
	Arc           bool     `toml:"arc" en:"Restore the arc: After a compaction, also what you asked for and decided." zh:"恢复脉络：压缩之后，同时交还你提出的目标和决定。"`
	KeepFor       Duration `toml:"keep_for" en:"Keep originals for: Since a conversation last used them." zh:"原文保留时长：从会话最后一次使用算起。"`
	StoreMiB      int      `toml:"store_mib" en:"Store size: MiB of originals, beyond which the oldest go." zh:"存储上限：原文的 MiB 数，超出后删除最旧的。"`
}

// Console adjusts the pages in the browser.
type Console struct {
	Theme       string   `toml:"theme" choices:"light,dark" en:"Theme: Unset, it follows the system." zh:"主题：不设置则跟随系统。"`
	Capture     bool     `toml:"capture" en:"Capture bodies: Keeps prompts and replies in memory, with secrets masked, for the Requests page." zh:"捕获正文：把提示和回复保存在内存中（密钥已遮盖），供“请求”页查看。"`
	CaptureFor  Duration `toml:"capture_for" en:"Keep captures for: They also go when the server stops." zh:"捕获保留时长：服务停止时也会清除。"`
	InputWorth  float64  `toml:"input_worth" en:"Worth of free input: US dollars per million tokens, for the estimate of money saved. Cached tokens count a tenth." zh:"免费输入的估值：每百万 token 的美元价格，用于估算节省的费用。缓存命中按十分之一计。"`
	OutputWorth float64  `toml:"output_worth" en:"Worth of free output: US dollars per million tokens." zh:"免费输出的估值：每百万 token 的美元价格。"`
}

// Timeouts bound the waiting for providers.
type Timeouts struct {
	FirstOutput Duration `toml:"first_output" en:"First output: From sending a request to its first output." zh:"首次输出：从发出请求到首次输出的时间。"`
	Stall       Duration `toml:"stall" en:"Stall: Silence once output has begun." zh:"停顿：开始输出后允许的静默时间。"`
	Reasoning   Duration `toml:"reasoning" en:"Reasoning: Without output, while the provider shows that it is working." zh:"推理：服务商仍在工作但没有输出的时间。"`
	Wait        Duration `toml:"wait" en:"Wait: For a route to return, when all are cooling." zh:"等待：所有线路都在冷却时，等待恢复的时间。"`
}

// A Budget caps spending. Nil means no cap.
type Budget struct {
	Daily   *float64 `toml:"daily" en:"Daily budget: US dollars a day, by the local calendar." zh:"每日预算：每天的美元上限，按本地日历计算。"`
	Monthly *float64 `toml:"monthly" en:"Monthly budget: US dollars a month, by the local calendar." zh:"每月预算：每月的美元上限，按本地日历计算。"`
}

// Routing ranks the routes of "auto" and "auto-fast" by patterns, best first.
type Routing struct {
	Prefer     []string `toml:"prefer" en:"Order of auto: Patterns over routes, best first, in place of the built-in order." zh:"auto 的顺序：线路模式，最优的在前，取代内置顺序。"`
	PreferFast []string `toml:"prefer_fast" en:"Order of auto-fast: The same, for titles and other small calls." zh:"auto-fast 的顺序：同上，用于标题等小请求。"`
}

// Models overrides which rows the catalog shows, by patterns over routes.
type Models struct {
	Hide []string `toml:"hide" en:"Hide: Routes kept out of menus and of auto." zh:"隐藏：不进入菜单、也不被 auto 选用的线路。"`
	Show []string `toml:"show" en:"Show: Routes put into menus although they are hidden by default." zh:"显示：默认隐藏但要放进菜单的线路。"`
}

// A Provider adjusts a preset, or describes a server that has none.
type Provider struct {
	BaseURL     string           `toml:"base_url" en:"Address: What comes before /chat/completions." zh:"地址：/chat/completions 之前的部分。"`
	Protocol    dialect.Protocol `toml:"protocol" choices:"chat,responses,messages" en:"Protocol: The API that it speaks." zh:"协议：它使用的 API。"`
	Contract    string           `toml:"contract" choices:"openai,gemini,imagen,ark,dashscope,kling,minimax,minimax-v2,vidu,xai,agnes,searxng,brave,tavily" en:"Contract: Whose API it speaks for media and web search. Unset, it is the preset's, or else OpenAI's." zh:"接口约定：媒体和网页搜索使用哪家的 API。不设置则用预设的，没有预设则用 OpenAI 的。"`
	KeyEnv      string           `toml:"key_env" en:"Key variable: The environment variable that holds its key." zh:"密钥变量：存放密钥的环境变量。"`
	KeyCommand  string           `toml:"key_command" en:"Key command: Prints its key, as a password manager does." zh:"密钥命令：输出密钥的命令，例如密码管理器。"`
	Price       string           `toml:"price" choices:"free,paid" en:"Plan: Free means that your account there cannot be billed." zh:"套餐：free 表示该账号不会产生费用。"`
	Trains      *bool            `toml:"trains" en:"Trains: Whether it trains on or logs prompts." zh:"训练：它是否用提示训练或记录提示。"`
	Allowed     *bool            `toml:"allowed" en:"Allowed: Your consent to use it. False switches it off." zh:"允许：你是否同意使用。false 表示停用。"`
	Region      string           `toml:"region" choices:"global,cn" en:"Region: The site that your key is from." zh:"区域：密钥所属的站点。"`
	Account     string           `toml:"account" en:"Account: The id in its address, for Cloudflare." zh:"账号：地址中的账号 ID，用于 Cloudflare。"`
	Limits      []Limit          `toml:"limits" en:"Allowances: In place of those of the preset, such as [{requests = 20, per = 'minute'}]." zh:"额度：取代预设额度，例如 [{requests = 20, per = 'minute'}]。"`
	Quirks      []dialect.Quirk  `toml:"quirks" en:"Quirks: Departures from the protocol, added to those of the preset." zh:"特殊行为：与协议不一致之处，附加在预设之上。"`
	FirstOutput Duration         `toml:"first_output" en:"First output: Replaces the general timeout." zh:"首次输出：取代通用的超时设置。"`
	Models      map[string]Model `toml:"models" en:"Facts about models: These beat every directory, such as {qwen3 = {window = 32768}}." zh:"模型信息：优先于任何目录，例如 {qwen3 = {window = 32768}}。"`
	Device      *DeviceFlow      `toml:"device" en:"Device sign-in: A table of client_id, device_url, token_url and scopes." zh:"设备登录：包含 client_id、device_url、token_url 和 scopes 的表。"`
}

// A Model states facts about one model, which beat every directory.
type Model struct {
	Window      int              `toml:"window"`
	MaxOutput   int              `toml:"max_output"`
	Tools       *bool            `toml:"tools"`
	Images      *bool            `toml:"images"`
	Reasoning   *bool            `toml:"reasoning"`
	InputPrice  *float64         `toml:"input_price"` // US dollars per million tokens
	OutputPrice *float64         `toml:"output_price"`
	Makes       Product          `toml:"makes"`      // if it is not for chat
	UnitPrice   *float64         `toml:"unit_price"` // US dollars for an image, a second of video, or any other request
	Protocol    dialect.Protocol `toml:"protocol"`
	Quirks      []dialect.Quirk  `toml:"quirks"`
}

// A Limit is one allowance: so many requests or tokens in each period.
type Limit struct {
	Requests int      `toml:"requests"`
	Tokens   int      `toml:"tokens"`
	Per      Duration `toml:"per"`
	Zone     string   `toml:"zone"`       // resets on this time zone's clock; empty means a rolling window
	PerModel bool     `toml:"each_model"` // counted for each model, not across them
	FreeOnly bool     `toml:"free_only"`  // counts and limits only free models
}

// A DeviceFlow is an OAuth device authorization (RFC 8628) for signing in.
type DeviceFlow struct {
	ClientID  string   `toml:"client_id"`
	DeviceURL string   `toml:"device_url"`
	TokenURL  string   `toml:"token_url"`
	Scopes    []string `toml:"scopes"`
}

// A Group is a model name that stands for routes, tried in order.
type Group struct {
	Routes []string `toml:"routes" en:"Routes: Tried in order." zh:"线路：按顺序尝试。"`
	Budget Budget   `toml:"budget" en:"Budget: A cap on this group, besides the general one." zh:"预算：本分组的上限，与总预算同时生效。"`
}

// Default returns the settings of an empty file.
func Default() *Settings {
	return &Settings{
		Version:      version,
		Listen:       "127.0.0.1:8941",
		DefaultModel: "auto",
		Mask:         "training",
		Features:     allFeatures(),
		Context:      Context{ClearOld: true, BudgetNotice: true, DeferTools: true, KeepFor: Duration{14 * day}, StoreMiB: 512},
		Console:      Console{CaptureFor: Duration{time.Hour}, InputWorth: 0.3, OutputWorth: 1.2},
		Checkpoints:  defaultCheckpoints(),
		Graph:        defaultGraph(),
		Engines:      defaultEngines(),
		Review:       defaultReview(),
		Advisor:      defaultAdvisor(),
		Memory:       defaultMemory(),
		Shared:       defaultShared(),
		Council:      defaultCouncil(),
		Verify:       defaultVerify(),
		Skills:       defaultSkills(),
		Chains:       defaultChains(),
		Media:        defaultMedia(),
		Community:    defaultCommunity(),
		Timeouts: Timeouts{
			FirstOutput: Duration{90 * time.Second},
			Stall:       Duration{90 * time.Second},
			Reasoning:   Duration{10 * time.Minute},
			Wait:        Duration{70 * time.Minute},
		},
	}
}
