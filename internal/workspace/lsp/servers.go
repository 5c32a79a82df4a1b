// Package lsp asks the user's language servers for definitions, references and
// errors. A server takes seconds to learn a project, so a [Pool] in a process that
// lasts keeps it running between questions.
package lsp

import (
	"path/filepath"
	"strings"

	child "outrigger/internal/base/process"
)

// A Server is a language server that we know how to start.
type Server struct {
	Program   string
	Args      []string
	Languages map[string]string // the protocol's name of each file extension
	// RunsProject means that it runs a project's own code, such as build scripts or plugins.
	RunsProject bool
	Punctual    bool           // it reports on every text that it is sent, even when all is well
	Options     map[string]any // sent as it starts
}

// Servers lists them, the preferred one of a language first.
func Servers() []Server {
	python := map[string]string{".py": "python", ".pyi": "python"}
	stdio := []string{"--stdio"}
	return []Server{
		// By default gopls reports an edit's errors in two rounds, a second apart.
		{Program: "gopls", Punctual: true, Languages: map[string]string{".go": "go"}, Options: map[string]any{"diagnosticsDelay": "0s"}},
		{Program: "pyright-langserver", Args: stdio, Punctual: true, Languages: python},
		// It runs the interpreter in a project's .venv.
		{Program: "basedpyright-langserver", Args: stdio, RunsProject: true, Punctual: true, Languages: python},
		// The background index would be written into the project.
		{Program: "clangd", Args: []string{"--background-index=false"}, Punctual: true, Languages: map[string]string{
			".c": "c", ".h": "c", ".cc": "cpp", ".cpp": "cpp", ".cxx": "cpp", ".hh": "cpp", ".hpp": "cpp",
		}},
		{Program: "typescript-language-server", Args: stdio, RunsProject: true, Languages: map[string]string{
			".ts": "typescript", ".mts": "typescript", ".cts": "typescript", ".tsx": "typescriptreact",
			".js": "javascript", ".mjs": "javascript", ".cjs": "javascript", ".jsx": "javascriptreact",
		}, Options: map[string]any{"disableAutomaticTypingAcquisition": true}},
		{Program: "rust-analyzer", RunsProject: true, Languages: map[string]string{".rs": "rust"}},
		{Program: "jdtls", RunsProject: true, Languages: map[string]string{".java": "java"}},
		{Program: "kotlin-language-server", RunsProject: true, Languages: map[string]string{".kt": "kotlin", ".kts": "kotlin"}},
		{Program: "csharp-ls", RunsProject: true, Languages: map[string]string{".cs": "csharp"}},
		{Program: "solargraph", Args: []string{"stdio"}, RunsProject: true, Languages: map[string]string{".rb": "ruby"}},
		{Program: "intelephense", Args: stdio, Languages: map[string]string{".php": "php"}},
		{Program: "sourcekit-lsp", RunsProject: true, Languages: map[string]string{".swift": "swift"}},
	}
}

// language returns the protocol's name for a file's language, or "" if s does not serve it.
func (s Server) language(file string) string {
	return s.Languages[strings.ToLower(filepath.Ext(file))]
}

// Find returns the server on env's PATH that serves a file, with its program as a
// full path. If there is none, wanted names those that would do.
func Find(env []string, file string) (found *Server, wanted []string) {
	for _, s := range Servers() {
		if s.language(file) == "" {
			continue
		}
		if path, err := child.Find(env, s.Program); err == nil {
			s.Program = path
			return &s, nil
		}
		wanted = append(wanted, s.Program)
	}
	return nil, wanted
}
