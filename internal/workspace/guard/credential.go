package guard

import (
	"io/fs"
	"path/filepath"
	"strings"

	"outrigger/internal/base/policy"
	"outrigger/internal/base/shell"
)

// An exposure is what would become of a credential file at some path.
type exposure uint8

const (
	named   exposure = iota // nothing: it is listed or tested, or loaded by the program that it is for
	handed                  // it goes to a program of which we know nothing, unless the word is no file at all
	quoted                  // a script that we cannot read may open it
	sourced                 // the shell takes its values
	removed
	shown // or copied, or sent
	changed
)

func (t *trial) covers(path string) bool { return t.Credential(filepath.ToSlash(filepath.Clean(path))) }

// shield judges a path under its own name, and under that of what it leads to.
func (t *trial) shield(path, written, resolved string, info fs.FileInfo, e exposure) policy.Finding {
	isFolder := info != nil && info.IsDir()
	if isFolder { // a Python environment may be called ".env"
		written, resolved = written+"/*", resolved+"/*"
	}
	if !t.covers(written) && !t.covers(resolved) {
		if e == shown && (!isFolder || strings.HasPrefix(form(written), form(t.UserHome)+".")) {
			return t.wildcard(path, written)
		}
		return policy.Finding{}
	}
	const advice = " Use an example file if there is one, or ask the user for what you need."
	switch {
	case e == shown:
		return forbid(credential, path+" holds credentials, which an agent may not read."+advice)
	case e == changed:
		return forbid(credential, path+" holds credentials, which only the user may change. Tell them the change that you need.")
	case e == sourced:
		return ask(credential, "This command loads the credentials in "+path+" into the shell, where any command can print them.")
	case info == nil:
		return policy.Finding{}
	case e == handed:
		return forbid(credential, path+" holds credentials, which an agent may not hand to a program."+advice)
	case e == removed:
		return ask(credential, "This command removes "+path+", which holds credentials.")
	}
	return ask(credential, "This script may read "+path+", which holds credentials.")
}

// wildcard asks if a pattern takes in a credential file among others.
func (t *trial) wildcard(path, pattern string) policy.Finding {
	if name := filepath.Base(pattern); strings.HasPrefix(name, ".") && isWild(name) && t.covers(strings.Trim(name, "*")) {
		return forbid(credential, path+" stands for files that hold credentials, which an agent may not read.")
	}
	if strings.HasSuffix(pattern, "/**") { // all that find finds, which a sweep judges
		return policy.Finding{}
	}
	for _, match := range t.expand(pattern) {
		if t.covers(match) {
			if _, info := t.inspect(match); info != nil && !info.IsDir() {
				return ask(credential, path+" takes in "+filepath.Base(match)+", which holds credentials. A narrower pattern would not.")
			}
		}
	}
	return policy.Finding{}
}

// filter judges a glob that picks the files of a search.
func (t *trial) filter(glob string, e exposure) policy.Finding {
	name := glob[strings.LastIndexByte(glob, '/')+1:]
	if t.Credential == nil || e == named || strings.HasPrefix(glob, "!") || !t.covers(name) && !t.covers(strings.Trim(name, "*")) {
		return policy.Finding{}
	}
	return forbid(credential, glob+" stands for files that hold credentials, which an agent may not read.")
}

// Lists of programs, by what they do with the files that they are given.
const (
	namers = "ls stat test [ du tree echo printf cd pushd mkdir touch chmod chown find fd realpath readlink basename dirname wc file which " +
		"md5sum sha1sum sha256sum shasum ssh ssh-add ssh-keygen dotenv dotenvx env-cmd direnv keytool jarsigner apksigner"
	showers = "cat head tail less more bat nl tac rev cut sort uniq paste column fold diff cmp comm od xxd hexdump strings base64 base32 zcat " +
		"vi vim nano code " + copiers
	copiers = "cp mv ln scp rsync tar zip gzip dd curl nc"
	// These take a pattern or a program before their files.
	matchers = "grep egrep fgrep zgrep rg ag sed awk gawk jq yq"
)

// patches are the options with which git's log shows lines.
const patches = "-p -u -c -U -W -L --patch --patch-with-stat --patch-with-raw --unified --cc --dd --binary --word-diff --color-words --diff-merges --remerge-diff"

// exposureOf returns what c does with the files that it is given.
func exposureOf(c *shell.Command) exposure {
	switch sub := c.Subcommand(); {
	case shell.Among(c.Name, namers), showsNoLines(c), c.Name == "git" && (shell.Among(sub, "status check-ignore ls-files update-index config branch reset") ||
		sub == "log" && !c.Has(patches) || sub == "rm" && c.Has("--cached") || sub == "restore" && c.Has("--staged")):
		return named
	case shell.Among(c.Name, showers), shell.Among(c.Name, matchers), c.Name == "git" && shell.Among(sub, "show diff diff-tree diff-index log whatchanged format-patch blame annotate grep cat-file"):
		return shown
	case shell.Among(c.Name, "tee truncate"):
		return changed
	case shell.Among(c.Name, "rm unlink shred"):
		return removed
	case shell.Among(c.Name, "source ."):
		return sourced
	}
	return handed
}

// loads reports whether an option's value is a file that its program uses, or leaves
// out, without showing it.
func loads(option string) bool {
	option = strings.ToLower(option)
	for word := range strings.FieldsSeq("env key cert config identity credential secret state netrc ignore exclude") {
		if strings.Contains(option, word) {
			return true
		}
	}
	return false
}
