package dsh

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnEngineIsToldOnlyWhatItHasNotSeen(t *testing.T) {
	turn := Turn{Messages: []Message{
		{"1", "user", "One."}, {"2", "model", "Its own."}, {"3", "user", "Two."}, {"4", "model", "Another's."}, {"5", "tool", "Output."},
		{"6", "user", "Three."}, {"7", "plugin", "Context."},
	}}
	const lead, end = "Turns of this conversation that you have not seen:\n", "User: Two.\nAssistant: Another's.\n\nThe user now says:\nThree."
	for seen, prompt := range map[string]string{"": lead + "User: One.\nAssistant: Its own.\n" + end, "1": lead + end, "3": "Three.", "6": "Context."} {
		r, last := turn.Request(Tie{Seen: seen})
		want(t, []string{r.Prompt, last}, []string{prompt, "7"})
	}
}

func TestPresetsAreKeptInSyncUnlessEdited(t *testing.T) {
	home := t.TempDir()
	path := func(id string) string {
		return filepath.Join(home, ".agent-presets", "outrigger-"+id, "agent.cordis.yml")
	}
	read := func(id string) string {
		data, _ := os.ReadFile(path(id))
		return string(data)
	}
	sync := func(wanted bool, edited ...string) {
		t.Helper()
		got, err := SyncPresets(home, wanted)
		want(t, []any{got, err}, []any{edited, nil})
	}
	sync(true)
	lean, mine := read("lean"), read("engineer")+"# Mine.\n"
	want(t, strings.Contains(lean, "dsh-tool-fs"), true)
	want(t, os.WriteFile(path("lean"), []byte("\uFEFF"+strings.ReplaceAll(marked("- id: older\n"), "\n", "\r\n")), 0o600), nil)
	want(t, os.WriteFile(path("engineer"), []byte(mine), 0o600), nil)
	sync(true, "outrigger-engineer")
	want(t, []string{read("lean"), read("engineer")}, []string{lean, mine})
	sync(false, "outrigger-engineer")
	want(t, []string{read("lean"), read("engineer")}, []string{"", mine})
}
