package loop

import (
	"context"
	_ "embed" // for the instructions
	"fmt"
	"path"
	"runtime"
	"strings"

	"outrigger/internal/agent/engine"
	"outrigger/internal/base/hook"
	"outrigger/internal/workspace/files"
)

// instructions begin the built-in engine's system prompt.
//
//go:embed instructions.md
var instructions string

// longestGuide bounds what one AGENTS.md adds to every request.
const longestGuide = 32 << 10

// SystemPrompt adds to the instructions where the work is, and the guides that a project
// has for agents. The folder is a slash path within the view.
func SystemPrompt(view files.View, folder string, spec engine.Spec) string {
	parts := []string{instructions + fmt.Sprintf("\nThe working folder is %s, on %s. The shell is %s.", spec.Folder, runtime.GOOS, ShellIn(spec.Env)[0])}
	dir := ""
	for step := range strings.SplitSeq(strings.TrimSuffix("./"+folder, "/"), "/") {
		dir = path.Join(dir, step)
		for _, name := range []string{path.Join(dir, "AGENTS.md"), path.Join(dir, "CLAUDE.md")} {
			if text, err := view.Text(name); err == nil {
				if len(text) > longestGuide {
					text = text[:longestGuide] + "\n[Read the file for the rest.]"
				}
				parts = append(parts, "The project's "+name+" says:\n"+strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")))
				break
			}
		}
	}
	return strings.TrimSpace(strings.Join(append(parts, spec.Instructions), "\n\n"))
}

// A session is a loop as an engine.
type session struct {
	*Loop
	prepare func(*Loop) error
	opening string // what hooks said at the start, which goes with the first prompt
}

// Begin starts a conversation on l. Before each turn, prepare may bring it up to date.
func Begin(ctx context.Context, l *Loop, prepare func(*Loop) error) engine.Session {
	return &session{l, prepare, l.decide(ctx, &hook.Event{Kind: hook.Start}).Context}
}

func (s *session) Facts() engine.Facts {
	return engine.Facts{ID: s.Conversation, Resumes: true, Guarded: true}
}

func (s *session) Prompt(ctx context.Context, text string) error {
	if err := s.prepare(s.Loop); err != nil {
		return err
	}
	opening := s.opening
	s.opening = ""
	a, err := s.turn(ctx, opening, text)
	if err == nil && a.hurried {
		err = fmt.Errorf("the turn was stopped after %d steps: resume it to go on", mostSteps)
	}
	return err
}

func (s *session) Steer(_ context.Context, text string) error { return s.Loop.Steer(text) }

func (s *session) Close() error { return nil }
