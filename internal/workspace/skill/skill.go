// Package skill finds, installs and audits skills in the Agent Skills format. Agents never
// see the originals: they are offered copies, in the one part of our home that they may read.
package skill

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"outrigger/internal/base/archive"
)

// File holds a skill's front matter and instructions.
const File = "SKILL.md"

const (
	largestFile        = 256 << 10
	longestName        = 64
	longestDescription = 1024
)

func limits() archive.Limits { return archive.Limits{Bytes: 32 << 20, Entries: 2000} }

// A Root is where a skill comes from.
type Root string

// The roots. Of two skills with one name, that of the earlier root is offered.
const (
	Project Root = "project"
	User    Root = "user"
	Starter Root = "starter"
	Extra   Root = "extra"
)

// A Skill is a folder of instructions.
type Skill struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Root        Root   `json:"root"`
	ByName      bool   `json:"by_name"`           // only the user invokes it, so it costs nothing until then
	Off         string `json:"off,omitempty"`     // why it is not offered, if that was meant
	Problem     string `json:"problem,omitempty"` // why it cannot be
	Dir         string `json:"dir,omitempty"`     // of its copy, once it is offered
	Body        string `json:"-"`

	files fs.FS
	front map[string]any
}

// Usable reports whether agents are offered s.
func (s Skill) Usable() bool { return s.Off == "" && s.Problem == "" }

// read returns the skill in a folder of that name. What is wrong with it is its Problem.
func read(files fs.FS, folder string, root Root) Skill {
	s := Skill{Name: folder, Root: root, files: files}
	text, err := readText(files, File, largestFile)
	if err == nil {
		err = s.parse(text)
	}
	if err != nil {
		s.Problem = err.Error()
	}
	return s
}

// readText returns a plain file as UTF-8 with plain line ends.
func readText(files fs.FS, name string, most int64) (string, error) {
	switch info, err := fs.Lstat(files, name); {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("it has no %s", name)
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not an ordinary file", name)
	case info.Size() > most:
		return "", fmt.Errorf("%s is larger than %d KiB", name, most>>10)
	}
	data, err := fs.ReadFile(files, name)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err == nil && !utf8.Valid(data) {
		err = fmt.Errorf("%s is not UTF-8 text", name)
	}
	return strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n"), err
}

func (s *Skill) parse(text string) error {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	rule := func(line string) bool { return strings.TrimRight(line, " \t") == "---" }
	end := slices.IndexFunc(lines[1:], rule) + 1
	if !rule(lines[0]) || end == 0 {
		return errors.New(File + " must begin with a name and a description between two lines of ---")
	}
	front := strings.ReplaceAll(strings.Join(lines[1:end], "\n"), "\u00a0", " ") // as a web page supplies it
	if err := yaml.Unmarshal([]byte(front), &s.front); err != nil && yaml.Unmarshal([]byte(quoteProse(front)), &s.front) != nil {
		return fmt.Errorf("the front matter of %s is not valid YAML: %w", File, err)
	}
	if name := s.field("name"); name != "" {
		s.Name = name
	}
	s.Name = strings.ToLower(strings.Join(strings.FieldsFunc(s.Name, func(r rune) bool { return strings.ContainsRune(" _-", r) }), "-"))
	s.Description = s.field("description")
	s.ByName = slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(s.field("disable-model-invocation")))
	s.Body = strings.TrimSpace(strings.Join(lines[end+1:], "\n"))
	switch {
	case !validName(s.Name):
		return fmt.Errorf("its name %q must be 1 to %d letters a-z, digits and hyphens", s.Name, longestName)
	case s.Description == "":
		return errors.New("it has no description")
	case utf8.RuneCountInString(s.Description) > longestDescription:
		return fmt.Errorf("its description is longer than %d characters", longestDescription)
	}
	return nil
}

// quoteProse mends the two fields that people write as a line of text, whatever YAML makes of
// it: "description: Use when: …" and "argument-hint: [file] [line]".
func quoteProse(front string) string {
	lines := strings.Split(front, "\n")
	for i, line := range lines {
		key, value, _ := strings.Cut(line, ": ")
		if (key == "description" || key == "argument-hint") && yaml.Unmarshal([]byte(line), new(any)) != nil {
			lines[i] = key + ": '" + strings.ReplaceAll(value, "'", "''") + "'"
		}
	}
	return strings.Join(lines, "\n")
}

// field returns a value of the front matter on one line.
func (s *Skill) field(key string) string {
	if s.front[key] == nil {
		return ""
	}
	return strings.Join(strings.Fields(fmt.Sprint(s.front[key])), " ")
}

func validName(name string) bool {
	return name != "" && len(name) <= longestName && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

// render returns SKILL.md in the form that every host reads alike.
func (s Skill) render() ([]byte, error) {
	front := map[string]any{"name": s.Name, "description": s.Description, "disable-model-invocation": s.ByName}
	for key, value := range s.front {
		if _, ours := front[key]; !ours {
			front[key] = value
		}
	}
	head, err := yaml.Marshal(front)
	return fmt.Appendf(nil, "---\n%s---\n\n%s\n", head, s.Body), err
}
