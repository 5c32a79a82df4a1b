package files

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sync/errgroup"

	"outrigger/internal/workspace/tree"
)

// What one answer holds.
const (
	mostLines, mostBytes, longestLine = 2000, 50 << 10, 2000
	mostPaths                         = 200
	mostMatches, longestMatch         = 100, 300
)

// A View answers questions about a source.
type View struct {
	Source Source
	Root   string                 // under which an absolute path is one of the source's
	Hidden func(path string) bool // the files whose content is never shown; safe for concurrent use
}

// relative returns a path as the source knows it, if it lies there.
func (v View) relative(name string) string {
	if rel, err := filepath.Rel(v.Root, name); err == nil && filepath.IsLocal(rel) {
		name = rel
	}
	return filepath.ToSlash(name)
}

// A Reading asks for some of a file's lines.
type Reading struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitempty" jsonschema:"the first line, from 1"`
	Limit  int    `json:"limit,omitempty" jsonschema:"how many lines"`
}

// Text returns the whole of a file.
func (v View) Text(name string) (string, error) {
	if name = v.relative(name); v.Hidden(name) {
		return "", fmt.Errorf("%s holds credentials, so it is not shown", name)
	}
	return v.text(name)
}

func (v View) text(name string) (string, error) {
	data, err := v.Source.Read(name)
	if err != nil {
		return "", err
	}
	t, err := decode(data)
	if err != nil {
		return "", fmt.Errorf("reading %s: %w", name, err)
	}
	return t.body, nil
}

// Read returns numbered lines, and says how to go on if there are more.
func (v View) Read(in Reading) (string, error) {
	body, err := v.Text(in.Path)
	if err != nil {
		return "", err
	}
	first, limit := max(in.Offset, 1), min(cmp.Or(max(in.Limit, 0), mostLines), mostLines)
	var out strings.Builder
	total, last := 0, 0
	for line := range strings.Lines(body) {
		if total++; total >= first && total-first < limit && out.Len() < mostBytes {
			fmt.Fprintf(&out, "%d: %s\n", total, shown(line, longestLine))
			last = total
		}
	}
	switch {
	case total == 0:
		return "(The file is empty.)", nil
	case last == 0:
		return "", fmt.Errorf("%s has only %d lines", in.Path, total)
	case last < total:
		fmt.Fprintf(&out, "(Lines %d-%d of %d. Go on with offset %d.)", first, last, total, last+1)
	}
	return out.String(), nil
}

// A Globbing asks for the names of files.
type Globbing struct {
	Pattern string `json:"pattern" jsonschema:"such as src/**/*.go; without a slash it matches a name in any folder"`
}

// Glob lists the files that fit a pattern.
func (v View) Glob(ctx context.Context, in Globbing) (string, error) {
	paths, err := v.list(ctx, "", in.Pattern)
	if err != nil || len(paths) == 0 {
		return "No file matches. Those that git ignores are left out.", err
	}
	return bounded(paths, mostPaths), nil
}

// list returns the files at or under a path that fit a glob.
func (v View) list(ctx context.Context, under, glob string) ([]string, error) {
	under, glob = path.Clean(v.relative(under)), strings.TrimPrefix(v.relative(glob), "./")
	named, _ := doublestar.SplitPattern(glob)
	if under != "." {
		named = under
	}
	if filepath.IsAbs(glob) || !filepath.IsLocal(under) {
		return nil, fmt.Errorf("only what is in %s can be searched", v.Root)
	} else if !strings.Contains(glob, "/") {
		glob = "**/" + cmp.Or(glob, "*")
	}
	if !doublestar.ValidatePattern(glob) {
		return nil, fmt.Errorf("%q is not a valid glob", glob)
	}
	paths, err := v.listAround(ctx, named)
	return slices.DeleteFunc(slices.Clone(paths), func(p string) bool {
		rest, within := strings.CutPrefix(p, under+"/")
		return !within && under != "." && p != under || !doublestar.MatchUnvalidated(glob, p) && !doublestar.MatchUnvalidated(glob, rest)
	}), err
}

// listAround lists the source, or else the git worktree within it that a path leads into,
// since the repository around a worktree ignores it.
func (v View) listAround(ctx context.Context, name string) ([]string, error) {
	disk, onDisk := v.Source.(Disk)
	root, _ := filepath.EvalSymlinks(disk.Root) // listing it says what is wrong
	for dir := name; onDisk && filepath.IsLocal(dir) && dir != "."; dir = path.Dir(dir) {
		if top := filepath.Join(root, dir); tree.Main(top) != top {
			paths, err := Disk{Root: top}.List(ctx)
			for i := range paths {
				paths[i] = dir + "/" + paths[i]
			}
			return paths, err
		}
	}
	return v.Source.List(ctx)
}

// A Grepping asks for the lines that match.
type Grepping struct {
	Pattern string `json:"pattern" jsonschema:"a regular expression (RE2); begin with (?i) to ignore case"`
	Path    string `json:"path,omitempty" jsonschema:"a file or folder to keep to"`
	Glob    string `json:"glob,omitempty" jsonschema:"such as *.go"`
}

// Grep returns matching lines, as PATH:LINE: TEXT.
func (v View) Grep(ctx context.Context, in Grepping) (string, error) {
	re, err := regexp.Compile(in.Pattern)
	if err != nil {
		return "", err
	}
	paths, err := v.list(ctx, in.Path, in.Glob)
	if err != nil {
		return "", err
	} else if len(paths) == 0 && in.Path != "" && in.Glob == "" { // it may be a file that git ignores
		if _, err := v.Text(in.Path); err != nil {
			return "", fmt.Errorf("there is nothing to search, and what git ignores is left out: %w", err)
		}
		paths = []string{v.relative(in.Path)}
	}
	var lines []string
	for batch := range slices.Chunk(paths, 256) { // in order, so that the search can stop early
		found := make([][]string, len(batch))
		var group errgroup.Group
		group.SetLimit(runtime.GOMAXPROCS(0))
		for i, name := range batch {
			group.Go(func() error {
				found[i] = v.matches(re, name)
				return ctx.Err()
			})
		}
		if err := group.Wait(); err != nil {
			return "", err
		}
		if lines = append(lines, slices.Concat(found...)...); len(lines) > mostMatches {
			return strings.Join(lines[:mostMatches], "\n") + "\n(There are more. Narrow the search.)", nil
		}
	}
	return cmp.Or(strings.Join(lines, "\n"), "No line matches."), nil
}

func (v View) matches(re *regexp.Regexp, name string) (lines []string) {
	body, err := v.text(name)
	if literal, _ := re.LiteralPrefix(); err != nil || !strings.Contains(body, literal) {
		return nil // what is not text has no lines
	}
	number := 0
	for line := range strings.Lines(body) {
		if number++; len(lines) <= mostMatches && re.MatchString(strings.TrimRight(line, "\r\n")) {
			lines = append(lines, fmt.Sprintf("%s:%d: %s", name, number, shown(line, longestMatch)))
		}
	}
	if lines != nil && v.Hidden(name) {
		return nil
	}
	return lines
}

func bounded(lines []string, most int) string {
	if len(lines) > most {
		lines = append(lines[:most], fmt.Sprintf("(And %d more. Narrow the pattern.)", len(lines)-most))
	}
	return strings.Join(lines, "\n")
}
