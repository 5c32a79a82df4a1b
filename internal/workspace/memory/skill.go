package memory

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// DraftSkill writes approved records as an Agent Skill under .outrigger/skill-drafts, where no
// host loads it, and returns the file. With no ids it takes the topic of the skill's name.
func (p *Project) DraftSkill(ctx context.Context, name, description string, ids ...string) (string, error) {
	const mostRecords, longestDescription = 200, 1024
	if name == "" || name != slug(name) || strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII }) {
		return "", fmt.Errorf("%q cannot name a skill: use up to %d lower-case letters and digits, with single hyphens between them", name, longestTopic)
	}
	description, err := screen(description)
	if err != nil {
		return "", fmt.Errorf("the description cannot be kept, as %w", err)
	} else if len([]rune(description)) > longestDescription {
		return "", fmt.Errorf("a skill's description holds at most %d characters", longestDescription)
	} else if subject := strings.ReplaceAll(name, "-", " "); description == "" {
		description = fmt.Sprintf("What is known about %s in this project. Use it when a task involves %[1]s.", subject)
	}
	var chosen []Record
	if len(ids) == 0 {
		if chosen, err = p.Reader().Topic(ctx, name, mostRecords); err != nil {
			return "", err
		} else if len(chosen) == 0 {
			return "", fmt.Errorf("no approved memory has the topic %q: name the memories by their ids", name)
		}
		slices.Reverse(chosen)
	}
	for _, id := range ids {
		r, err := p.Reader().Get(ctx, id)
		if err != nil {
			return "", err
		}
		chosen = append(chosen, r)
	}
	front, err := yaml.Marshal(struct{ Name, Description string }{name, description})
	if err != nil {
		return "", err
	}
	text := fmt.Appendf(nil, "---\n%s---\n\n# %s\n\n", front, name)
	for _, r := range chosen {
		if r.Stale != "" {
			r.Text += " (Check this: " + r.Stale + ".)"
		}
		text = fmt.Appendf(text, "- %s\n", strings.ReplaceAll(r.Text, "\n", "\n  "))
	}
	file := filepath.Join(".outrigger", "skill-drafts", name, "SKILL.md")
	return filepath.Join(p.Root, file), createIn(p.Root, file, text)
}

// createIn writes a new file, and follows no link out of the folder.
func createIn(folder, file string, text []byte) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close() //nolint:errcheck // the file has its own Close
	if err := root.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	f, err := root.OpenFile(file, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s is there already: remove it, or choose another name", file)
	} else if err != nil {
		return err
	}
	_, err = f.Write(text)
	return errors.Join(err, f.Close())
}
