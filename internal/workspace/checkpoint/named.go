package checkpoint

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"outrigger/internal/base/policy"
	"outrigger/internal/base/trust"
	"outrigger/internal/workspace/tree"
)

// These bound what one call has saved in spite of the ignore rules, or clearing
// out a build would put the project past its limits.
const (
	mostNamed      = 128 << 20
	mostNamedFiles = 2000
)

// name returns a call's paths as the journal keeps them: from the root, or absolute
// if outside it. For a while they are captured even if ignored, and so is what a
// folder among them holds.
func (p *Project) name(ctx context.Context, c Call, now int64) (paths []string, err error) {
	var folders []string
	for _, path := range c.Paths {
		// A tool may replace a link, or write through it.
		for _, at := range []string{resolvedFolder(path), trust.Resolve(path)} {
			info, gone := os.Lstat(at)
			inside, ok := tree.Within(p.Root, at)
			if ok && gone == nil && info.IsDir() && at == resolvedFolder(path) && (inside == "" || !policy.Scratch(info.Name())) {
				folders = append(folders, inside)
			}
			if ok && inside != "" {
				paths = append(paths, inside)
			} else if !ok && (c.Exact || gone == nil) { // what a command may move in
				paths = append(paths, at)
			}
		}
	}
	slices.Sort(paths)
	paths = slices.Compact(paths)
	return paths, p.atomically(func() error {
		err := p.exec(`DELETE FROM named WHERE at < ? AND NOT EXISTS (SELECT 1 FROM calls WHERE ended = ?)`, now-int64(longestCall.Seconds()), running)
		var hidden []string
		if err == nil && folders != nil {
			hidden, err = p.hiddenIn(ctx, folders)
		}
		room := int64(mostNamed)
		for _, path := range slices.Concat(paths, hidden) {
			if info, gone := os.Lstat(p.onDisk(path)); gone == nil && info.Size() <= LargestFile {
				room -= info.Size()
			}
			if err == nil && room >= 0 && !filepath.IsAbs(path) {
				err = p.exec(`INSERT OR REPLACE INTO named VALUES (?, ?)`, path, now)
			}
		}
		return err
	})
}

// hiddenIn returns the ignored files in some folders, the nearest first, without
// those that a build or an install makes again.
func (p *Project) hiddenIn(ctx context.Context, folders []string) (files []string, err error) {
	top, err := p.walk(ctx, tree.Options{})
	if err != nil {
		return nil, err
	}
	var queue []string // of ignored folders
	add := func(path string, mode fs.FileMode) {
		if name := filepath.Base(path); name == ".git" || mode.IsDir() && policy.Scratch(name) {
			return
		} else if mode.IsDir() {
			queue = append(queue, path)
		} else {
			files = append(files, path)
		}
	}
	for nodes := slices.Clone(top.Children); len(nodes) > 0; nodes = nodes[1:] {
		n := nodes[0]
		if nodes = append(nodes, n.Children...); n.Omitted != tree.Ignored {
			continue
		} else if among(folders, n.Path) {
			add(n.Path, n.Mode)
			continue
		}
		for _, folder := range folders {
			if under(n.Path, folder) {
				add(folder, fs.ModeDir)
			}
		}
	}
	for i := 0; i < len(queue) && i+len(files) < mostNamedFiles; i++ {
		found, _ := os.ReadDir(p.onDisk(queue[i])) // what cannot be read cannot be saved
		for _, f := range found {
			add(queue[i]+"/"+f.Name(), f.Type())
		}
	}
	return files[:min(len(files), mostNamedFiles)], nil
}
