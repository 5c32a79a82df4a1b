package dsh

import (
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"outrigger/internal/base/store"
)

var (
	//go:embed presets/tools.yml
	presetTools string
	//go:embed presets/lean.yml
	leanPreset string
	//go:embed presets/engineer.yml
	engineerPreset string
)

// presets has the files of each. They name only dsh's own plugins, so they work without us.
func presets() map[string]map[string]string {
	preset := func(name, description, rows string) map[string]string {
		return map[string]string{"preset.yml": fmt.Sprintf("name: %q\ndescription: %q\n", name, description), "agent.cordis.yml": rows + presetTools}
	}
	return map[string]map[string]string{
		"outrigger-lean":     preset("Outrigger lean", "Files, search and a shell, for models with a small window or allowance.", leanPreset),
		"outrigger-engineer": preset("Outrigger engineer", "Looks up callers first, then checks and reviews its own changes.", engineerPreset),
	}
}

// marked leads text with its digest, by which a later version knows that nobody has edited it.
func marked(text string) string {
	return fmt.Sprintf("# Outrigger updates this preset until you edit it. %.8x\n%s", sha256.Sum256([]byte(text)), text)
}

// SyncPresets writes our presets into dsh's home, or if they are not wanted removes them.
// It returns those that the user has edited, which it leaves alone.
func SyncPresets(dshHome string, wanted bool) (edited []string, err error) {
	for id, files := range presets() {
		dir := filepath.Join(dshHome, ".agent-presets", id)
		present, ours := readPreset(dir, files)
		if !ours {
			edited = append(edited, id)
			continue
		}
		for name, text := range files {
			if path := filepath.Join(dir, name); wanted && present[name] != marked(text) {
				err = errors.Join(err, store.WriteFile(path, []byte(marked(text))))
			} else if !wanted && present[name] != "" {
				err = errors.Join(err, os.Remove(path))
			}
		}
		if !wanted {
			_ = os.Remove(dir) // unless the user has put something there
		}
	}
	return edited, err
}

// readPreset returns the files that are there, and whether all are as we wrote them.
func readPreset(dir string, files map[string]string) (present map[string]string, ours bool) {
	present = map[string]string{}
	for name := range files {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		present[name] = strings.ReplaceAll(strings.TrimPrefix(string(data), "\uFEFF"), "\r\n", "\n") // as git may check it out
		if _, text, _ := strings.Cut(present[name], "\n"); present[name] != marked(text) {
			return nil, false
		}
	}
	return present, true
}
