package config

import (
	"cmp"
	"time"
)

// Advisor adjusts the second model, and what it does unasked.
type Advisor struct {
	Enabled       *bool    `toml:"enabled" en:"Enabled: It reads what agents do, which spends quota and sends code to its route." zh:"启用：它会阅读智能体的操作，这会消耗额度，并把代码发送到它的线路。"`
	Model         string   `toml:"model" en:"Second model: For the Advisor, code review and other side work. Unset, it is the default model." zh:"第二模型：用于顾问、代码审查等辅助工作。不设置则使用默认模型。"`
	Steer         bool     `toml:"steer" en:"Steer: Its notes reach the agent. Otherwise they are only recorded." zh:"引导：把意见告知智能体。否则只作记录。"`
	Every         int      `toml:"every" en:"Look every: So many calls that may change files, and at the end of a turn that made any." zh:"查看间隔：每隔这么多次可能改动文件的调用查看一次，回合结束时也会查看。"`
	Cooldown      Duration `toml:"cooldown" en:"Cooldown: After it has steered, a concern no longer keeps the agent from stopping for this long." zh:"冷却：引导一次之后，这段时间内的疑虑不再阻止智能体停止。"`
	DailyTokens   int      `toml:"daily_tokens" en:"Daily tokens: Its cap, action review included, by the local calendar." zh:"每日 token：它的上限（含操作审查），按本地日历计算。"`
	ActionReview  bool     `toml:"action_review" en:"Action review: The second model may permit a command that would otherwise be put to you." zh:"操作审查：原本需要询问你的命令，可由第二模型放行。"`
	ActionReviews int      `toml:"action_reviews" en:"Action reviews: Of one conversation, after which you are asked again." zh:"操作审查次数：每个会话的上限，用完后重新询问你。"`
}

// On reports whether the user has said yes to the Advisor.
func (a Advisor) On() bool { return a.Enabled != nil && *a.Enabled }

// SecondModel returns the model for work beside a conversation, such as a review.
func (s *Settings) SecondModel() string { return cmp.Or(s.Advisor.Model, s.DefaultModel) }

func defaultAdvisor() Advisor {
	return Advisor{Steer: true, Every: 6, Cooldown: Duration{2 * time.Minute}, DailyTokens: 500_000, ActionReviews: 20}
}

func (r *reader) checkAdvisor(a *Advisor) {
	if a.Model != "" && !ValidModelID(a.Model) {
		r.fail([]string{"advisor", "model"}, `must name a model, such as "auto" or "deepseek/deepseek-chat"`)
	}
	if a.Every < 1 {
		r.fail([]string{"advisor", "every"}, "must be 1 or more")
	}
}
