package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"outrigger/internal/agent/persona"
	"outrigger/internal/agent/run"
	"outrigger/internal/base/config"
	"outrigger/internal/base/hook"
	"outrigger/internal/base/trust"
	"outrigger/internal/host/dsh"
	"outrigger/internal/workspace/tree"
	"outrigger/internal/workspace/worktree"
)

// Where a project keeps personas, ours first.
const ownPersonas, foreignPersonas = config.ProjectFolder + "/personas", ".freecodego/personas"

// Personas returns those that can be chosen in a folder. An untrusted project's are not opened.
func (l *Local) Personas(folder string) (all []persona.Persona, err error) {
	settings, err := l.Settings()
	if err != nil {
		return nil, err
	}
	shelves := []persona.Shelf{{FS: os.DirFS(l.Home), Dir: "personas", Where: l.Home}}
	if userHome, err := os.UserHomeDir(); err == nil {
		home := dsh.Home(os.Getenv, userHome)
		shelves = append(shelves, persona.Shelf{FS: os.DirFS(home), Dir: "freecodego/personas", Where: home, Foreign: true})
	}
	err = l.InTrusted(folder, func(project fs.FS, top string) (err error) {
		if project != nil {
			shelves = append([]persona.Shelf{{FS: project, Dir: ownPersonas, Where: top}, {FS: project, Dir: foreignPersonas, Where: top, Foreign: true}}, shelves...)
		}
		all, err = persona.List(settings.Personas, shelves...)
		return err
	})
	return all, err
}

// A Casting says who is to do a task. Its zero value is a plain agent, in the caller's folder.
type Casting struct {
	Persona   string
	Inputs    map[string]string
	Isolation string // "none" or "worktree"; empty leaves it to the persona
}

// A Cast is a request, made ready for its persona.
type Cast struct {
	run.Request
	Notices  []string // for the user, before it starts
	persona  persona.Persona
	set      *worktree.Set // nil unless it is isolated
	worktree worktree.Worktree
}

// Cast applies a casting to the request for a new conversation, and makes its worktree if
// it is to have one. The caller must [Local.Conclude] it.
func (l *Local) Cast(ctx context.Context, r run.Request, c Casting) (cast Cast, err error) {
	if c.Persona != "" {
		all, err := l.Personas(r.Folder)
		if err != nil {
			return cast, err
		} else if cast.persona, err = persona.Find(all, c.Persona); err != nil {
			return cast, err
		}
	}
	p := cast.persona
	if p.Unknown != nil {
		cast.Notices = []string{fmt.Sprintf("These keys of %s have no effect here: %s.", p.Source, strings.Join(p.Unknown, ", "))}
	}
	r.Title = cmp.Or(r.Title, r.Prompt)
	if r.Prompt, err = p.Brief(r.Prompt, c.Inputs); err != nil {
		return cast, err
	}
	switch cast.Request = play(p, r); strings.ToLower(cmp.Or(c.Isolation, p.DefaultIsolation, "none")) {
	case "none":
		return cast, nil
	case "worktree":
		if err := cast.isolate(ctx, l); err != nil {
			return cast, fmt.Errorf("making a worktree, which the isolation \"none\" would do without: %w", err)
		}
		return cast, nil
	}
	return cast, fmt.Errorf("the isolation is none or worktree, not %q", c.Isolation)
}

// play gives a request a persona's instructions and limits, and its model unless it has one.
func play(p persona.Persona, r run.Request) run.Request {
	r.Persona, r.Instructions, r.MostCalls, r.Model = p.Name, p.Charge(), p.MaxCalls, cmp.Or(r.Model, p.Model)
	r.Fence = hook.Fence{Reach: hook.Reach(p.Reach), Allow: p.Allow, Deny: p.Deny}.Narrowed(r.Fence)
	return r
}

func (c *Cast) isolate(ctx context.Context, l *Local) (err error) {
	if c.set, err = l.Worktrees(ctx, c.Folder); err != nil {
		return err
	}
	var base string
	if c.worktree, base, err = c.set.Enter(ctx, "task-"+strings.ToLower(rand.Text()[:6])); err != nil {
		return err
	}
	within, _ := tree.Within(c.set.Here.Root, trust.Resolve(c.Folder))
	c.Folder = filepath.Join(c.worktree.Path, within)
	c.Notices = append(c.Notices, fmt.Sprintf("The work is in %s, which starts from %s, without what is uncommitted.", c.worktree.Path, base))
	return os.MkdirAll(c.Folder, 0o777)
}

// Conclude holds an outcome to its persona's contract, removes a worktree that holds no work,
// and returns what there is to say of both.
func (l *Local) Conclude(ctx context.Context, c Cast, out run.Outcome) (notices []string) {
	if lacks := c.persona.Lacks(out.Text); lacks != nil && out.State == run.Done {
		notices = append(notices, "The report lacks what "+c.persona.Name+" must give: "+strings.Join(lacks, ", ")+".")
	}
	if c.set == nil {
		return notices
	}
	kept := "The worktree " + c.worktree.Path + " is kept, on the branch " + c.worktree.Branch
	if out.ID != "" && out.State != run.Done {
		return append(notices, kept+", so that the conversation can go on.")
	}
	switch work, err := c.set.Tidy(context.WithoutCancel(ctx), c.worktree); {
	case err != nil:
		return append(notices, kept+": "+err.Error())
	case !work.None():
		return append(notices, kept+" ("+work.String()+"). Nothing was merged.")
	}
	return append(notices, "Nothing was changed, so the worktree was removed.")
}
