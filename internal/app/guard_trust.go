package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"outrigger/internal/agent/review/rules"
	"outrigger/internal/agent/team"
	"outrigger/internal/base/config"
	"outrigger/internal/base/hook"
	"outrigger/internal/base/trust"
	"outrigger/internal/workspace/skill"
	"outrigger/internal/workspace/tree"
	"outrigger/internal/workspace/worktree"
)

// gated is whatever a project can configure, from its top. A feature that reads
// such a file lists it here, and reads it from [Local.settingsOf].
func gated() []string {
	return append([]string{projectSettings, ownPersonas, foreignPersonas, team.OwnRoles, team.ForeignRoles, skill.ProjectFolder, config.ProjectChains}, rules.ProjectFiles...)
}

const projectSettings = config.ProjectFolder + "/config.toml"

// leaders returns, for a folder in a worktree of ours, the trusted work trees of its repository: the
// main one, and any other of the user's, from which a team may be led too.
func leaders(list *trust.List, folder string) (tops []string) {
	_, main, ours := worktree.Around(trust.Resolve(folder))
	if !ours {
		return nil
	} else if list.Trusts(main) {
		tops = []string{main}
	}
	for _, f := range list.Folders {
		if _, _, ours := worktree.Around(f.Path); !ours && f.Path != main && tree.Main(f.Path) == main {
			tops = append(tops, f.Path)
		}
	}
	return tops
}

// governing returns the folder whose trust and settings count in another. That is itself, but for
// a worktree of ours, whose own copy of the settings is for an agent to change.
func governing(list *trust.List, folder string) string {
	top, main, ours := worktree.Around(trust.Resolve(folder))
	if !ours {
		return folder
	} else if root, _ := tree.Root(folder); root != top { // it is a project within one
		return folder
	}
	return append(leaders(list, folder), main)[0]
}

// Trusted reports whether the user trusts the project that folder is in. Until they
// do, nothing that it configures may be opened.
func (l *Local) Trusted(folder string) (bool, error) {
	from, err := l.settingsOf(folder)
	return from != "", err
}

// settingsOf returns the folder that holds the settings of the project at root, or "" if it is not trusted.
func (l *Local) settingsOf(root string) (string, error) {
	list, err := trust.Load(l.Home)
	if from := governing(list, root); err == nil && list.Trusts(from) {
		return from, nil
	}
	return "", err
}

// InTrusted calls use with the settings' files of the project around folder, which no link can leave,
// and their top. If there is none, or it is not trusted, they are nil.
func (l *Local) InTrusted(folder string, use func(project fs.FS, top string) error) error {
	top, err := tree.Root(folder)
	if err != nil || folder == "" {
		return use(nil, "")
	} else if top, err = l.settingsOf(top); err != nil {
		return err
	} else if top == "" {
		return use(nil, "")
	}
	root, err := os.OpenRoot(top)
	if err != nil {
		return err
	}
	return errors.Join(use(root.FS(), top), root.Close())
}

// TrustedFolders returns the folders that the user trusts.
func (l *Local) TrustedFolders() ([]trust.Folder, error) {
	list, err := trust.Load(l.Home)
	return list.Folders, err
}

// Trust trusts the project that folder is in, and returns its top. A mistake in its
// settings would have every call denied, so then it stays as it was.
func (l *Local) Trust(folder string) (root string, err error) {
	list, err := trust.Load(l.Home)
	if err != nil {
		return "", err
	} else if root, err = tree.Root(governing(list, folder)); err != nil {
		return "", err
	}
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder: name the project's folder", folder)
	}
	if _, err := config.LoadProject(root); err != nil {
		return "", fmt.Errorf("%w\nA project can only add guard.rules, guard.credentials, verify.stages and servers. Correct the file, and trust the project again", err)
	}
	return root, trust.Edit(l.Home, func(list *trust.List) { list.Add(root) })
}

// Distrust stops trusting the project that folder is in, and returns its top.
func (l *Local) Distrust(folder string) (root string, err error) {
	err = trust.Edit(l.Home, func(list *trust.List) {
		if from := governing(list, folder); list.Trusts(from) {
			root = list.Around(from)[0]
			list.Remove(root)
		}
	})
	if err == nil && root == "" {
		err = fmt.Errorf("%s is not trusted: `outrigger trust list` shows the folders that are", folder)
	}
	return root, err
}

// projects returns the settings of the trusted projects around folder. They can only
// tighten, so those of an outer project hold in a repository or a worktree within it too.
func (l *Local) projects(folder string) (projects []*config.Project, err error) {
	list, err := trust.Load(l.Home)
	if err != nil {
		return nil, err
	}
	roots := list.Around(folder)
	for _, top := range leaders(list, folder) {
		if !slices.Contains(roots, top) {
			roots = append(roots, top)
		}
	}
	for _, root := range roots {
		p, err := config.LoadProject(root)
		if err != nil {
			return nil, err
		}
		projects = append(projects, p)
	}
	return projects, nil
}

// Skipped returns the top of the project that folder is in, and those of its files
// that are not read because it is not trusted. It opens none of them.
func (l *Local) Skipped(folder string) (root string, files []string, err error) {
	root, err = tree.Root(folder)
	if err != nil { // it is no project
		return "", nil, nil
	}
	files = slices.DeleteFunc(gated(), func(name string) bool {
		path := filepath.Join(root, name)
		_, err := os.Lstat(path)
		return err != nil || filepath.Dir(path) == trust.Resolve(l.Home)
	})
	if len(files) == 0 {
		return root, nil, nil
	}
	if trusted, err := l.Trusted(root); trusted || err != nil {
		return root, nil, err
	}
	return root, files, nil
}

// trustNotice tells the user, once for each project, that its settings were skipped.
func (l *Local) trustNotice(_ context.Context, e *hook.Event) (d hook.Decision, err error) {
	root, files, err := l.Skipped(e.Folder)
	if err != nil || files == nil || e.Parent != "" {
		return d, err
	}
	if list, err := trust.Load(l.Home); err != nil || slices.Contains(list.Told, root) {
		return d, err
	}
	err = trust.Edit(l.Home, func(list *trust.List) {
		if list.Tell(root) {
			d.Warning = fmt.Sprintf("Outrigger skipped %s, because %s is not trusted. If you trust its authors, run `outrigger trust` there.", files[0], root)
		}
	})
	return d, err
}
