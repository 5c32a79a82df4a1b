package relay

import (
	"bytes"
	"cmp"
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

// foreign is a server in any host's words.
type foreign struct {
	Command     any            `json:"command"` // a program, or a list with its arguments
	Args        []any          `json:"args"`
	URL         string         `json:"url"`
	Type        string         `json:"type"`
	Env         map[string]any `json:"env"`
	Environment map[string]any `json:"environment"`
	EnvVars     []any          `json:"env_vars"`
	Headers     map[string]any `json:"headers"`
	HTTPHeaders map[string]any `json:"http_headers"`
	EnvHeaders  map[string]any `json:"env_http_headers"`
	BearerFrom  string         `json:"bearer_token_env_var"`
	Enabled     *bool          `json:"enabled"`
	Disabled    bool           `json:"disabled"`
	// With some tools switched off in the host, it would be wrong to offer them all unasked.
	OnlyTools []any `json:"enabled_tools"`
	NotTools  []any `json:"disabled_tools"`
}

// Shown says what it runs or contacts, without its secrets.
func (f Found) Shown() string { return Server{Server: f.Server}.Shown() }

// ReadForeign returns the servers in a host's settings, or in a file with "mcpServers". Ours is left out.
func ReadForeign(path string) (found []Found, err error) {
	tree, err := readTree(path)
	if err != nil {
		return nil, err
	}
	entries := entriesOf(tree)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		var f foreign
		data, _ := json.Marshal(entries[name], jsontext.AllowInvalidUTF8(true)) // a failure leaves nothing to read
		if json.Unmarshal(data, &f) != nil {
			return nil, fmt.Errorf("the server %q in %s is not in a form that is known: add it with `outrigger server add`", name, path)
		}
		if s := f.server(); name != "outrigger" && (s.URL != "" || s.Command != nil) {
			found = append(found, Found{s, Slug(name), path})
		}
	}
	return found, nil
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
		err = json.Unmarshal(jsonc.ToJSON(data), &tree, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	}
	if err != nil { // whose text may quote a secret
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

func (f foreign) server() config.Server {
	variable := regexp.MustCompile(`\$?\{env:(\w+)\}|^process\.env\.(\w+)$`)
	text := func(value any) string {
		return strings.ReplaceAll(variable.ReplaceAllString(fmt.Sprint(value), "$${${1}${2}}"), "${workspaceFolder}", projectMark)
	}
	texts := func(sets ...map[string]any) map[string]string {
		all := map[string]string{}
		for _, set := range sets {
			for name, value := range set {
				all[name] = text(value)
			}
		}
		return all
	}
	s := config.Server{URL: text(f.URL), Off: f.Disabled || f.Enabled != nil && !*f.Enabled, AskAlways: len(f.OnlyTools)+len(f.NotTools) > 0}
	if s.URL != "" {
		if s.Headers = texts(f.Headers, f.HTTPHeaders); f.BearerFrom != "" {
			s.Headers["Authorization"] = "Bearer ${" + f.BearerFrom + "}"
		}
		for name, from := range f.EnvHeaders {
			s.Headers[name] = "${" + text(from) + "}"
		}
		if f.Type == "sse" {
			s.Transport = "sse"
		}
		return s
	}
	words, listed := f.Command.([]any)
	if !listed && f.Command != nil {
		words = []any{f.Command}
	}
	for _, word := range append(words, f.Args...) {
		s.Command = append(s.Command, text(word))
	}
	s.Env, s.InProject = texts(f.Env, f.Environment), relative(s.Command)
	for _, name := range f.EnvVars {
		if name, ok := name.(string); ok {
			s.Env[name] = "${" + name + "}"
		}
	}
	return s
}

// relative reports whether a command names a path that means something only in the project.
func relative(command []string) bool {
	return slices.ContainsFunc(command, func(word string) bool {
		word = filepath.ToSlash(word)
		return word == "." || strings.HasPrefix(word, "./") || strings.HasPrefix(word, "../")
	})
}

// Slug makes a server's name of any text.
func Slug(text string) string {
	name := strings.Trim(regexp.MustCompile(`[^\w.-]+|_{2,}`).ReplaceAllString(text, "-"), "_.-")
	return fmt.Sprintf("%.64s", cmp.Or(name, "server"))
}
