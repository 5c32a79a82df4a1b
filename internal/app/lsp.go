package app

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"outrigger/internal/base/hook"
	"outrigger/internal/base/tool"
	"outrigger/internal/base/trust"
	"outrigger/internal/host"
	"outrigger/internal/workspace/lsp"
	"outrigger/internal/workspace/tree"
)

// How long an agent waits for a language server, and how many of its lines it gets.
const (
	editPatience, mostAfterEdit = 3 * time.Second, 10
	toolPatience, mostOnRequest = 25 * time.Second, 100
)

func (l *Local) lspFeature() feature {
	return feature{
		tools: tool.Table{
			tool.Declare(tool.Tool{
				Name: "lsp", Effect: tool.Reads, Rare: true, Feature: "language_servers",
				Description: "Ask the language server about a name, in dependencies too, or for a file's errors.",
			}, l.lspTool),
		},
		steps:      []hook.Step{{Name: "language server", On: []hook.Kind{hook.AfterTool}, Run: l.errorsAfterEdit}},
		operations: []Operation{serves((*App).askLanguageServer)},
	}
}

// askLanguageServer is the server's work, since language servers must outlast a hook.
func (a *App) askLanguageServer(ctx context.Context, q lsp.Question) (lsp.Answer, error) {
	return a.languageServers.Ask(ctx, q)
}

type lspInput struct {
	Action lsp.Action `json:"action" jsonschema:"definition, references or diagnostics"`
	Path   string     `json:"path"`
	Line   int        `json:"line,omitempty" jsonschema:"where the name is written, from 1"`
	Name   string     `json:"name,omitempty"`
}

func (l *Local) lspTool(ctx context.Context, caller tool.Caller, in lspInput) (string, error) {
	if !slices.Contains([]lsp.Action{lsp.Definition, lsp.References, lsp.Diagnostics}, in.Action) {
		return "", fmt.Errorf("the action is definition, references or diagnostics, not %q", in.Action)
	}
	q, err := l.lspQuestion(caller, in.Path)
	if err != nil {
		return "", err
	}
	text, err := lsp.Read(q.Files[0])
	if err == nil && in.Action != lsp.Diagnostics {
		q.At, err = lsp.Locate(text, in.Line, in.Name)
	}
	if err != nil {
		return "", err
	}
	q.Action, q.Patience = in.Action, toolPatience
	answer, err := onServer(ctx, l, (*App).askLanguageServer, *q)
	name := filepath.Base(q.Server.Program)
	switch {
	case err != nil:
		return "", err
	case answer.Busy:
		return "", fmt.Errorf("%s is still reading the project: ask again shortly, or use %sgraph", name, tool.Prefix)
	case answer.Failure+answer.Refusal != "":
		return "", errors.New(withoutSecrets(answer.Failure + answer.Refusal))
	}
	if text, err = l.listSpots(q.Root, answer.Spots, mostOnRequest); text == "" {
		text = name + " reports none."
	} else if in.Action == lsp.Diagnostics && answer.Spots[0].File != q.Files[0] {
		text = name + " reports none in this file, though these errors elsewhere may hide some:\n" + text
	}
	return text, err
}

// lspQuestion begins a question about a file, or says why none can be asked.
func (l *Local) lspQuestion(caller tool.Caller, path string) (*lsp.Question, error) {
	folder, env := caller.Folder, caller.Environ()
	server, wanted := lsp.Find(env, path)
	switch {
	case server == nil && wanted == nil:
		return nil, fmt.Errorf("no language server is known for %q", path)
	case server == nil:
		return nil, fmt.Errorf("%s is not on the PATH: use %sgraph instead", strings.Join(wanted, " or "), tool.Prefix)
	case folder == "":
		return nil, errors.New("a language server needs to know the project's folder, and none was given")
	case !filepath.IsAbs(path):
		path = filepath.Join(folder, path)
	}
	root, err := tree.Root(folder)
	if err != nil {
		return nil, err
	}
	shielded, err := l.Shielded(root)
	if err != nil {
		return nil, err
	}
	file := trust.Resolve(path)
	if _, inside := tree.Within(root, file); !inside || shielded(filepath.ToSlash(file)) {
		return nil, fmt.Errorf("%s is outside the project, or holds credentials", path)
	}
	if trusted, err := l.Trusted(root); server.RunsProject && !trusted {
		return nil, errors.Join(err, fmt.Errorf("%s runs a project's own code, so it starts only once the user has run `outrigger trust` in %s", filepath.Base(server.Program), root))
	}
	return &lsp.Question{Server: *server, Env: env, Root: root, Files: []string{file}}, nil
}

