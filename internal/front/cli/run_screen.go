package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"outrigger/internal/agent/engine"
	"outrigger/internal/agent/run"
	"outrigger/internal/app"
)

// A turnScreen shows a turn as it happens, and takes the user's answers.
type turnScreen struct {
	*program
	local *app.Local
	live  bool // replies stream to standard output; otherwise only the last goes there, at the end
	asks  bool

	id       string
	held     strings.Builder // a reply that may yet turn out to be the last
	midLine  bool
	question string // the id of the one on the screen
	answered string // the last, which an update that was on its way may still list
	deaf     bool   // the input has ended, as by Ctrl-D
	waiting  string // what was last said of a wait for a route
}

// follow shows the turn after a cursor until it ends. At an interruption it stops the turn,
// and calls heard, after which another may end this process.
func (s *turnScreen) follow(ctx context.Context, at run.Cursor, interrupted <-chan struct{}, heard func()) (out run.Outcome, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.id = at.ID
	awaited := make(chan error, 1)
	go func() {
		var err error
		out, err = s.local.AwaitRun(ctx, at) // which ends the turn if this process is killed
		awaited <- err
	}()
	updates, typed := s.watch(ctx, at), s.typedLines(ctx)
	for {
		select {
		case u, more := <-updates:
			if !more {
				s.endLine()
				err := <-awaited
				return out, err
			}
			s.show(ctx, u)
		case line, more := <-typed:
			if !more {
				typed, s.deaf = nil, true
			}
			s.hear(ctx, line)
		case <-interrupted:
			heard()
			interrupted = nil
			_, err := s.local.StopRun(ctx, s.id)
			s.complain(err)
		}
	}
}

// watch sends updates until the turn ends, or the server fails: the outcome then says why.
func (s *turnScreen) watch(ctx context.Context, at run.Cursor) <-chan run.Update {
	updates := make(chan run.Update)
	go func() {
		defer close(updates)
		for {
			u, err := s.local.WatchRun(ctx, at)
			if err != nil {
				return
			}
			end := slices.IndexFunc(u.Entries, func(e run.Entry) bool { return e.Kind == run.End })
			if end >= 0 {
				u.Entries = u.Entries[:end+1]
			}
			if updates <- u; end >= 0 || len(u.Entries) == 0 && u.Info.State != run.Running {
				return
			} else if len(u.Entries) > 0 {
				at.After = u.Entries[len(u.Entries)-1].N
			}
		}
	}()
	return updates
}

// typedLines reads the terminal for as long as the process lasts.
func (s *turnScreen) typedLines(ctx context.Context) <-chan string {
	if !s.asks {
		return nil
	}
	lines := make(chan string)
	go func() {
		defer close(lines)
		for scanner := bufio.NewScanner(s.stdin); scanner.Scan(); {
			select {
			case lines <- strings.TrimSpace(scanner.Text()):
			case <-ctx.Done():
				return
			}
		}
	}()
	return lines
}

// hear takes a line. One that is no plain answer to a question declines it, and steers as well.
func (s *turnScreen) hear(ctx context.Context, line string) {
	yes, answers := map[string]bool{"y": true, "yes": true, "n": false, "no": false}[strings.ToLower(line)]
	if s.midLine = false; line != "" && (s.question == "" || !answers) {
		_, err := s.local.Send(ctx, run.Request{ID: s.id, Prompt: line, OnlySteer: true})
		s.complain(err)
	}
	if s.question != "" {
		s.complain(s.local.Answer(ctx, s.id, s.question, yes))
		s.question, s.answered = "", s.question
	}
}

func (s *turnScreen) complain(err error) {
	if err != nil {
		s.note(err.Error())
	}
}

