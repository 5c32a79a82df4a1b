// Command features times each feature through each interface, on a project and on one ten times its size.
//
//	go run ./bench/features [-only REGEXP] OUTRIGGER FOLDER
//
// The projects are made from the first 100 and 1,000 Go files under FOLDER, such as Go's own src/cmd.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// uses lists what is timed, by interface. TEXT stands for the project's text as a JSON string.
var uses = []struct {
	way   string
	do    func(p *project, name, input string) error
	calls string
}{
	{"floor", func(p *project, name, input string) error { return p.command(name, strings.Fields(input)...).Run() }, `git status --porcelain`},
	{"command", command, `--version
		status
		models
		usage
		doctor
		guard check ls
		checkpoint create
		checkpoint diff
		hunk list
		graph search parse
		graph explore parse file
		graph overview
		map
		inspect
		memory search function returns
		memory list
		memory status
		verify
		verify show
		council list
		team board
		team add Another
		worktree list
		conversation list
		jobs
		run Say done
		engine list
		skill list
		skill audit
		server list
		document page.html
		schedule every weekday at 09:00`},
	{"tool", tool, `status {}
		models {}
		tool_search {"query":"review"}
		guard {"command":"git push"}
		checkpoints {"action":"diff"}
		graph {"question":"explore","query":"parse file"}
		graph {"question":"map"}
		files {"grep":"func added"}
		memory {"action":"search","text":"function returns"}
		review {"action":"inspect"}
		verify {"show":true}
		board {"action":"show"}
		subagent {"task":"Say done"}
		skill {"name":"s1"}
		read_document {"path":"page.html"}
		schedule {"rule":"every weekday at 09:00"}`},
	{"hook", hook, `SessionStart {}
		UserPromptSubmit {"prompt":"Parse the file"}
		PreToolUse {"tool_name":"Read","tool_input":{"file_path":"page.html"}}
		PreToolUse {"tool_name":"Bash","tool_input":{"command":"make"}}
		PreToolUse {"tool_name":"Write","tool_input":{"file_path":"new.txt","content":TEXT}}
		PostToolUse {"tool_name":"Read","tool_input":{"file_path":"page.html"},"tool_response":TEXT}
		Stop {}`},
	{"gateway", func(p *project, name, input string) error {
		return p.request(http.MethodPost, "/v1/"+name, "application/json", input)
	}, `chat/completions {"model":"p/m","messages":[{"role":"user","content":TEXT}]}
		responses {"model":"p/m","input":TEXT}
		messages {"model":"p/m","max_tokens":99,"messages":[{"role":"user","content":TEXT}]}`},
	{"console", func(p *project, name, _ string) error { return p.request(http.MethodGet, "/console"+name, "", "") },
		strings.ReplaceAll("/ /conversations /providers /models /requests /usage /guards /checkpoints /graph /review /memory /council /team /servers /skills /media /settings", " ", "\n")},
}

func command(p *project, name, input string) error {
	_, err := p.run(nil, strings.Fields(name+" "+input)...)
	return err
}

// tool calls one as a model would, through tool_call if it is deferred.
func tool(p *project, name, input string) error {
	if !slices.ContainsFunc(p.listed, func(t *sdk.Tool) bool { return t.Name == "outrigger_"+name }) {
		name, input = "tool_call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, name, input)
	}
	result, err := p.tools.CallTool(context.Background(), &sdk.CallToolParams{Name: "outrigger_" + name, Arguments: json.RawMessage(input)})
	if err == nil && result.IsError {
		err = fmt.Errorf("%s: %s", name, must(json.Marshal(result.Content)))
	}
	return err
}

// hook sends an event of one conversation, or the start of a new one.
func hook(p *project, name, input string) error {
	session := "s"
	if name == "SessionStart" {
		session = fmt.Sprint(time.Now().UnixNano())
	}
	event := fmt.Sprintf(`{"hook_event_name":%q,"session_id":%q,"cwd":%q,%s`, name, session, p.folder(), input[1:])
	_, err := p.run(json.RawMessage(strings.Replace(event, ",}", "}", 1)), "hook", "claude")
	return err
}

func provider(w http.ResponseWriter, r *http.Request) {
	must(io.Copy(io.Discard, r.Body))
	if r.Method == http.MethodGet {
		fmt.Fprint(w, `{"data":[{"id":"m","context_length":2000000}]}`)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprint(w, "data: {\"choices\":[{\"delta\":{\"content\":\"Done.\"},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n")
}

func main() {
	only := flag.String("only", "", "time only the rows that match")
	if flag.Parse(); flag.NArg() != 2 {
		log.Fatal("give the path of an outrigger program, and a folder of Go source")
	}
	server := httptest.NewServer(http.HandlerFunc(provider))
	defer server.Close()
	var projects []*project
	for _, scale := range []int{1, 10} {
		p := lay(must(filepath.Abs(flag.Arg(0))), flag.Arg(1), server.URL, scale)
		defer p.remove()
		projects = append(projects, p)
	}
	fmt.Printf("%-60s %8s %8s\n", "Median ms", "small", "large")
	for _, use := range uses {
		for call := range strings.Lines(use.calls) {
			call = strings.TrimSpace(call)
			if !regexp.MustCompile(*only).MatchString(use.way + " " + call) {
				continue
			}
			name, input, _ := strings.Cut(call, " ")
			fmt.Printf("%-60.60s", use.way+" "+call)
			for _, p := range projects {
				input := strings.Replace(input, "TEXT", string(must(json.Marshal(p.text))), 1)
				if took, err := median(func() error { return use.do(p, name, input) }); err != nil {
					fmt.Print(" failed: ", err)
				} else {
					fmt.Printf(" %8.1f", took.Seconds()*1000)
				}
			}
			fmt.Println()
		}
	}
}

func median(do func() error) (time.Duration, error) {
	times := make([]time.Duration, 7)
	for i := range times {
		began := time.Now()
		if err := do(); err != nil {
			return 0, err
		}
		times[i] = time.Since(began)
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}
