// Package moving finds what a user of FreeCodeGo has in dsh and in a project, and copies it
// to where Outrigger looks. It changes none of what it reads.
package moving

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"outrigger/internal/agent/persona"
	"outrigger/internal/base/config"
	"outrigger/internal/base/store"
	"outrigger/internal/host/dsh/conflict"
	"outrigger/internal/workspace/skill"
)

// Plugin is FreeCodeGo's package.
const Plugin = "freecodego"

// A Plan is what there is to move. It holds no secret that JSON would show.
type Plan struct {
	Keys     []Key    `json:"keys"`
	Files    []File   `json:"files"`
	Skills   []string `json:"skills"`   // folders
	Profiles []string `json:"profiles"` // of dsh's, that have the plugin
	Notes    []string `json:"notes"`    // of what stays behind
}

// A File is a persona or a list of roles, with our tools' names.
type File struct {
	From string `json:"from"`
	To   string `json:"to"`
	data []byte
}

// Places are where to look.
type Places struct {
	Home, DshHome string
	Project       fs.FS // nil unless there is one that is trusted
	Top           string
}

// Find makes the plan. What is here already is left out.
func Find(at Places, settings *config.Settings) (p Plan, err error) {
	if err := p.findKeys(at, settings); err != nil {
		return p, err
	}
	err = p.findFiles(os.DirFS(at.DshHome), at.DshHome, "freecodego", at.Home)
	if at.Project != nil {
		err = errors.Join(err, p.findFiles(at.Project, at.Top, ".freecodego", filepath.Join(at.Top, config.ProjectFolder)))
	}
	err = errors.Join(err, p.findSkills(at))
	for _, name := range conflict.Names(at.DshHome) {
		if conflict.Named(at.DshHome, name).Has(Plugin) {
			p.Profiles = append(p.Profiles, name)
		}
	}
	return p, err
}

func (p *Plan) findFiles(from fs.FS, top, dir, to string) error {
	entries, _ := fs.ReadDir(from, dir+"/personas") // there may be none
	names := []string{"team-roles.json"}
	for _, entry := range entries {
		if strings.EqualFold(path.Ext(entry.Name()), ".toml") {
			names = append(names, "personas/"+entry.Name())
		}
	}
	for _, name := range names {
		f := File{From: filepath.Join(top, dir, name), To: filepath.Join(to, name)}
		data, err := fs.ReadFile(from, dir+"/"+name)
		if _, taken := os.Lstat(f.To); errors.Is(err, fs.ErrNotExist) || taken == nil {
			continue
		} else if err != nil {
			return err
		}
		if f.data = persona.Rename(data); path.Dir(name) == "personas" {
			if _, _, err := config.ParsePersona(f.From, f.data, false); err != nil {
				p.Notes = append(p.Notes, fmt.Sprintf("%s is not copied, and is still read where it is: %v", name, err))
				continue
			}
		}
		p.Files = append(p.Files, f)
	}
	return nil
}

func (p *Plan) findSkills(at Places) error {
	library := skill.Library{Home: at.Home}
	lock, err := library.Lock()
	installed := map[string]bool{}
	for _, entry := range lock {
		installed[entry.Source.Local] = true
	}
	for _, glob := range []string{"skills/*/SKILL.md", "freecodego/skills/*/SKILL.md", "freecodego/skills/*/*/SKILL.md"} {
		found, _ := fs.Glob(os.DirFS(at.DshHome), glob) // the pattern is valid
		for _, name := range found {
			dir := filepath.Join(at.DshHome, path.Dir(name))
			switch _, absent := os.Lstat(filepath.Join(library.Folder(), filepath.Base(dir))); {
			case installed[dir]:
			case absent == nil:
				p.Notes = append(p.Notes, dir+" is not copied: you have another skill of that name.")
			default:
				p.Skills = append(p.Skills, dir)
			}
		}
	}
	return err
}

// Write saves the file.
func (f File) Write() error { return store.Replace(f.To, f.data, 0o644) }

// Replacements says what stands in for each provider that has no route here.
func Replacements() []string {
	return []string{
		"Cline's free models: `outrigger run --engine cline`, under your own sign-in. A paid key is the provider cline",
		"Qoder: `outrigger run --engine qoder`",
		"TRAE: `outrigger run --engine trae`",
		"WorkBuddy: `outrigger run --engine codebuddy`",
		"OpenCode's free models: `outrigger run --engine opencode --own-login`. A paid key is the provider opencode",
		"Zcode: Z.AI's ordinary API, as the provider zai",
		"Freebuff: `outrigger run --engine codebuff`, with a paid key",
		"FreeCodeGo's own gateway: any provider's key, or a shared Outrigger for a team",
	}
}
