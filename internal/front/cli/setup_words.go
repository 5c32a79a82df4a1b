package cli

// Everything that the set-up says.
var (
	sayWelcome = phrase{
		"Outrigger finds your coding agent a model, free ones first. It spends no money and shares no code until you say so.",
		"Outrigger 为你的编程助手寻找模型，优先使用免费模型。未经你同意，它不会花钱，也不会把代码交给用于训练的服务。",
	}
	sayProbing = phrase{"Checking which providers can be reached from here...", "正在检查本机能连上哪些服务商……"}
	sayNothing = phrase{
		"No provider can be reached. Check the network, or set HTTPS_PROXY; then run `outrigger setup` again.",
		"无法连接任何服务商。请检查网络或设置 HTTPS_PROXY，然后重新运行 `outrigger setup`。",
	}
	sayOffline = phrase{
		"OUTRIGGER_OFFLINE is set, so only the loopback providers in config.toml are looked at.",
		"已设置 OUTRIGGER_OFFLINE，因此只检查 config.toml 中的本机服务。",
	}
	sayHeadings = phrase{"PROVIDER|REACHABLE|KEY|FREE", "服务商|可连接|密钥|免费内容"}
	sayYes      = phrase{"yes", "是"}
	sayNo       = phrase{"no", "否"}
	sayNoKey    = phrase{"not needed", "无需"}
	sayLocal    = phrase{"runs on this machine", "在本机运行"}

	askRegion = phrase{
		"%s keeps separate accounts on its mainland China site. Is your key from %s? [y/N]",
		"%s 的中国大陆站点使用独立账号。你的密钥来自 %s 吗？[y/N]",
	}
	askAdvisor = phrase{
		"Should a second model, the Advisor, watch your agents and speak up when they go wrong? It is sent your code, and uses up to %d tokens a day. [y/N]",
		"要让第二个模型（顾问）旁观智能体的工作，并在出错时提醒吗？它会收到你的代码，每天最多使用 %d 个 token。[y/N]",
	}
	askPlan = phrase{
		"Is your %s account on the free plan, so that it cannot be billed? [y/n, Enter if unsure]",
		"你的 %s 账号是免费套餐（不会产生费用）吗？[y/n，不确定请直接回车]",
	}
	sayPlanUnknown = phrase{
		"%s counts as paid. If your account is on its free plan, run `outrigger provider add %s --price free`.",
		"%s 暂按付费处理。如果你的账号是免费套餐，请运行 `outrigger provider add %s --price free`。",
	}
	askFree = phrase{
		"Is %s free to use, so that \"auto\" may choose it? [y/n, Enter if unsure]",
		"%s 是免费的、可以由 \"auto\" 自动选用吗？[y/n，不确定请直接回车]",
	}
	sayFreeUnknown = phrase{
		"%s counts as paid, so \"auto\" leaves it out. If it is free, run `outrigger provider add %s --price free`.",
		"%s 暂按付费处理，\"auto\" 不会选用。如果它是免费的，请运行 `outrigger provider add %s --price free`。",
	}
	askConsent = phrase{
		"%s may train on or log your prompts, including your code. Credentials that Outrigger recognises are masked first. Use it? [y/N]",
		"%s 可能会记录你的提示（包括代码）或用于训练。Outrigger 能识别的凭据会先被遮盖。要使用吗？[y/N]",
	}
	sayNoConsent = phrase{
		"%s is not used, as it may train on or log prompts. To accept that, run `outrigger provider allow %s`.",
		"%s 可能记录提示或用于训练，因此暂不使用。如果接受，请运行 `outrigger provider allow %s`。",
	}
	askLocal   = phrase{"%s is running on this machine, at %s. Use its models? [y/N]", "%s 正在本机运行（%s）。要使用它的模型吗？[y/N]"}
	sayNoLocal = phrase{
		"%s is running on this machine. To use it, run `outrigger provider allow %s`.",
		"%s 正在本机运行。如需使用，请运行 `outrigger provider allow %s`。",
	}
	askKey         = phrase{"Key for %s (hidden):", "%s 的密钥（输入不会显示）："}
	askOptionalKey = phrase{"Key for %s (hidden; Enter to add none):", "%s 的密钥（输入不会显示；不添加请直接回车）："}
	sayKeyPage     = phrase{"Get a key at %s", "可在 %s 获取密钥"}
	sayFreeKeys    = phrase{"Free keys worth getting:", "值得申请的免费密钥："}

	sayPaid = phrase{
		"Your paid keys can take over when the free models are busy, with %s.",
		"免费模型不可用时，可以改用你的付费密钥：%s。",
	}
	askBudget = phrase{
		"The most to spend in a day, in US dollars (Enter to spend nothing):",
		"每天最多花多少美元？（不花钱请直接回车）：",
	}
	sayBadBudget = phrase{"Please enter an amount such as 2 or 0.50.", "请输入金额，例如 2 或 0.50。"}
	sayNoBudget  = phrase{
		"They stay unused unless you name a model. To allow it, run `outrigger setup --budget DOLLARS`.",
		"除非你指定模型，否则不会使用它们。如需启用，请运行 `outrigger setup --budget 金额`。",
	}
	sayGroup = phrase{
		"Your agents now default to the group %q: free models first, then paid ones, up to $%.2f a day.",
		"默认模型已设为分组 %q：先用免费模型，再用付费模型，每天最多 %.2f 美元。",
	}
	saySaved = phrase{
		"Saved in %s. Run `outrigger setup` at any time to go through this again.",
		"设置已保存到 %s。随时可以运行 `outrigger setup` 重新设置。",
	}
	sayUnasked = phrase{
		"There is no terminal to ask in, so nothing was chosen. `outrigger setup --help` lists a flag for each answer.",
		"当前没有可交互的终端，因此未做任何选择。`outrigger setup --help` 列出了每个问题对应的参数。",
	}
)
