package config

import (
	"strings"
	"time"
)

// MostMembers bounds a council.
const MostMembers = 8

// Council says who reviews a plan, and how.
type Council struct {
	Members      []string `toml:"members" en:"Members: Each is an engine, or ENGINE:MODEL. With none, three are chosen from the installed engines and the free routes." zh:"成员：每项是一个引擎，或“引擎:模型”。留空则从已安装的引擎和免费线路中选出三位。"`
	OwnLogin     []string `toml:"own_login" en:"Own sign-in: Engines that review under your sign-in to their vendor, and spend its quota." zh:"自有登录：这些引擎以你在其厂商的登录身份评议，并消耗该账号的额度。"`
	Quorum       int      `toml:"quorum" en:"Quorum: The fewest members whose reviews make a report." zh:"法定人数：至少要有这么多成员完成评议，报告才成立。"`
	CrossExamine bool     `toml:"cross_examine" en:"Cross-examination: In a second round, each member answers the others' findings." zh:"交叉质询：第二轮中，每位成员回应其他成员的意见。"`
	AutoRun      bool     `toml:"auto_run" en:"Run automatically: A council reviews each plan that you approve in plan mode." zh:"自动运行：你在计划模式中批准的每个计划都交由评议会评议。"`
	Timeout      Duration `toml:"timeout" en:"Timeout: For one member, in one round." zh:"超时：每位成员每一轮的时限。"`
	ValidFor     Duration `toml:"valid_for" en:"Valid for: How long a report waits for approval, and an approval for its verification." zh:"有效期：报告等待批准、以及批准等待验证的最长时间。"`
}

// Seat splits a member, as it is written. The model is empty if none is named.
func Seat(member string) (engine, model string) {
	engine, model, _ = strings.Cut(member, ":")
	return strings.ToLower(strings.TrimSpace(engine)), strings.TrimSpace(model)
}

func defaultCouncil() Council {
	return Council{Quorum: 2, Timeout: Duration{10 * time.Minute}, ValidFor: Duration{day}}
}

func (r *reader) checkCouncil(c *Council) {
	r.lasts(c.Timeout, "council", "timeout")
	r.lasts(c.ValidFor, "council", "valid_for")
	if c.Quorum < 1 || c.Quorum > MostMembers {
		r.fail([]string{"council", "quorum"}, "must be from 1 to %d", MostMembers)
	}
	for i, member := range c.Members {
		if engine, model := Seat(member); engine == "" || strings.Contains(engine, "/") || model != "" && !ValidModelID(model) {
			r.fail([]string{"council", "members", position(i)}, `must be an engine, such as "codex", or one with its model, such as "builtin:deepseek/deepseek-chat"`)
		}
	}
	for i, engine := range c.OwnLogin {
		c.OwnLogin[i] = strings.ToLower(engine)
	}
}
