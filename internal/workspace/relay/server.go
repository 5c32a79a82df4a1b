// Package relay connects to other people's MCP servers, once for all agents, and passes
// calls on to them.
//
// A server starts when one of its tools is first called. What it offers is kept on disk, so
// that neither a search nor a hook has to start it.
package relay

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"mvdan.cc/sh/v3/shell"

	"outrigger/internal/base/config"
	"outrigger/internal/base/store"
	"outrigger/internal/base/tool"
)

const listVersion = 1

// A Server is one that is configured, as a folder sees it.
type Server struct {
	config.Server
	Name    string
	Own     bool   // it is the project's, and not the user's
	Project string // the top of the project that this copy serves; empty if one serves all
	From    string // where that project's settings are, which for a worktree is elsewhere
}

// NeedsProject reports whether each project has its own copy.
func (s Server) NeedsProject() bool {
	return s.Own || s.InProject || slices.ContainsFunc(s.texts(), func(text string) bool { return strings.Contains(text, projectMark) })
}

// NeedsTrust reports whether it runs in the project's folder, whose files can then change
// what a launcher such as npx runs.
func (s Server) NeedsTrust() bool { return s.Own || s.InProject }

func (s Server) texts() []string {
	return slices.Concat(s.Command, []string{s.URL}, slices.Collect(maps.Values(s.Env)), slices.Collect(maps.Values(s.Headers)))
}

// Owner is the name of its secrets in the vault. A project cannot borrow the user's by taking a name.
func (s Server) Owner() string {
	if s.Own {
		return s.Name + " in " + s.From
	}
	return s.Name
}

// key changes with whatever calls for another connection.
func (s Server) key() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q %q %q %q %t", s.Owner(), s.Project, s.Folder, s.Command, s.URL, s.Transport, s.Env, s.Headers, s.InProject))
	return fmt.Sprintf("%s-%x", s.Name, sum[:12])
}

// Same reports whether one connection serves both.
func (s Server) Same(other Server) bool { return s.key() == other.key() }

// Target says what is run or contacted, for a person to read.
func (s Server) Target() string {
	words := slices.Clone(s.Command)
	for i, word := range words {
		if word == "" || strings.ContainsFunc(word, func(r rune) bool { return r <= ' ' || r == '"' || r == '\'' }) {
			words[i] = fmt.Sprintf("%q", word)
		}
	}
	return strings.Join(words, " ") + s.URL
}

// Shown is [Server.Target] without what may be a secret.
func (s Server) Shown() string {
	s.Server, _ = Conceal(s.Server)
	return s.Target()
}

// Whole is [Server.Target] with the variables and headers, for a server that holds no secret yet.
func (s Server) Whole() string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		words = append(words, fmt.Sprintf("%s=%q", name, s.Env[name]))
	}
	words = append(words, s.Target())
	for _, name := range slices.Sorted(maps.Keys(s.Headers)) {
		words = append(words, fmt.Sprintf("--header %q", name+": "+s.Headers[name]))
	}
	return strings.Join(words, " ")
}

// A Tool is one that a server offers.
type Tool struct {
	Name        string         `json:"name"`
	Description string         `json:"description"`
	Schema      jsontext.Value `json:"schema,omitzero"`
	ReadOnly    bool           `json:"read_only,omitzero"` // by the server's own account
}

// Name returns what a model calls a server's tool.
func Name(server, name string) string { return tool.OutsidePrefix + server + "__" + name }

// Split undoes [Name].
func Split(full string) (server, name string, ok bool) {
	rest, outside := strings.CutPrefix(full, tool.OutsidePrefix)
	server, name, ok = strings.Cut(rest, "__")
	return server, name, ok && outside
}

func (s Server) listPath(home string) string {
	return filepath.Join(home, "servers", s.key()+".json")
}

// Offered returns the tools that the server had when it last ran, and whether it ever has.
func (s Server) Offered(home string) (tools []Tool, known bool) {
	found, err := store.ReadJSON(s.listPath(home), listVersion, &tools)
	return tools, found && err == nil // the server can always be asked again
}

// Words splits a line as a shell would. References stay, to be filled in when the server starts.
func Words(line string) ([]string, error) {
	if strings.HasPrefix(line, "https://") || strings.HasPrefix(line, "http://") {
		return []string{line}, nil
	}
	const mark = "\uE000" // stands for a reference's dollar sign
	words, err := shell.Fields(strings.ReplaceAll(line, "${", mark+"{"), func(name string) string {
		return map[bool]string{true: "${" + name + "}"}[name != "IFS"]
	})
	if err != nil {
		return nil, errors.New("the command must be one program and its arguments: check its quotes")
	}
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, mark, "$")
	}
	return words, nil
}

// Describe returns the server that a person means by an address or the words of a command,
// with variables as NAME=VALUE or NAME, and headers as NAME: VALUE.
func Describe(words, env, headers []string) (s config.Server, _ error) {
	if len(words) == 1 && (strings.HasPrefix(words[0], "https://") || strings.HasPrefix(words[0], "http://")) {
		s.URL = words[0]
	} else {
		s.Command, s.InProject = words, relative(words)
	}
	s.Env, s.Headers = map[string]string{}, map[string]string{}
	for _, pair := range env {
		name, value, given := strings.Cut(pair, "=")
		if name = strings.TrimSpace(name); !given {
			value = "${" + name + "}"
		}
		if s.Env[name] = value; reference().FindString("${"+name+"}") != "${"+name+"}" {
			return s, errors.New("give a variable as NAME=VALUE, or as NAME to pass yours on")
		}
	}
	for _, pair := range headers {
		name, value, given := strings.Cut(pair, ":")
		if s.Headers[strings.TrimSpace(name)] = strings.TrimSpace(value); !given {
			return s, errors.New("give a header as NAME: VALUE")
		}
	}
	return s, nil
}
