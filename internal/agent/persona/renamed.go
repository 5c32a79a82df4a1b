package persona

import (
	"regexp"
	"strings"

	"outrigger/internal/base/tool"
)

// formerNames has a line for each tool of ours, with those of FreeCodeGo's that it replaces.
// A name that begins with "_" goes after "engineering".
const formerNames = `
advisor         advisor_status advisor_review advisor_notes
files           freecodego_advisor_read freecodego_advisor_glob freecodego_advisor_grep
media           agnes_generate_image freecodego_generate_image agnes_generate_video freecodego_generate_video
speech          freecodego_generate_audio freecodego_transcribe_audio
status          freecodego_recovery_status _status _doctor _surface_report
schedule        freecodego_schedule_plan
graph           _repo_map _graph_status _graph_search _graph_explain _graph_path _graph_affected _graph_overview _graph_canvas _graph_mcp
graph           _codegraph_status _codegraph_explore _codegraph_search _codegraph_explain _codegraph_path _codegraph_affected
handoff         _handoff_create
subagent        _persona_list _subagent_start _team_subagent_start
review          _inspect _code_review _review_rules _review_status _review_report
memory          _memory_search _memory_get _memory_timeline _memory_save _memory_export
checkpoints     _checkpoint_capture _checkpoint_diff _checkpoint_pin _checkpoint_list _hunks
restore         _checkpoint_restore _hunk_revert
plan            _plan_mode
context         _context_budget _context_prompt _context_snip _context_compact
council         _council_review _team_start _team_status _team_report _team_cancel _team_request_approval _team_mark_implemented
verify          _team_verify
board           _team_board _team_claim _team_task_update
team            _team_plan _team_recover _team_member_start _team_member_stop _team_merge _worktree_status _worktree_list _worktree_enter _worktree_exit
recall          headroom_retrieve spill_recall
read_document   read_document
jobs            job_output job_list job_kill
models          list_subagent_models
`

// Former returns our tool's name, with its prefix, for each of FreeCodeGo's.
func Former() map[string]string {
	ours := map[string]string{}
	for line := range strings.Lines(formerNames) {
		words := strings.Fields(line)
		for _, name := range words[min(1, len(words)):] {
			if name[0] == '_' {
				name = "engineering" + name
			}
			ours[name] = tool.Prefix + words[0]
		}
	}
	return ours
}

// Rename returns a file of FreeCodeGo's with our tools' names in place of its own. A limit on one
// of its tools then holds for the whole of ours.
func Rename(text []byte) []byte {
	ours := Former()
	return regexp.MustCompile(`\w+`).ReplaceAllFunc(text, func(word []byte) []byte {
		if name, known := ours[string(word)]; known {
			return []byte(name)
		}
		return word
	})
}
