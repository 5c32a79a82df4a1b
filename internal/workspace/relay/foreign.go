package relay

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/jsonc"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"outrigger/internal/base/config"
)

const largestForeign = 64 << 20 // Claude Code keeps its history in the same file

// A Found is a server in another program's settings. Its texts may hold secrets.
type Found struct {
	config.Server
	Name, File string
	Project    string // the only one in which its host offers it, if there is such
}

// HostFiles returns those of the user's own files, in which hosts keep servers, that exist.
func HostFiles(getenv func(string) string, userHome string) []string {
	in := func(variable, usual, name string) string {
		return filepath.Join(cmp.Or(getenv(variable), filepath.Join(userHome, usual)), name)
	}
	files := []string{
		in("CLAUDE_CONFIG_DIR", "", ".claude.json"), in("CODEX_HOME", ".codex", "config.toml"),
		in("XDG_CONFIG_HOME", ".config", "opencode/opencode.json"), in("XDG_CONFIG_HOME", ".config", "opencode/opencode.jsonc"),
		in("DSH_HOME", ".dsh", "cordis.patch.yml"), in("DSH_HOME", ".dsh", "profiles/web/cordis.patch.yml"), in("DSH_HOME", ".dsh", "profiles/headless/cordis.patch.yml"),
	}
	return slices.DeleteFunc(files, func(path string) bool {
		_, err := os.Stat(path)
		return errors.Is(err, fs.ErrNotExist)
	})
}

// Shown says what it runs or contacts, and which variables and headers it gets, without its secrets.
func (f Found) Shown() string {
	s, _ := Conceal(f.Server)
	return Server{Server: s}.Whole()
}

// Is reports whether f is a server that has been through [Conceal], whatever its switches.
func (f Found) Is(s config.Server, secrets map[string]string) bool {
	own, values := Conceal(f.Server)
	return Server{Server: own}.Whole() == Server{Server: s}.Whole() && own.Folder == s.Folder && maps.Equal(values, secrets)
}

// ReadForeign returns the servers in a host's settings, or in a file with "mcpServers". Ours is
// left out. So is one that cannot be carried over, which the error names.
func ReadForeign(path string) (found []Found, err error) {
	tree, err := readTree(path)
	if err != nil {
		return nil, err
	}
	found, err = serversIn(entriesOf(tree), path, "")
	top, _ := tree.(map[string]any)
	projects, _ := top["projects"].(map[string]any) // where `claude mcp add` puts a server unless told otherwise
	for _, project := range slices.Sorted(maps.Keys(projects)) {
		local, _ := serversIn(entriesOf(projects[project]), path, project) // a mistake in another project is no concern here
		found = append(found, local...)
	}
	return found, err
}

func serversIn(entries map[string]any, path, project string) (found []Found, err error) {
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		var f foreign
		data, _ := json.Marshal(entries[name], jsontext.AllowInvalidUTF8(true)) // a failure leaves nothing to read
		var s config.Server
		problem := errors.New("it is not in a form that is known")
		if json.Unmarshal(data, &f, json.MatchCaseInsensitiveNames(true), exactNumbers()) == nil {
			s, problem = f.server()
		}
		switch {
		case name == "outrigger", problem != nil && s.Off:
		case problem != nil:
			err = errors.Join(err, fmt.Errorf("the server %q in %s is left out, as %w: add it with `outrigger server add`", name, path, problem))
		case project == "":
			found = append(found, Found{s, distinct(name, entries), path, ""})
		default:
			if s.InProject { // it means that project's files, and no other's
				s.InProject, s.Folder = false, project
			}
			found = append(found, Found{s, distinct(name+"-"+filepath.Base(project), nil), path + " › " + project, project})
		}
	}
	return found, err
}

// distinct is a [Slug] that does not give two servers one name, as it would all that are named in Chinese.
func distinct(name string, others map[string]any) string {
	slug := Slug(name)
	if slug == name || others[slug] == nil && !strings.ContainsFunc(name, func(r rune) bool { return r > '~' }) {
		return slug
	}
	return fmt.Sprintf("%.59s-%.2x", slug, sha256.Sum256([]byte(name)))
}

// exactNumbers keeps a number as it was written, since it is to be an argument or a variable.
func exactNumbers() json.Options {
	return json.WithUnmarshalers(json.UnmarshalFromFunc(func(from *jsontext.Decoder, value *any) error {
		if from.PeekKind() == '0' {
			*value = jsontext.Value(nil)
		}
		return errors.ErrUnsupported // so it is read as usual, into that
	}))
}

func readTree(path string) (tree any, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // nothing was written
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), largestForeign))
	if err != nil || len(bytes.TrimSpace(data)) == 0 {
		return nil, err
	}
	switch strings.ToLower(filepath.Ext(path)) {
	case ".toml":
		err = toml.Unmarshal(data, &tree)
	case ".yml", ".yaml":
		err = yaml.Unmarshal(data, &tree)
	default:
		err = json.Unmarshal(jsonc.ToJSON(data), &tree, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), exactNumbers())
	}
	if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok && len(data) < largestForeign {
		return nil, fmt.Errorf("%s is not valid JSON at line %d", path, 1+bytes.Count(data[:min(int(e.ByteOffset), len(data))], []byte("\n")))
	} else if err != nil { // whose text may quote a secret
		return nil, fmt.Errorf("%s is not valid JSON, TOML or YAML, as its name says, or is over 64 MiB", path)
	}
	return tree, nil
}

func entriesOf(tree any) map[string]any {
	entries := map[string]any{}
	top, _ := tree.(map[string]any)
	for _, key := range []string{"mcpServers", "mcp_servers", "mcp", "servers"} {
		if servers, ok := top[key].(map[string]any); ok && key == "mcp" && servers["servers"] != nil {
			return entriesOf(servers)
		} else if ok {
			return servers
		}
	}
	rows, _ := tree.([]any) // dsh's patches, and the rows that they insert
	for _, row := range rows {
		row, _ := row.(map[string]any)
		maps.Copy(entries, entriesOf(row["insert"]))
		if settings, ok := row["config"].(map[string]any); ok && row["name"] == "@deepseek-ai/dsh-mcp-client" {
			settings["disabled"] = row["disabled"] == true
			entries[fmt.Sprint(settings["serverName"])] = settings
		}
	}
	return entries
}

// Slug makes a server's name of any text.
func Slug(text string) string {
	name := strings.Trim(regexp.MustCompile(`[^\w.-]+|_{2,}`).ReplaceAllString(text, "-"), "_.-")
	return fmt.Sprintf("%.64s", cmp.Or(name, "server"))
}
