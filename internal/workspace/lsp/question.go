package lsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// An Action is what a question asks for.
type Action string

// The actions.
const (
	Definition  Action = "definition"
	References  Action = "references"
	Diagnostics Action = "diagnostics"
)

// A Question is put to one server about one project.
type Question struct {
	Server Server
	Env    []string // the asker's, in which the server is started
	Root   string

	Action Action
	Files  []string // absolute, without links; only Diagnostics takes several
	At     Position // for the other actions
	// Listener, if set, is told each error once, and also those in other files. Without
	// one, those are given only if the files have none.
	Listener string
	Patience time.Duration // how long the asker waits; the server works on
}

// A Position is a place in a file, counted as the protocol does.
type Position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

// Locate finds a name on a line of a text, which counts from 1. Of a qualified name
// it finds the last part.
func Locate(text string, line int, name string) (Position, error) {
	lines := strings.Split(text, "\n")
	if line < 1 || line > len(lines) {
		return Position{}, fmt.Errorf("there is no line %d: the file has %d", line, len(lines))
	}
	name = strings.TrimSuffix(strings.TrimSpace(name), "()")
	const apart = `[^\pL\pN_$]`
	pattern, err := regexp.Compile(`(?:^|` + apart + `)(` + regexp.QuoteMeta(name) + `)(?:$|` + apart + `)`)
	if err != nil || name == "" {
		return Position{}, errors.New("give the name to look up, as it is written on that line")
	}
	found := pattern.FindStringSubmatchIndex(lines[line-1])
	if found == nil {
		return Position{}, fmt.Errorf("%q is not on line %d: read the file again", name, line)
	}
	before := lines[line-1][:found[2]+strings.LastIndexAny(name, ".:>")+1]
	return Position{Line: line - 1, Character: len(utf16.Encode([]rune(before)))}, nil
}

// A Spot is a line of a file, and for an error what is wrong there.
type Spot struct {
	File    string
	Line    int
	Message string
}

func sorted(spots []Spot) []Spot {
	slices.SortFunc(spots, func(a, b Spot) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(spots)
}

func (s *session) locations(ctx context.Context, q *Question) ([]Spot, error) {
	var raw jsontext.Value
	err := s.conn.Call(ctx, "textDocument/"+string(q.Action), object{
		"textDocument": object{"uri": toURI(q.Files[0])}, "position": q.At, "context": object{"includeDeclaration": false},
	}, &raw)
	if err != nil || raw == nil {
		return nil, err
	}
	if raw.Kind() == '{' {
		raw = slices.Concat([]byte("["), raw, []byte("]"))
	}
	var found []location
	err = json.Unmarshal(raw, &found)
	var spots []Spot
	for _, l := range found {
		spots = append(spots, Spot{File: fromURI(l.URI), Line: l.Range.Start.Line + 1})
	}
	return sorted(spots), err
}

// The protocol never says that a server has reported all that it will, and some stay
// silent when nothing is wrong. So we wait for a report on each file for a while, and
// then for a pause.
const (
	silence = 1500 * time.Millisecond
	delay   = time.Minute // in place of that, for a punctual server
	pause   = 50 * time.Millisecond
)

// diagnose returns the errors of the whole project, as far as the server looks.
func (s *session) diagnose(ctx context.Context, q *Question) ([]Spot, error) {
	if !s.settled && !q.Server.Punctual {
		// Any answer, a refusal too, shows that it has read the project.
		_ = s.conn.Call(ctx, "textDocument/hover", object{"textDocument": object{"uri": toURI(q.Files[0])}, "position": Position{}}, nil)
	}
	for {
		spots, complete := s.standing(q.Files)
		if s.settled {
			return spots, nil
		}
		wait := silence
		if complete {
			wait = pause
		} else if q.Server.Punctual {
			wait = delay
		}
		select {
		case <-s.published:
		case <-time.After(wait):
			s.settled = true
		case <-s.conn.DisconnectNotify():
			return nil, errors.New("it ended")
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// standing returns the errors reported so far, and whether all the files have a report on
// their present text. An earlier one counts where a server reports only what changes.
func (s *session) standing(files []string) (spots []Spot, complete bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	complete = true
	outdated := map[string]bool{}
	for _, d := range s.open {
		r := s.reports[d.file]
		outdated[d.file] = r.version != 0 && r.version != d.version
		if slices.Contains(files, d.file) && (outdated[d.file] || r.number <= d.sentAfter) {
			complete = false
		}
	}
	for file, r := range s.reports {
		if !outdated[file] {
			spots = append(spots, r.errors...)
		}
	}
	return sorted(spots), complete
}

// news picks from a project's errors those that a question is after, its own files' first.
func (s *session) news(q *Question, all []Spot) []Spot {
	const mostListeners = 64
	told, standing := s.told[q.Listener], map[Spot]int{}
	var own, others []Spot
	for _, spot := range all {
		wherever := Spot{File: spot.File, Message: spot.Message} // an edit moves lines
		switch standing[wherever]++; {
		case standing[wherever] <= told[wherever]:
		case slices.Contains(q.Files, spot.File):
			own = append(own, spot)
		default:
			others = append(others, spot)
		}
	}
	if q.Listener == "" {
		if own == nil { // an error elsewhere, as in a manifest, may have kept it from looking
			return others
		}
		return own
	}
	if told == nil && len(s.told) == mostListeners {
		clear(s.told)
	}
	s.told[q.Listener] = standing
	return append(own, others...)
}
