package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// A truth is what a type checker says of one file.
type truth struct {
	Path      string
	Functions [][2]int // the lines of each outermost named function
	Calls     []call
}

type call struct {
	Line     int
	Name     string
	Known    bool     // the checker could tell what is called
	Required bool     // that is a function or a class of the corpus
	Targets  []target // an edge to any of these is right
}

type target struct {
	Path, Name string
	Lines      [2]int
}

// A caller is an outermost function, or with no line the rest of a file. Programs differ in
// which inner functions they count as callers, so each edge is moved out to one of these.
type caller struct {
	path string
	line int
}

func (t truth) caller(line int) caller {
	for _, f := range t.Functions {
		if f[0] <= line && line <= f[1] {
			return caller{t.Path, f[0]}
		}
	}
	return caller{path: t.Path}
}

func (t target) is(p place) bool {
	return t.Path == p.Path && t.Lines[0] <= p.Line && p.Line <= t.Lines[1] &&
		(t.Name == p.Name || slices.Contains([]string{"constructor", "__init__", "__new__"}, p.Name))
}

// truths asks the corpus's type checker, unless its answers were kept.
func (b bench) truths(c corpus) (map[string]truth, error) {
	kept := filepath.Join(b.truth, filepath.Base(c.folder)+".jsonl")
	if b.truth == "" {
		kept = filepath.Join(b.scratch, "truth.jsonl")
	}
	text, err := os.ReadFile(kept)
	if len(text) == 0 {
		cmd := exec.Command("python3", "oracles/python_calls.py", c.folder, b.modules)
		if c.extension == ".ts" {
			cmd = exec.Command("node", "oracles/typescript_calls.cjs", c.folder, b.modules)
		}
		if cmd.Stderr = os.Stderr; c.extension == ".go" {
			text, err = goCalls(c.folder)
		} else {
			text, err = cmd.Output()
		}
		if err == nil {
			err = errors.Join(os.MkdirAll(filepath.Dir(kept), 0o700), os.WriteFile(kept, text, 0o600))
		}
	}
	all := map[string]truth{}
	for lines := json.NewDecoder(bytes.NewReader(text)); err == nil; {
		var t truth
		if err = lines.Decode(&t); errors.Is(err, io.EOF) {
			return all, nil
		}
		all[t.Path] = t
	}
	return nil, err
}

// score counts distinct pairs of a caller and a callee, guesses included. An edge is not
// judged if its caller makes a call of that name which the checker could not follow.
func (b bench) score(s *subject, c corpus, t *table) error {
	truths, err := b.truths(c)
	if err != nil {
		return err
	}
	edges, err := s.calls(s, c)
	if err != nil {
		return err
	}
	calls, claims := map[caller][]call{}, map[caller]map[place]bool{}
	for _, file := range truths {
		for _, call := range file.Calls {
			calls[file.caller(call.Line)] = append(calls[file.caller(call.Line)], call)
		}
	}
	for _, e := range edges {
		if file, checked := truths[e.From.Path]; checked {
			from := file.caller(e.From.Line)
			if claims[from] == nil {
				claims[from] = map[place]bool{}
			}
			guessed, before := claims[from][e.To]
			claims[from][e.To] = e.Guessed && (guessed || !before)
		}
	}
	var right, unjudged, found float64
	var wrong, missed []string
	for from, callees := range claims {
		for to, guessed := range callees {
			switch {
			case slices.ContainsFunc(calls[from], func(c call) bool { return c.reaches(to) }):
				right++
			case slices.ContainsFunc(calls[from], func(c call) bool { return !c.Known && c.Name == to.Name }):
				unjudged++
			default:
				wrong = append(wrong, fmt.Sprintf("wrong: %s:%d to %s %s:%d, guessed %v", from.path, from.line, to.Name, to.Path, to.Line, guessed))
			}
		}
	}
	for from, made := range calls {
		seen := map[target]bool{}
		for _, c := range made {
			if !c.Required || seen[c.Targets[0]] {
				continue
			}
			if seen[c.Targets[0]] = true; slices.ContainsFunc(slices.Collect(maps.Keys(claims[from])), c.reaches) {
				found++
			} else {
				missed = append(missed, fmt.Sprintf("missed: %s:%d to %s %s:%d", from.path, c.Line, c.Name, c.Targets[0].Path, c.Targets[0].Lines[0]))
			}
		}
	}
	if found+float64(len(missed)) == 0 {
		return errors.New("the type checker followed no call")
	}
	t.put("Call edges to find", "%.0f", found+float64(len(missed)))
	t.put("Recall, %", "%.2f", 100*found/(found+float64(len(missed))))
	t.put("Precision, %", "%.2f", 100*right/(right+float64(len(wrong))))
	t.put("Wrong edges", "%.0f", float64(len(wrong)))
	t.put("Edges that the checker cannot judge", "%.0f", unjudged)
	for _, mistakes := range [][]string{wrong, missed} {
		for i := 0; s.name == "Outrigger" && i < min(b.mistakes, len(mistakes)); i++ {
			fmt.Println(mistakes[i])
		}
	}
	return nil
}

func (c call) reaches(p place) bool {
	return slices.ContainsFunc(c.Targets, func(t target) bool { return t.is(p) })
}
