// Package rules says what a file is reviewed for. There are four layers, and the first
// that has a rule for a path wins: a file given for the run, the project's, the user's,
// and the baseline.
package rules

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"outrigger/internal/base/config"
	"outrigger/internal/workspace/files"
)

// The layers.
const (
	Custom  = "custom"
	Project = "project"
	Global  = "global"
	System  = "system"
)

// ProjectFiles are where a project may keep its rules. Only the first that exists counts.
var ProjectFiles = []string{config.ProjectFolder + "/review.json", ".opencodereview/rule.json", ".dsh/review.json", ".freecodego/review.json"}

// Sources say where the layers are.
type Sources struct {
	// Project reads a file of the project's by its slash path, and nothing outside it.
	Project func(path string) ([]byte, error)
	// Custom is an absolute path, or else one that Project reads. It may be empty.
	Custom string
	Home   string // Outrigger's
	// Shielded says whether a slash path, absolute or within the project, holds credentials.
	Shielded func(path string) bool
}

// A Set is the layers that exist, highest first.
type Set struct {
	layers   []*layer
	Files    []string // that were read
	Warnings []string
}

// Load reads the layers. A mistake in any of them is an error.
func Load(from Sources) (*Set, error) {
	s := &Set{}
	global := []string{filepath.Join(from.Home, "review.json")}
	if home, err := os.UserHomeDir(); err == nil {
		global = append(global, filepath.Join(home, ".opencodereview", "rule.json"))
	}
	if from.Custom != "" {
		if found, err := s.addFirst(from, Custom, from.Custom); err != nil {
			return nil, err
		} else if !found {
			return nil, fmt.Errorf("there is no rule file %s", from.Custom)
		}
	}
	_, err := s.addFirst(from, Project, ProjectFiles...)
	if err == nil {
		_, err = s.addFirst(from, Global, global...)
	}
	return s, err
}

func (s *Set) addFirst(from Sources, name string, paths ...string) (found bool, err error) {
	for _, path := range paths {
		data, err := from.read(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return false, fmt.Errorf("reading the rules in %s: %w", path, err)
		}
		l := &layer{name: name, file: path}
		warnings, err := l.parse(data, from)
		s.layers, s.Files, s.Warnings = append(s.layers, l), append(s.Files, path), append(s.Warnings, warnings...)
		return true, err
	}
	return false, nil
}

func (from Sources) read(path string) ([]byte, error) {
	if filepath.IsAbs(path) {
		return files.Disk{Open: true}.Read(path)
	}
	return from.Project(path)
}

// A Rule is what one path is reviewed for.
type Rule struct {
	Layer   string `json:"layer"`
	File    string `json:"file,omitempty"`
	Pattern string `json:"pattern"`
	Merged  bool   `json:"merged,omitzero"` // the baseline applies as well
	Text    string `json:"text"`

	Warnings []string `json:"warnings,omitempty"` // of its set, for whoever asks about one rule
}

func (r Rule) String() string {
	text := fmt.Sprintf("Source: %s\nPattern: %s\n\n%s\n", strings.TrimSpace(r.Layer+" "+r.File), r.Pattern, r.Text)
	for _, warning := range r.Warnings {
		text += "\nWarning: " + warning + "\n"
	}
	return text
}

// For returns the rule of a slash path.
func (s *Set) For(path string) Rule {
	system := baseline(path)
	for _, l := range s.layers {
		for _, e := range l.Rules {
			if !Match(e.Path, path) {
				continue
			}
			r := Rule{Layer: l.name, File: l.file, Pattern: e.Path, Merged: e.Merge, Text: e.Rule}
			if e.Merge {
				r.Text = strings.TrimSpace(system.Text + "\n" + e.Rule)
			}
			return r
		}
	}
	return system
}

// Filter returns the first patterns that exclude and include a path, if any do. The
// highest layer that has either list supplies both.
func (s *Set) Filter(path string) (excludedBy, includedBy string) {
	first := func(patterns []string) string {
		if i := slices.IndexFunc(patterns, func(p string) bool { return Match(p, path) }); i >= 0 {
			return patterns[i]
		}
		return ""
	}
	for _, l := range s.layers {
		if len(l.Exclude)+len(l.Include) > 0 {
			return first(l.Exclude), first(l.Include)
		}
	}
	return "", ""
}

// Match reports whether a glob fits the whole of a path, in any letter case.
func Match(glob, path string) bool {
	return doublestar.MatchUnvalidated(strings.ToLower(glob), strings.ToLower(path))
}
