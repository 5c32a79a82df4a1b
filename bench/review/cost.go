package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"outrigger/bench/rig"
	"outrigger/internal/base/llm"
)

type object = map[string]any

// A standIn is a model that never searches. It finds nothing, or one fault in each file, so
// what it is sent is the least that a review can cost, and not what a real model would take.
type standIn struct {
	fussy        atomic.Bool
	calls, bytes atomic.Int64
}

func (m *standIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a broken one does not parse
	var req struct {
		Stream   bool
		Messages []struct{ Content any }
		Tools    []any
	}
	if json.Unmarshal(body, &req) != nil || len(req.Messages) == 0 {
		fmt.Fprint(w, `{"data":[{"id":"m"}]}`)
		return
	}
	m.calls.Add(1)
	m.bytes.Add(int64(len(fmt.Sprint(req.Messages, req.Tools))))
	files := []object{}
	for _, heading := range regexp.MustCompile(`(?m)^FILE (".*?")`).FindAllStringSubmatch(fmt.Sprint(req.Messages[len(req.Messages)-1].Content), -1) {
		findings := []object{}
		if m.fussy.Load() {
			findings = append(findings, object{"comment": strings.Repeat("A fault. ", 30)})
		}
		files = append(files, object{"path": json.RawMessage(heading[1]), "findings": findings})
	}
	text, _ := json.Marshal(object{"files": files, "false": []int{}}) // it is plain data
	message := object{"role": "assistant", "content": string(text)}
	if req.Tools != nil { // the peer's reviewer ends with a call
		message = object{"role": "assistant", "tool_calls": []object{{"id": "1", "type": "function", "function": object{"name": "task_done", "arguments": `{"state":"DONE"}`}}}}
	}
	if req.Stream {
		rig.Reply(w, string(rig.Must(json.Marshal(message))))
		return
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"choices":[{"message":%s,"finish_reason":"stop"}]}`, rig.Must(json.Marshal(message)))
}

func cost(s rig.Scratch, repo string) error {
	model := &standIn{}
	server := httptest.NewServer(model)
	defer server.Close()
	s.Configure(rig.Provider(server.URL) + "models.m.window = 128000\n")
	s.Folder, s.Env = repo, append(s.Env, "OCR_LLM_URL="+server.URL+"/v1", "OCR_LLM_TOKEN=dummy", "OCR_LLM_MODEL=m", "OCR_USE_ANTHROPIC=false")
	all := latest(s, cmp.Or(*commits, 20), "--no-merges")
	fmt.Printf("Means over %d commits; a token is four bytes.\n%-36s%8s%8s%16s%12s\n", len(all), "", "files", "calls", "prompt tokens", "for a file")
	ours := []string{s.Program, "review", "--model", "p/m", "--no-cache"}
	for _, row := range []struct {
		name    string
		command []string
		fussy   bool
	}{
		{"outrigger, no finding", ours, false}, {"outrigger, a finding in every file", ours, true},
		{"outrigger, the same commits again", ours[:4], true}, {"ocr, no finding", []string{*peer, "review"}, false},
	} {
		if row.command[0] == "" {
			continue
		}
		model.fussy.Store(row.fussy)
		files := 0
		for _, commit := range all {
			var report struct {
				Summary struct {
					Files int `json:"files_reviewed"`
				}
			}
			out, err := rig.Output(s.Command(row.command[0], slices.Concat(row.command[1:], []string{"--format", "json", "--commit", commit})...))
			if err = cmp.Or(err, json.Unmarshal(out, &report)); err != nil {
				return err
			}
			files += report.Summary.Files
		}
		n, tokens := float64(len(all)), float64(llm.Tokens(int(model.bytes.Swap(0))))
		fmt.Printf("%-36s%8.1f%8.1f%16.0f%12.0f\n", row.name, float64(files)/n, float64(model.calls.Swap(0))/n, tokens/n, tokens/float64(max(files, 1)))
	}
	return nil
}
