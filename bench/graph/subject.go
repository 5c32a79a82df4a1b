package main

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	_ "modernc.org/sqlite" // reads the peer's index
)

// A subject is a program that is measured, on its own copy of the corpus.
type subject struct {
	name, program string
	folder, home  string
	stored        string // the folder of its index
	rounds        int    // of each short measurement

	index, sync, search, callers, serve []string
	exploreTool                         string
	exploreInput                        map[string]any
	calls                               func(*subject, corpus) ([]edge, error)
}

func (b bench) ours() *subject {
	s := &subject{
		name: "Outrigger", program: b.outrigger, folder: filepath.Join(b.scratch, "ours"), home: filepath.Join(b.scratch, "our-home"), rounds: 9,
		index: []string{"graph", "index"}, sync: []string{"graph", "index"}, search: []string{"graph", "search"},
		callers: []string{"graph", "callers"}, serve: []string{"mcp"},
		exploreTool: "outrigger_graph", exploreInput: map[string]any{"question": "explore"}, calls: ourCalls,
	}
	s.stored = filepath.Join(s.home, ".outrigger", "graphs")
	return s
}

func (b bench) peer() *subject {
	// Its own launcher, without the Node process that npm puts in front of that.
	bundle := "codegraph-" + runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	s := &subject{
		name: "CodeGraph", program: filepath.Join(b.modules, "@colbymchenry", bundle, "bin", "codegraph"),
		folder: filepath.Join(b.scratch, "peer"), home: filepath.Join(b.scratch, "peer-home"), rounds: 1,
		index: []string{"init", "--yes"}, sync: []string{"sync"}, search: []string{"query"}, callers: []string{"callers"},
		serve: []string{"serve", "--mcp", "--no-watch"}, exploreTool: "codegraph_explore", exploreInput: map[string]any{}, calls: peerCalls,
	}
	s.stored = filepath.Join(s.folder, ".codegraph")
	return s
}

func (s *subject) command(args ...string) *exec.Cmd {
	cmd := exec.Command(s.program, args...)
	cmd.Dir, cmd.Env = s.folder, []string{
		"HOME=" + s.home, "PATH=/usr/bin:/bin", "OUTRIGGER_OFFLINE=1",
		"CODEGRAPH_TELEMETRY=0", "CODEGRAPH_NO_DAEMON=1", "CODEGRAPH_NO_DOWNLOAD=1", "CODEGRAPH_NO_UPDATE_CHECK=1",
	}
	return cmd
}

// A run is one whole process.
type run struct {
	wall, cpu time.Duration
	peakMiB   float64
	output    []byte
}

func (s *subject) run(args ...string) (run, error) {
	cmd, began := s.command(args...), time.Now()
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	output, err := cmd.Output()
	if err != nil {
		return run{}, fmt.Errorf("%q: %w: %s", args, err, &complaints)
	}
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" { // which counts bytes
		peak /= 1024
	}
	return run{time.Since(began), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), peak, output}, nil
}

type place struct {
	Path string
	Line int
	Name string
}

type edge struct {
	Kind     string
	From, To place
	Guessed  bool
}

func ourCalls(s *subject, _ corpus) (calls []edge, err error) {
	r, err := s.run("graph", "export", "--json")
	for lines := json.NewDecoder(bytes.NewReader(r.output)); err == nil; {
		var e edge
		if err = lines.Decode(&e); errors.Is(err, io.EOF) {
			return calls, nil
		} else if e.Kind == "calls" {
			calls = append(calls, e)
		}
	}
	return nil, err
}

// peerCalls takes the line of each call, which places it at least as well as its caller's would.
// Making an object counts as a call, except in Go, where nothing runs.
func peerCalls(s *subject, c corpus) (calls []edge, err error) {
	db, err := sql.Open("sqlite", filepath.Join(s.stored, "codegraph.db"))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	rows, err := db.Query(`
		SELECT a.file_path, coalesce(e.line, a.start_line), b.file_path, b.start_line, b.name
		FROM edges e JOIN nodes a ON a.id = e.source JOIN nodes b ON b.id = e.target
		WHERE (e.kind = 'calls' OR e.kind = 'instantiates' AND ? != '.go') AND e.provenance IS NOT 'heuristic'`, c.extension)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var e edge
		if err := rows.Scan(&e.From.Path, &e.From.Line, &e.To.Path, &e.To.Line, &e.To.Name); err != nil {
			return nil, err
		}
		calls = append(calls, e)
	}
	return calls, rows.Err()
}
