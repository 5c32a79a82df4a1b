package skill

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"outrigger/internal/base/archive"
)

const (
	// Within is where an offer's folder has its skills: where Claude Code looks in one that it is given.
	Within = ".claude/skills"
	// offerLife is how long copies outlast the last conversation that was offered them.
	offerLife = 30 * 24 * time.Hour
)

// Offered returns the one folder in our home that agents may read. They may not change it.
func Offered(home string) string { return filepath.Join(home, "offered") }

// An Offer is copies of the usable skills. Its folder is named after them, so conversations
// in different projects never change each other's.
type Offer struct {
	Dir    string  `json:"dir"` // empty if there are none
	Skills []Skill `json:"skills"`
}

// Offer makes whichever copies are missing. A skill that cannot be copied is left out;
// [Skill.Audit] says why.
func (l Library) Offer() (o Offer, err error) {
	all, err := l.Usable()
	stamp := sha256.New()
	for _, s := range all {
		if files, err := s.stamps(); err == nil {
			fmt.Fprintln(stamp, s.Name, s.front, s.Body, files)
			o.Skills = append(o.Skills, s)
		}
	}
	if o.Skills == nil {
		return o, err
	}
	o.Dir = filepath.Join(Offered(l.Home), fmt.Sprintf("%x", stamp.Sum(nil)[:6]))
	if now := time.Now(); os.Chtimes(o.Dir, now, now) != nil {
		l.forgetOldOffers()
	}
	for i := range o.Skills {
		s := &o.Skills[i]
		s.Dir = filepath.Join(o.Dir, Within, s.Name)
		if _, err := os.Stat(s.Dir); err == nil {
			continue
		} else if err := s.copyOut(o.Dir); err != nil {
			return Offer{}, fmt.Errorf("copying the skill %s: %w", s.Name, err)
		}
	}
	return o, nil
}

// stamps describes the files of s without reading them, and checks that they are within the limits.
func (s Skill) stamps() (string, error) {
	var b strings.Builder
	left := limits()
	err := walk(s.files, func(name string, info fs.FileInfo) error {
		if left.Entries, left.Bytes = left.Entries-1, left.Bytes-info.Size(); left.Entries < 0 || left.Bytes < 0 {
			return fmt.Errorf("it holds more than %d files or %d MiB", limits().Entries, limits().Bytes>>20)
		}
		fmt.Fprintln(&b, name, info.Size(), info.Mode(), info.ModTime().UnixNano())
		return nil
	})
	return b.String(), err
}

// walk visits everything in a tree but what git keeps there.
func walk(tree fs.FS, visit func(name string, info fs.FileInfo) error) error {
	return fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		} else if entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return visit(name, info)
	})
}

// copyOut puts the whole copy in place at once, so processes may race to do it.
func (s Skill) copyOut(offer string) error {
	if err := os.MkdirAll(filepath.Dir(s.Dir), 0o700); err != nil {
		return err
	}
	stage, err := os.MkdirTemp(offer, "stage")
	if err != nil {
		return err
	}
	text, err := s.render()
	err = errors.Join(err, archive.Copy(s.files, stage, limits()), os.WriteFile(filepath.Join(stage, File), text, 0o600))
	if policy := filepath.Join(stage, "agents", "openai.yaml"); s.ByName { // Codex ignores the front matter's word on it
		err = errors.Join(err, os.MkdirAll(filepath.Dir(policy), 0o700), os.WriteFile(policy, []byte("policy:\n  allow_implicit_invocation: false\n"), 0o600))
	}
	if err == nil && os.Rename(stage, s.Dir) != nil {
		_, err = os.Stat(s.Dir)
	}
	return errors.Join(err, os.RemoveAll(stage))
}

func (l Library) forgetOldOffers() {
	entries, _ := os.ReadDir(Offered(l.Home)) // tidying is no reason to fail
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > offerLife {
			_ = os.RemoveAll(filepath.Join(Offered(l.Home), entry.Name()))
		}
	}
}

// Guidance is the fixed part of a [Offer.Catalog]. It names our tool and no path, since some
// hosts end an unattended turn that reads outside the project.
const Guidance = `When a task fits one of these skills, first load it and follow it: call outrigger_skill with {"name": NAME}, through outrigger_tool_call if it is not listed.`

// Catalog tells a model of the skills that it may apply by itself, in at most so many bytes.
func (o Offer) Catalog(most int) string {
	var b strings.Builder
	for _, s := range o.Skills {
		if s.ByName {
			continue
		} else if b.Len() == 0 {
			b.WriteString(Guidance)
		}
		line := "\n- " + s.Name + ": " + s.Description
		if b.Len()+len(line) > most {
			return b.String() + "\nThere are more: with no name, the tool lists them all."
		}
		b.WriteString(line)
	}
	return b.String()
}

// Invoked returns the skills that a prompt names: as /name at its start, or as $name anywhere.
func (o Offer) Invoked(prompt string) []Skill {
	words := strings.FieldsFunc(prompt, func(r rune) bool { return r <= ' ' || r > '~' })
	names := map[string]bool{}
	for i, word := range words {
		if word[0] == '$' || word[0] == '/' && i == 0 && strings.HasPrefix(strings.TrimSpace(prompt), "/") {
			names[strings.TrimRight(word[1:], ".,:;!?")] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(o.Skills), func(s Skill) bool { return !names[s.Name] })
}

// Instructions returns an offered skill as a model is to read it.
func (s Skill) Instructions() string {
	return fmt.Sprintf("The skill %s follows. Paths in it are relative to %s; outrigger_skill reads one, given as \"file\".\n\n%s", s.Name, s.Dir, s.Body)
}
