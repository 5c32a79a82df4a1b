package memory

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/cespare/xxhash/v2"

	"outrigger/internal/workspace/tree"
)

// An Anchor is a file, or a symbol in one, that a record names, as it then was.
type Anchor struct {
	Path   string `json:"path"` // from the root
	Symbol string `json:"symbol,omitempty"`
	Digest string `json:"digest"`
}

func (a Anchor) name() string {
	if a.Symbol != "" {
		return a.Symbol
	}
	return path.Base(a.Path)
}

const (
	mostAnchors = 8
	largestFile = 2 << 20 // of a larger one, only the size counts
)

// namedIn keeps the anchors that a text could have been given. Those from elsewhere, as in
// an import, would otherwise be a way to show a model words that no one reviewed.
func namedIn(text string, anchors []Anchor) []Anchor {
	anchors = slices.DeleteFunc(slices.Clone(anchors), func(a Anchor) bool {
		clean, err := screen(a.Path + " " + a.Digest)
		return err != nil || clean != a.Path+" "+a.Digest || !filepath.IsLocal(a.Path) || !strings.Contains(text, a.name())
	})
	if len(anchors) == 0 {
		return nil
	}
	return anchors[:min(len(anchors), mostAnchors)]
}

// names returns what in a text may be a path, and what may be a symbol: a name in backticks,
// before a bracket, or of several parts.
func names(text string) (paths, symbols []string) {
	for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return !inWord(r) && !strings.ContainsRune("./\\-@~", r) }) {
		field = strings.TrimRight(strings.ReplaceAll(field, `\`, "/"), "./")
		if strings.ContainsAny(field, "./") || strings.HasSuffix(field, "file") && unicode.IsUpper(rune(field[0])) {
			paths = append(paths, field)
		}
		name := field[strings.LastIndexByte(field, '.')+1:]
		marked := strings.Contains(text, "`"+field+"`") || strings.Contains(text, field+"(") || len(partsOf([]rune(name))) > 1
		if marked && len(name) > 2 && !strings.ContainsAny(field, "/-@~") {
			symbols = append(symbols, name)
		}
	}
	return paths, symbols
}

// files reads a work tree, each file once.
type files struct {
	root     *os.Root // so that no link leads out of it
	shielded func(path string) bool
	texts    map[string]string
}

func (p *Project) files() (*files, error) {
	f := &files{shielded: func(string) bool { return false }, texts: map[string]string{}}
	var err error
	if p.library.Shielded != nil {
		if f.shielded, err = p.library.Shielded(p.Root); err != nil {
			return nil, err
		}
	}
	f.root, err = os.OpenRoot(p.Root)
	return f, err
}

// read returns a file's text, whatever its line endings, and never an empty one if it is there.
func (f *files) read(name string) string {
	text, known := f.texts[name]
	if known {
		return text
	}
	switch info, err := f.root.Lstat(name); {
	case err != nil:
	case !info.Mode().IsRegular() || f.shielded(filepath.ToSlash(filepath.Join(f.root.Name(), name))):
		text = "\n" // all that counts is that it is there
	case info.Size() > largestFile:
		text = fmt.Sprintln(info.Size())
	default:
		data, _ := f.root.ReadFile(name) // one that cannot be read has changed
		text = strings.ReplaceAll(string(data), "\r\n", "\n") + "\n"
	}
	f.texts[name] = text
	return text
}

// digest sums up a file or a symbol as it now is. It is empty if that is gone.
func (f *files) digest(name, symbol string) string {
	text := f.read(name)
	if symbol != "" {
		text = declaration(text, symbol)
	}
	if text == "" {
		return ""
	}
	return fmt.Sprintf("%x", xxhash.Sum64String(text))
}

// declaration returns the least indented lines that name a symbol, with what is indented
// under them. In nearly any language that is where it is declared, and it takes no parser.
func declaration(text, symbol string) string {
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
	var found strings.Builder
	least, inside := len(text), false
	for line := range strings.Lines(text) {
		code := strings.TrimSpace(line)
		if code == "" || strings.HasPrefix(code, "//") || strings.HasPrefix(code, "# ") || strings.HasPrefix(code, "* ") {
			continue
		}
		depth := indent(line)
		inside = inside && (depth > least || code[0] == '{' || code[0] == ')')
		if !inside && depth <= least && strings.Contains(code, symbol) && slices.Contains(strings.FieldsFunc(code, func(r rune) bool { return !inWord(r) }), symbol) {
			if depth < least {
				found.Reset()
			}
			least, inside = depth, true
		}
		if inside {
			found.WriteString(code + "\n")
		}
	}
	return found.String()
}

// anchor ties a text to the files and symbols that it names, and that are there.
func (p *Project) anchor(ctx context.Context, text string) (anchors []Anchor, err error) {
	paths, symbols := names(text)
	if len(paths)+len(symbols) == 0 {
		return nil, nil
	}
	f, err := p.files()
	if err != nil {
		return nil, err
	}
	defer f.root.Close() //nolint:errcheck // nothing was written
	add := func(name, symbol string) bool {
		a := Anchor{name, symbol, f.digest(name, symbol)}
		if a.Digest != "" && !slices.Contains(anchors, a) {
			anchors = append(anchors, a)
		}
		return a.Digest != ""
	}
	for i, name := range paths {
		if inside, ok := tree.Within(p.Root, name); ok {
			paths[i] = inside
		}
	}
	if paths = slices.DeleteFunc(paths, func(name string) bool { return add(path.Clean(name), "") }); len(paths) > 0 {
		for _, name := range p.endingIn(ctx, paths) {
			add(name, "")
		}
	}
	named := slices.Clone(anchors)
	symbols = slices.DeleteFunc(symbols, func(symbol string) bool {
		return slices.ContainsFunc(named, func(file Anchor) bool { return add(file.Path, symbol) })
	})
	if len(symbols) > 0 && p.library.Locate != nil {
		declared := p.library.Locate(ctx, p.Root, symbols)
		for _, symbol := range symbols {
			add(declared[symbol], symbol)
		}
	}
	return namedIn(text, anchors), nil
}

// endingIn returns the files that some shortened paths stand for, where only one fits.
func (p *Project) endingIn(ctx context.Context, endings []string) (found []string) {
	all, _, _ := tree.List(ctx, p.Root) // too large a folder gives fewer anchors
	byName := map[string][]string{}
	for _, e := range all {
		byName[e.Name()] = append(byName[e.Name()], e.Path)
	}
	for _, ending := range endings {
		fits := slices.DeleteFunc(slices.Clone(byName[path.Base(ending)]), func(name string) bool { return !strings.HasSuffix(name, "/"+ending) })
		if len(fits) == 1 {
			found = append(found, fits[0])
		}
	}
	return found
}

// checked marks the records whose anchors no longer hold. It passes an error on.
func (p *Project) checked(found []Record, err error) ([]Record, error) {
	if err != nil || !slices.ContainsFunc(found, func(r Record) bool { return len(r.Anchors) > 0 }) {
		return found, err
	}
	f, err := p.files()
	if err != nil {
		return nil, err
	}
	for i, r := range found {
		var reasons []string
		for _, a := range r.Anchors {
			if now := f.digest(a.Path, a.Symbol); now == "" {
				reasons = append(reasons, a.name()+" is gone")
			} else if now != a.Digest {
				reasons = append(reasons, a.name()+" has changed")
			}
		}
		found[i].Stale = strings.Join(reasons, ", ")
	}
	return found, f.root.Close()
}
