package config

// The stages of consolidation, from least to most.
const (
	ConsolidationOff = "off"
	RecordOnly       = "record_only" // conversations are observed, and no model is asked
	Shadow           = "shadow"      // the model is asked, and nothing is saved
	Active           = "active"      // what it writes is saved as drafts
)

// Memory adjusts what agents recall about a project.
type Memory struct {
	RecallTokens  int    `toml:"recall_tokens" en:"Size of recall (tokens): What approved memory may take at a conversation's start." zh:"回忆大小（token）：会话开始时，已批准的记忆最多占用的数量。"`
	Consolidation string `toml:"consolidation" choices:"off,record_only,shadow,active" en:"Consolidation: A second model turns what was said into drafts. From shadow on, it spends quota." zh:"记忆整理：由第二个模型把对话整理成草稿。从 shadow 阶段起会消耗额度。"`
}

func defaultMemory() Memory { return Memory{RecallTokens: 1200, Consolidation: ConsolidationOff} }

func (r *reader) checkMemory(m *Memory) {
	const least, most = 200, 1900 // a section of standing context holds no more
	if m.RecallTokens < least || m.RecallTokens > most {
		r.fail([]string{"memory", "recall_tokens"}, "must be from %d to %d; for no recall, set features.memory to false", least, most)
	}
	r.choose([]string{"memory", "consolidation"}, &m.Consolidation, ConsolidationOff, RecordOnly, Shadow, Active)
}
