package config

// Skills says which skills agents are offered, besides the user's and a trusted project's.
type Skills struct {
	Starter bool     `toml:"starter" en:"Starter set: Four disciplines that a model applies by itself, and six skills to invoke by name." zh:"入门技能：四项由模型自行运用的准则，以及六个按名称调用的技能。"`
	Extra   bool     `toml:"extra" en:"Extra set: The rest of the bundled skills." zh:"扩展技能：其余的内置技能。"`
	On      []string `toml:"on" en:"On: Bundled skills that are offered although their set is off." zh:"启用：所在的技能组已关闭、但仍要提供的内置技能。"`
	Off     []string `toml:"off" en:"Off: Skills that are never offered, wherever they are from." zh:"停用：无论来自何处都不提供的技能。"`
}

func defaultSkills() Skills { return Skills{Starter: true} }
