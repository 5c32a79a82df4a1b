package guard

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"outrigger/internal/base/policy"
	"outrigger/internal/base/shell"
	"outrigger/internal/base/tool"
	"outrigger/internal/workspace/shield"
	"outrigger/internal/workspace/worktree"
)

// command judges every path that one command names.
func (t *trial) command(c *shell.Command, effect policy.Effect) {
	note := func(path string, u use, e exposure) {
		if f := t.path(c.Dir, path, u, e); f.Rule != "" {
			t.Tighten(f.About(c))
		}
	}
	for _, pair := range c.Env {
		_, value, _ := strings.Cut(pair, "=")
		note(value, reads, named)
	}
	for _, path := range c.Mentions {
		note(path, reads, handed)
	}
	for _, path := range c.Reads {
		note(path, reads, shown)
	}
	for _, path := range c.Writes {
		note(path, writes, changed)
	}
	u, exposures := useOf(c, effect), t.exposures(c)
	for i, a := range c.Args {
		if shell.Among(a.Option, "--include --filter -g --glob --iglob") {
			if f := t.filter(a.Value, exposures[i]); f.Rule != "" {
				t.Tighten(f.About(c))
			}
			continue
		}
		if len(a.Option) > 2 && a.Option[1] != '-' && strings.ContainsAny(a.Option, `./\`) { // -oFILE, -xzfFILE
			note(a.Option[2:], u, named)
			note(strings.TrimLeftFunc(a.Option[1:], unicode.IsLetter), u, named)
		}
		if u == mayWrite && strings.ContainsAny(a.Value, " \n") && !shell.IsAbs(a.Value) { // a message, which may speak of any file
			note(a.Value, reads, exposures[i])
			continue
		}
		for _, path := range pathsIn(a.Value) {
			note(path, t.skillUse(c, path, u), exposures[i])
		}
	}
	for _, place := range t.searched(c) {
		note(place, searches, named)
	}
	if f := t.sweeps(c); f.Rule != "" {
		t.Tighten(f.About(c))
	}
	for _, path := range quotedInCode(c) {
		note(path, reads, quoted)
	}
	for _, path := range slices.Concat(c.Writes, t.changedBy(c)) {
		if path = t.absolute(c.Dir, path); !strings.Contains(path, shell.Unknown) {
			t.Changes = append(append(t.Changes, path), t.expand(path)...)
		}
		if isWorktree(path) {
			t.Tighten(ask(ownWorktree, "A worktree may hold work that nothing else does. The action exit of "+tool.Prefix+"team removes one that does not.").About(c))
		}
	}
	if c.Name == "git" && effect >= policy.Changes && !strings.Contains(c.Dir, shell.Unknown) {
		t.Repositories = append(t.Repositories, c.Dir)
		if c.Subcommand() == "stash" && strings.Contains(form(c.Dir), "/"+worktree.Folder+"/") {
			t.Tighten(forbid(ownWorktree, "Every worktree shares the user's stash, so this could take their work. Commit instead.").About(c))
		}
	}
}

// isWorktree reports whether a path is one of our worktrees, or the folder of them all.
func isWorktree(path string) bool {
	place := form(filepath.Clean(path))
	at := strings.LastIndex(place, "/"+worktree.Folder+"/")
	return at >= 0 && strings.Count(place[at+len(worktree.Folder)+2:], "/") <= 1
}

func useOf(c *shell.Command, effect policy.Effect) use {
	switch {
	case shell.Among(c.Name, "rm rmdir mv cp ln rsync chmod chown"):
		return mayMove
	case effect == policy.Looks, c.Name == "mkdir", c.Name == "git" && c.Subcommand() == "add":
		return reads
	}
	return mayWrite
}

// pathsIn returns a word, and each path that it may hold: of=FILE, @FILE, HEAD:FILE,
// FILE:/mount. Any word may be a path, unless it is an address.
func pathsIn(word string) []string {
	const most = 4
	if scheme, rest, found := strings.Cut(word, "://"); found && scheme == "file" {
		return []string{rest}
	} else if found {
		return nil
	}
	if shell.IsAbs(word) && word[0] != '/' || strings.ContainsAny(word, " \n") || !strings.ContainsAny(word, "=@:") {
		return []string{word}
	}
	parts := strings.FieldsFunc(word, func(r rune) bool { return r == '=' || r == '@' || r == ':' })
	return append([]string{word}, parts[:min(len(parts), most)]...)
}

// exposures returns what c does with each of its arguments.
func (t *trial) exposures(c *shell.Command) []exposure {
	all, usual := make([]exposure, len(c.Args)), exposureOf(c)
	skipped := leadingWords(c)
	for i, a := range c.Args {
		switch {
		case a.Option == "" && skipped > 0:
			skipped--
		case c.Name == "git" && strings.HasPrefix(a.Value, ":") && strings.ContainsAny(a.Value, "!^("): // it leaves files out
		case loads(a.Option), a.Value != "" && a.IsAmong("-e --regexp --expression -m --message -S -G --grep") && usual != changed,
			a.Option == "-i" && c.Name != "base64", a.Option == "-x", a.Option == "-E":
		case usual == handed && i > 0 && c.Args[i-1].Value == "" && loads(c.Args[i-1].Option):
		case usual == shown && strings.ContainsAny(a.Value, " \n"), usual == shown && c.Name == "curl" && !strings.Contains(a.Value, "@") && !strings.HasPrefix(a.Value, "file:"):
			all[i] = handed // text, most likely
		default:
			all[i] = usual
		}
	}
	// Setting a project up from its example shows nothing, and overwrites nothing.
	if pair := c.Operands(); c.Name == "cp" && len(pair) == 2 && c.Args[len(c.Args)-1].Option == "" {
		all[len(all)-1] = changed
		if _, exists := t.locate(t.absolute(c.Dir, pair[1])); shield.Blank(filepath.ToSlash(pair[0])) && (!exists || c.Has("-n --no-clobber")) {
			all[len(all)-1] = named
		}
	}
	return all
}

// leadingWords returns how many of c's operands come before its files.
func leadingWords(c *shell.Command) (n int) {
	if c.Name == "git" {
		n++
	}
	given := c.Has("-f --file --from-file --files") || c.Has("-e --regexp --expression") && !shell.Among(c.Name, "jq yq")
	if !given && (shell.Among(c.Name, matchers) || c.Name == "git" && c.Subcommand() == "grep") {
		n++
	}
	if c.Name == "yq" && shell.Among(c.Subcommand(), "e eval") {
		n++
	}
	for _, a := range c.Args {
		if shell.Among(a.Option, "--arg --argjson") {
			n += 2
		}
	}
	return n
}

func files(c *shell.Command) []string {
	operands := c.Operands()
	return operands[min(leadingWords(c), len(operands)):]
}

// searched returns the folders of which c reads everything.
func (t *trial) searched(c *shell.Command) []string {
	if !descends(c) || c.Piped && len(files(c)) == 0 && shell.Among(c.Name, "rg ag") {
		return nil
	}
	places := files(c)
	if c.Name == "git" { // whose wildcards reach any depth, and which searches here if it is given only revisions
		places = slices.DeleteFunc(places, func(place string) bool {
			_, exists := t.locate(t.absolute(c.Dir, place))
			return !exists
		})
	}
	if len(places) > 0 {
		return places
	}
	return []string{"."}
}

// changedBy returns the paths that c is known to write or remove.
func (t *trial) changedBy(c *shell.Command) []string {
	switch name, all := programOf(c), files(c); {
	case shell.Among(name, "rm unlink shred tee truncate touch git-rm"), name == "sed" && c.Has("-i --in-place"):
		return all
	case name == "git-clean" && c.Has("-x -X") && !c.Has("-n --dry-run"):
		if len(all) == 0 {
			return []string{"."}
		}
		return all
	case shell.Among(name, "mv git-mv") && len(all) > 1:
		return slices.Concat(all[:len(all)-1], t.destinations(c.Dir, all))
	case shell.Among(name, "cp ln install") && len(all) > 1:
		return t.destinations(c.Dir, all)
	}
	return nil
}

// destinations returns where operands are put by the last of them, which may be a folder.
func (t *trial) destinations(dir string, operands []string) (paths []string) {
	last := operands[len(operands)-1]
	if _, info := t.inspect(t.absolute(dir, last)); info == nil || !info.IsDir() {
		return []string{last}
	}
	for _, source := range operands[:len(operands)-1] {
		paths = append(paths, strings.TrimSuffix(last, "/")+"/"+filepath.Base(source))
	}
	return paths
}

// quotedInCode returns the strings in an inline script, where it would name a file.
func quotedInCode(c *shell.Command) (paths []string) {
	if !shell.Among(c.Name, shell.Interpreters) {
		return nil
	}
	for _, code := range append([]string{c.Input}, c.Words[1:]...) {
		pieces := strings.FieldsFunc(code, func(r rune) bool { return r == '\'' || r == '"' })
		for _, piece := range pieces {
			if len(pieces) > 1 && !strings.ContainsAny(piece, " \n(),") {
				paths = append(paths, piece)
			}
		}
	}
	return paths
}
