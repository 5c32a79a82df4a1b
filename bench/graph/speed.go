package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

// settle outlasts the time in which a file counts as still being written, and is read again by the next sync.
const settle = 50 * time.Millisecond

func (s *subject) cold(c corpus, t *table) error {
	if err := errors.Join(os.CopyFS(s.folder, os.DirFS(c.folder)), os.Mkdir(s.home, 0o700)); err != nil {
		return err
	}
	time.Sleep(settle)
	r, err := s.run(s.index...)
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(s.stored)
	var size int64
	for _, e := range entries {
		if info, err := e.Info(); err == nil {
			size += info.Size()
		}
	}
	t.put("Cold index, CPU s", "%.2f", r.cpu.Seconds())
	t.put("Cold index, wall s", "%.2f", r.wall.Seconds())
	t.put("Cold index, CPU s per MB", "%.3f", r.cpu.Seconds()/(float64(c.bytes)/1e6))
	t.put("Peak MiB", "%.0f", r.peakMiB)
	t.put("Index, MB", "%.1f", float64(size)/1e6)
	return err
}

func ms(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// samples returns files at even steps through the corpus, each with a function that it declares.
func (c corpus) samples(count int) (files, names []string, err error) {
	function := regexp.MustCompile(`(?m)^(?:func|def|export function) ([A-Za-z]\w{5,})\(`)
	for i := range count {
		for _, file := range c.files[(2*i+1)*len(c.files)/(2*count):] {
			text, err := os.ReadFile(filepath.Join(c.folder, file))
			if err != nil {
				return nil, nil, err
			}
			if at := function.FindSubmatchIndex(text); at != nil && bytes.Count(text[:at[0]], []byte("`"))%2 == 0 { // not in a string
				files, names = append(files, file), append(names, string(text[at[2]:at[3]]))
				break
			}
		}
	}
	if files == nil {
		err = errors.New("it declares no function to ask about")
	}
	return files, names, err
}

func (s *subject) warm(c corpus, t *table) error {
	files, names, err := c.samples(9)
	if err != nil {
		return err
	}
	add := map[string]string{".go": "\nfunc benchAdded%d() {}\n", ".py": "\ndef bench_added%d(): pass\n", ".ts": "\nexport function benchAdded%d() {}\n"}[c.extension]
	comment := map[string]string{".go": "\n// %d\n", ".py": "\n# %d\n", ".ts": "\n// %d\n"}[c.extension]
	edit := func(format string) func(int) ([]string, error) {
		return func(i int) ([]string, error) {
			file := filepath.Join(s.folder, files[i])
			text, err := os.ReadFile(file)
			if err == nil {
				err = os.WriteFile(file, fmt.Appendf(text, format, i), 0o600)
			}
			time.Sleep(settle)
			return s.sync, err
		}
	}
	for _, m := range []struct {
		row  string
		args func(i int) ([]string, error)
	}{
		{"No-op sync", func(int) ([]string, error) { return s.sync, nil }},
		{"Search", func(i int) ([]string, error) { return append(s.search, names[i]), nil }},
		{"Callers", func(i int) ([]string, error) { return append(s.callers, names[i]), nil }},
		{"One-file sync, same declarations", edit(comment)},
		{"One-file sync, new function", edit(add)},
	} {
		var walls, cpus []float64
		for i := range min(s.rounds, len(files)) {
			args, err := m.args((i + len(files)/2) % len(files))
			if err != nil {
				return err
			}
			r, err := s.run(args...)
			if err != nil {
				return err
			}
			walls, cpus = append(walls, ms(r.wall)), append(cpus, ms(r.cpu))
		}
		t.put(m.row+", wall ms", "%.0f", median(walls))
		t.put(m.row+", CPU ms", "%.0f", median(cpus))
		if s.rounds > 1 {
			t.put(m.row+", worst wall ms", "%.0f", slices.Max(walls))
		}
	}
	if c.extension == ".go" && s.rounds > 1 {
		times, err := checkTimes(c.folder, files)
		if err != nil {
			return err
		}
		t.put("Parsing and type-checking the edited package, wall ms", "%.0f", median(times))
		t.put("Parsing and type-checking the edited package, worst wall ms", "%.0f", slices.Max(times))
	}
	return s.explore(names, t)
}

// explore asks a running MCP server, after one question that warms it.
func (s *subject) explore(names []string, t *table) error {
	cmd := s.command(s.serve...)
	in, err := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(err, outErr, cmd.Start()); err != nil {
		return err
	}
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }() // it has answered all that it was asked
	send, receive, id := json.NewEncoder(in), json.NewDecoder(out), 0
	ask := func(method string, params map[string]any) (string, error) {
		id++
		err := send.Encode(map[string]any{"jsonrpc": "2.0", "id": id, "method": method, "params": params})
		for err == nil {
			var reply struct {
				Method string
				Error  any
				Result struct {
					IsError bool
					Content []struct{ Text string }
				}
			}
			switch err = receive.Decode(&reply); {
			case err != nil || reply.Method != "":
			case reply.Error != nil || reply.Result.IsError:
				err = fmt.Errorf("%s: %v %v", method, reply.Error, reply.Result.Content)
			case len(reply.Result.Content) == 0:
				return "", nil
			default:
				return reply.Result.Content[0].Text, nil
			}
		}
		return "", err
	}
	_, err = ask("initialize", map[string]any{"protocolVersion": "2025-06-18", "capabilities": struct{}{}, "clientInfo": map[string]string{"name": "bench", "version": "1"}})
	if err := errors.Join(err, send.Encode(map[string]any{"jsonrpc": "2.0", "method": "notifications/initialized"})); err != nil {
		return err
	}
	var times, sizes []float64
	for _, query := range slices.Concat(names[:1], names, []string{"how is a request parsed", "where are errors reported and retried", "close a connection on timeout"}) {
		input, began := maps.Clone(s.exploreInput), time.Now()
		input["query"] = query
		text, err := ask("tools/call", map[string]any{"name": s.exploreTool, "arguments": input})
		if err != nil {
			return err
		}
		times, sizes = append(times, ms(time.Since(began))), append(sizes, float64(len(text))/1000)
	}
	t.put("Warm explore, wall ms", "%.1f", median(times[1:]))
	t.put("Warm explore, worst wall ms", "%.1f", slices.Max(times[1:]))
	t.put("Warm explore, largest KB", "%.1f", slices.Max(sizes))
	return nil
}