// errorsAfterEdit tells an agent of the errors that it has not heard of yet.
func (l *Local) errorsAfterEdit(ctx context.Context, e *hook.Event) (d hook.Decision, err error) {
	if e.Call.Verb != hook.Write || e.Call.Failed {
		return d, nil
	}
	settings, err := l.Settings()
	hasOwn := func(h host.Host) bool {
		return h.Command == e.Host && h.OwnErrors != "" && strings.Contains(e.Text, h.OwnErrors)
	}
	if err != nil || !settings.Features.LanguageServers || slices.ContainsFunc(Hosts(), hasOwn) {
		return d, err
	}
	questions := map[string]*lsp.Question{}
	for _, path := range e.Call.Paths {
		q, unfit := l.lspQuestion(e.Caller(), path)
		if unfit != nil {
			continue
		}
		if other := questions[q.Server.Program]; other != nil {
			q.Files = slices.Concat(other.Files, q.Files)
		}
		questions[q.Server.Program] = q
	}
	deadline := time.Now().Add(editPatience)
	for _, program := range slices.Sorted(maps.Keys(questions)) {
		q := questions[program]
		q.Action, q.Listener, q.Patience = lsp.Diagnostics, e.Host+" "+e.Conversation, time.Until(deadline)
		answer, err := onServer(ctx, l, (*App).askLanguageServer, *q)
		if answer.Failure != "" && !answer.Known {
			d.Warning = "Outrigger cannot check edits, because " + withoutSecrets(answer.Failure)
		}
		text, listErr := l.listSpots(q.Root, answer.Spots, mostAfterEdit)
		if err = errors.Join(err, listErr); err != nil {
			return d, err
		}
		if text != "" {
			d.Context += fmt.Sprintf("After this edit %s reports these errors, some of which may be older:\n%s\n", filepath.Base(program), text)
		}
	}
	return d, nil
}

// listSpots gives each spot a line, with its message or else its source.
func (l *Local) listSpots(root string, spots []lsp.Spot, most int) (string, error) {
	if len(spots) == 0 {
		return "", nil
	}
	shielded, err := l.Shielded(root)
	if err != nil {
		return "", err
	}
	spots = slices.DeleteFunc(spots, func(s lsp.Spot) bool { return shielded(filepath.ToSlash(trust.Resolve(s.File))) })
	var lines, source []string
	for i, s := range spots[:min(len(spots), most)] {
		if s.Message == "" && (i == 0 || s.File != spots[i-1].File) {
			text, _ := lsp.Read(s.File) // the place alone is still of use
			source = strings.Split(text, "\n")
		}
		if s.Message == "" && s.Line >= 1 && s.Line <= len(source) {
			s.Message = source[s.Line-1]
		}
		if path, inside := tree.Within(root, s.File); inside {
			s.File = path
		}
		lines = append(lines, fmt.Sprintf("%s:%d: %.300s", s.File, s.Line, strings.Join(strings.Fields(withoutSecrets(s.Message)), " ")))
	}
	if len(spots) > most {
		lines = append(lines, fmt.Sprintf("and %d more", len(spots)-most))
	}
	return strings.Join(lines, "\n"), nil
}