func (s *turnScreen) show(ctx context.Context, u run.Update) {
	for _, e := range u.Entries {
		switch {
		case e.Kind == engine.Text && s.live:
			for line := range strings.Lines(e.Text) {
				text, ended := strings.CutSuffix(line, "\n")
				fmt.Fprint(s.stdout, plain(strings.ReplaceAll(text, "\t", "    ")))
				if s.midLine = !ended; ended {
					fmt.Fprintln(s.stdout)
				}
			}
		case e.Kind == engine.Text:
			s.held.WriteString(e.Text)
		case e.Kind == engine.Usage: // a reply has ended, and after steering the next follows at once
			s.endLine()
		case e.Kind == run.Prompt || e.Kind == run.Question || e.Kind == run.End && e.State == run.Done:
		case e.Kind == run.End:
			s.note("")
		default:
			if line := progress(e); line != "" {
				s.note(line)
			}
		}
	}
	if s.ask(u.Info.Questions); s.deaf && s.question != "" {
		fmt.Fprintln(s.stderr)
		s.hear(ctx, "")
	}
	if len(u.Entries) == 0 && u.Info.Activity == run.Thinking {
		if waiting := s.local.RouteWait(ctx, u.Info.Facts.ID); !waiting.IsZero() && waiting.Format(time.TimeOnly) != s.waiting {
			s.waiting = waiting.Format(time.TimeOnly)
			s.note("Every route is cooling, so this waits until about " + s.waiting + ". `outrigger status` says why.")
		}
	}
}

// ask puts the first of the questions that wait, unless it is on the screen already.
func (s *turnScreen) ask(questions []run.Entry) {
	questions = slices.DeleteFunc(questions, func(q run.Entry) bool { return q.ID == s.answered })
	if s.question != "" && !slices.ContainsFunc(questions, func(q run.Entry) bool { return q.ID == s.question }) {
		s.question = ""
		fmt.Fprintln(s.stderr)
	}
	if !s.asks || s.question != "" || len(questions) == 0 {
		return
	}
	q := questions[0]
	s.question = q.ID
	s.note(q.Reason + "\n  | " + strings.ReplaceAll(q.Text, "\n", "\n  | "))
	fmt.Fprint(s.stderr, "Allow this? [y/N] ")
}

// note writes a line of progress, after the reply that led to it.
func (s *turnScreen) note(text string) {
	s.endLine()
	if text = strings.Trim(strings.TrimSpace(s.held.String())+"\n"+text, "\n"); text != "" {
		s.tell(text)
	}
	s.held.Reset()
}

func (s *turnScreen) endLine() {
	if s.midLine {
		fmt.Fprintln(s.stdout)
	}
	s.midLine = false
}

// progress is the line that stands for an entry, if it has one.
func progress(e run.Entry) string {
	brief := func(text string) string {
		return fmt.Sprintf("%.200s", strings.Join(strings.Fields(fmt.Sprintf("%.2000s", text)), " "))
	}
	switch {
	case e.Kind == engine.Call:
		return "> " + e.Tool + " " + brief(e.Text)
	case e.Kind == engine.Result && e.Failed:
		return "  failed: " + brief(e.Text[strings.LastIndexByte(strings.TrimSpace(e.Text), '\n')+1:])
	case e.Kind == engine.Result && e.Diff != "":
		count := func(sign string) int {
			return strings.Count(e.Diff, "\n"+sign) - strings.Count(e.Diff, "\n"+strings.Repeat(sign, 3)+" ")
		}
		return fmt.Sprintf("  +%d -%d", count("+"), count("-"))
	case e.Kind == engine.Notice:
		return "! " + e.Text
	case e.Kind == run.Answer && e.Failed:
		return "  not approved"
	}
	return ""
}

func (p *program) printTranscript(w io.Writer, entries []run.Entry) {
	for _, e := range entries {
		text := progress(e)
		switch e.Kind {
		case run.Prompt:
			text = "You: " + e.Text + "\n"
		case engine.Text:
			text = e.Text
		case run.Question:
			text = "? " + e.Text
		case run.End:
			text = "[" + cmp.Or(e.Text, string(e.State)) + "]\n"
		case engine.Result:
			text = cmp.Or(strings.TrimSuffix(e.Diff, "\n"), text)
		}
		if text != "" {
			p.writeExact(w, text+"\n")
		}
	}
}
