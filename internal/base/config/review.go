package config

import "time"

// Review adjusts code review.
type Review struct {
	Gate        string   `toml:"gate" choices:"off,record,gate" en:"When an agent stops: record reviews what its turn changed, and gate also has it answer the findings." zh:"智能体停止时：record 审查本回合的改动，gate 还要求它回应审查意见。"`
	Threshold   string   `toml:"threshold" choices:"critical,high,medium,low" en:"Threshold: The least severity that the gate sends back." zh:"阈值：达到这一严重程度的意见才会退回给智能体。"`
	Cooldown    Duration `toml:"cooldown" en:"Cooldown: After the gate has sent an agent back, findings wait this long for its next step instead." zh:"冷却：退回一次之后，这段时间内的意见改为在下一步告知。"`
	Recheck     bool     `toml:"recheck" en:"Re-check: Independent calls try to refute each critical or high finding." zh:"复核：用独立的调用尝试推翻每条严重或高危意见。"`
	Deep        bool     `toml:"deep" en:"Deep review: Each file gets a reviewer that can read and search the project. It costs several times as much." zh:"深度审查：每个文件由一个能读取和搜索项目的审查者负责，成本高出数倍。"`
	Concurrency int      `toml:"concurrency" en:"Concurrency: Calls at once, within the allowances of the route." zh:"并发数：同时进行的调用数，不超过线路的额度。"`
	Budget      int      `toml:"budget" en:"Token budget: Of one review. Zero is no cap." zh:"token 预算：单次审查的上限，0 表示不限。"`
}

func defaultReview() Review {
	return Review{Gate: "off", Threshold: "high", Cooldown: Duration{2 * time.Minute}, Concurrency: 8}
}

func (r *reader) checkReview(s *Review) {
	r.choose([]string{"review", "gate"}, &s.Gate, "off", "record", "gate")
	r.choose([]string{"review", "threshold"}, &s.Threshold, "critical", "high", "medium", "low")
	if s.Concurrency < 1 || s.Concurrency > 64 {
		r.fail([]string{"review", "concurrency"}, "must be from 1 to 64")
	}
}
