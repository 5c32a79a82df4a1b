package skill

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"outrigger/internal/base/archive"
	"outrigger/internal/base/process"
)

const longestClone = 5 * time.Minute

// A Source is where skills are installed from.
type Source struct {
	Git    string `json:"git,omitempty"`  // a repository's address
	Ref    string `json:"ref,omitempty"`  // its branch or tag
	Local  string `json:"path,omitempty"` // or a folder or archive, absolute
	Within string `json:"within,omitempty"`
}

func (s Source) String() string {
	return strings.TrimSuffix(strings.TrimSuffix(s.Git+s.Local+"#"+s.Ref, "#")+" "+s.Within, " ")
}

// ParseSource reads what a user would paste: a folder, an archive, a git address with an
// optional #ref, OWNER/REPO[@SKILL], or a page of skills.sh or GitHub. It may name one skill.
func ParseSource(text, folder string) (s Source, names []string, err error) {
	text = strings.TrimSpace(text)
	local := text
	if !filepath.IsAbs(local) {
		local = filepath.Join(folder, text)
	}
	if _, err := os.Stat(local); err == nil && text != "" {
		if filepath.Base(local) == File {
			local = filepath.Dir(local)
		}
		return Source{Local: local}, nil, nil
	}
	unknown := fmt.Errorf("%q is no folder, archive, git address or OWNER/REPO", text)
	text, s.Ref, _ = strings.Cut(text, "#")
	if strings.HasPrefix(text, "skills.sh/") || strings.HasPrefix(text, "github.com/") {
		text = "https://" + text
	}
	github := func(parts []string) string { return "https://github.com/" + parts[0] + "/" + parts[1] }
	u, err := url.Parse(text)
	switch {
	case text == "" || strings.ContainsAny(text[:1], `-./~\`) || strings.Contains(text, "::"):
		return s, nil, unknown
	case !strings.Contains(text, "://") && strings.Contains(text, "@") && strings.Contains(text, ":"): // user@host:path
		s.Git = text
		return s, nil, nil
	case err != nil:
		return s, nil, unknown
	}
	parts, name := strings.Split(strings.Trim(u.Path, "/"), "/"), ""
	switch site := strings.TrimPrefix(strings.ToLower(u.Host), "www."); {
	case u.User != nil && u.Scheme != "ssh":
		return s, nil, errors.New("the address holds a credential, which would be saved with it: leave that to git's credential helper")
	case u.Scheme == "" && len(parts) == 2:
		parts[1], name, _ = strings.Cut(parts[1], "@")
		s.Git = github(parts)
	case site == "skills.sh" && len(parts) >= 2:
		s.Git, name = github(parts), strings.Join(parts[2:], "/")
	case site == "github.com" && len(parts) >= 4 && (parts[2] == "tree" || parts[2] == "blob"):
		s.Git, s.Ref = github(parts), parts[3]
		s.Within = strings.TrimSuffix(strings.TrimSuffix(strings.Join(parts[4:], "/"), File), "/")
	case slices.Contains([]string{"https", "ssh", "file"}, u.Scheme):
		s.Git = text
	case u.Scheme == "http" || u.Scheme == "git":
		return s, nil, fmt.Errorf("anyone on the way could change what comes over %s: use https or ssh", u.Scheme)
	default:
		return s, nil, unknown
	}
	return s, strings.Fields(name), nil
}

// fetch returns a folder that holds the source, using scratch if it needs one.
func (s Source) fetch(ctx context.Context, scratch string) (dir, commit string, err error) {
	if s.Git == "" {
		if info, err := os.Stat(s.Local); err != nil || info.IsDir() {
			return s.Local, "", err
		} else if !info.Mode().IsRegular() {
			return "", "", errors.New("it is neither a folder nor an ordinary file")
		}
		return scratch, "", archive.Unpack(s.Local, scratch, archive.Limits{Bytes: 256 << 20, Entries: 20_000})
	}
	ctx, cancel := context.WithTimeout(ctx, longestClone)
	defer cancel()
	git := func(args ...string) (string, error) {
		env := append(os.Environ(), "GIT_TERMINAL_PROMPT=0", "GIT_ALLOW_PROTOCOL=https:ssh:file", "GIT_LFS_SKIP_SMUDGE=1")
		said, err := process.Command(ctx, env, "git", append([]string{"-c", "core.hooksPath=" + os.DevNull, "-c", "core.autocrlf=false"}, args...)...).CombinedOutput()
		if err != nil {
			return "", fmt.Errorf("git failed (%w): %.1000s", errors.Join(ctx.Err(), err), strings.TrimSpace(string(said)))
		}
		return strings.TrimSpace(string(said)), nil
	}
	clone := []string{"clone", "--quiet", "--depth=1", "--no-recurse-submodules"}
	if s.Ref != "" {
		clone = append(clone, "--branch="+s.Ref)
	}
	if _, err = git(append(clone, "--", s.Git, scratch)...); err == nil {
		commit, err = git("--git-dir="+filepath.Join(scratch, ".git"), "rev-parse", "HEAD")
	}
	return scratch, commit, err
}
