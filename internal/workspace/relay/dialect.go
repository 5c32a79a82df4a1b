package relay

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"outrigger/internal/base/config"
	"outrigger/internal/base/shell"
)

// foreign is a server in any host's words.
type foreign struct {
	Command     any            `json:"command"` // a program, or a list with its arguments
	Args        []any          `json:"args"`
	URL         string         `json:"url"`
	Cwd         string         `json:"cwd"`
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

func (f foreign) server() (config.Server, error) {
	s := f.translated()
	asked := regexp.MustCompile(`\{(input|file):[^}]*\}`).FindString(strings.Join(Server{Server: s}.texts(), " "))
	switch cwd := strings.TrimSpace(f.Cwd); {
	case s.URL == "" && (f.Command == nil || len(s.Command) == 0):
		return s, errors.New("it has no command and no url")
	case asked != "":
		return s, fmt.Errorf("only its host can fill in %s", asked)
	case s.URL != "" || cwd == "":
	case slices.Contains([]string{".", "./", "${workspaceFolder}", "process.cwd()"}, cwd):
		s.InProject = true
	case filepath.IsAbs(cwd):
		s.InProject, s.Folder = false, cwd
	default:
		return s, fmt.Errorf("its working folder %q is not an absolute path", cwd)
	}
	return s, nil
}

func (f foreign) translated() config.Server {
	variable := regexp.MustCompile(`\$?\{env:(\w+)\}|^process\.env\.(\w+)$`)
	text := func(value any) string {
		return strings.ReplaceAll(variable.ReplaceAllString(fmt.Sprint(value), "$${${1}${2}}"), "${workspaceFolder}", projectMark)
	}
	texts := func(sets ...map[string]any) map[string]string {
		all := map[string]string{}
		for _, set := range sets {
			for name, value := range set {
				if value != nil {
					all[name] = text(value)
				}
			}
		}
		return all
	}
	s := config.Server{URL: strings.TrimSpace(text(f.URL)), Off: f.Disabled || f.Enabled != nil && !*f.Enabled, AskAlways: len(f.OnlyTools)+len(f.NotTools) > 0}
	if s.URL != "" {
		if s.Headers = texts(f.Headers, f.HTTPHeaders); f.BearerFrom != "" {
			s.Headers["Authorization"] = "Bearer ${" + f.BearerFrom + "}"
		}
		for name, from := range f.EnvHeaders {
			s.Headers[name] = "${" + text(from) + "}"
		}
		if strings.EqualFold(strings.TrimSpace(f.Type), "sse") {
			s.Transport = "sse"
		}
		return s
	}
	words, listed := f.Command.([]any)
	if !listed && f.Command != nil {
		words = []any{strings.TrimSpace(fmt.Sprint(f.Command))}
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
	bare := true // a path without a leading dot is still the working folder's
	for i, word := range command {
		word = filepath.ToSlash(word)
		switch {
		case word == "." || strings.HasPrefix(word, "./") || strings.HasPrefix(word, "../"):
			return true
		case shell.Among(shell.Program(word), "docker podman ssh wsl"), i > 0 && shell.Among(strings.Split(word, "=")[0], "--directory --project --cwd --prefix -C"):
			bare = false
		case !bare || shell.IsAbs(word) || strings.ContainsAny(word, "$~@:= "):
		case i == 0 && strings.Contains(word, "/"), shell.Among(path.Ext(word), ".js .mjs .cjs .ts .mts .py .rb .php .sh .ps1 .jar .go"):
			return true
		}
	}
	return false
}
