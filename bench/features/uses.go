package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"outrigger/bench/rig"
)

// uses lists what is timed, by interface. A word in capitals is filled in by [project.fill].
var uses = []struct {
	way   string
	do    func(p *project, name, input string) error
	calls string
}{
	{"floor", func(p *project, name, input string) error { return p.Command(name, strings.Fields(input)...).Run() }, `git status --porcelain`},
	{"floor", func(p *project, name, input string) error { return p.post(p.vendor.URL+"/v1/"+name, input) }, `images/generations {}
		audio/speech {}
		audio/transcriptions picture.png`},
	{"command", command, `--version
		status
		models
		usage
		doctor
		provider list
		config show
		guard check ls
		plan
		checkpoint create
		checkpoint diff
		checkpoint restore CHECKPOINT --preview
		hunk list
		graph search parse
		graph explore parse file
		graph overview
		map
		inspect
		review --no-cache
		review report --format sarif
		advisor status
		memory search function returns
		memory list
		memory status
		memory export
		handoff --engine builtin
		verify
		verify show
		council review Tidy --plan plan.md --member builtin:p/m --member builtin:p/n
		council list
		team board
		team add Another
		worktree list
		conversation list
		jobs
		run Say done
		engine list
		persona
		chain
		skill list
		skill audit
		server list
		tool call status {}
		document page.html
		document report.docx
		document figures.xlsx
		document paper.pdf
		schedule every weekday at 09:00
		media models
		media image A sail
		media image A sail --from picture.png
		media video A sail
		media speak Hello
		media transcribe speech.wav
		search tides`},
	{"tool", tool, `status {}
		models {}
		tool_search {"query":"review"}
		guard {"command":"git push"}
		checkpoints {"action":"diff"}
		restore {"checkpoint":"CHECKPOINT","preview":true}
		graph {"question":"explore","query":"parse file"}
		graph {"question":"map"}
		files {"grep":"func added"}
		recall {"id":"MARKER","search":"returns"}
		memory {"action":"search","text":"function returns"}
		review {"action":"inspect"}
		review {"action":"run"}
		verify {"show":true}
		council {"action":"show"}
		board {"action":"show"}
		team {"action":"worktrees"}
		subagent {"task":"Say done"}
		jobs {"action":"list"}
		skill {"name":"s1"}
		read_document {"path":"page.html"}
		read_document {"path":"report.docx"}
		read_document {"path":"figures.xlsx"}
		read_document {"path":"paper.pdf"}
		schedule {"rule":"every weekday at 09:00"}
		media {"action":"image","prompt":"A sail"}
		media {"action":"video","prompt":"A sail"}
		speech {"action":"speak","input":"Hello"}
		speech {"action":"transcribe","input":"speech.wav"}
		web_search {"query":"tides"}`},
	{"hook", hook, `SessionStart {}
		UserPromptSubmit {"prompt":"Parse the file"}
		PreToolUse {"tool_name":"Read","tool_input":{"file_path":"page.html"}}
		PreToolUse {"tool_name":"Bash","tool_input":{"command":"make"}}
		PreToolUse {"tool_name":"Write","tool_input":{"file_path":"new.txt","content":TEXT}}
		PostToolUse {"tool_name":"Read","tool_input":{"file_path":"page.html"},"tool_response":TEXT}
		Stop {}`},
	{"gateway", func(p *project, name, input string) error { return p.post(p.server+"/v1/"+name, input) },
		`chat/completions {"model":"p/m","messages":[{"role":"user","content":TEXT}]}
		responses {"model":"p/m","input":TEXT}
		messages {"model":"p/m","max_tokens":99,"messages":[{"role":"user","content":TEXT}]}
		messages/count_tokens {"model":"p/m","messages":[{"role":"user","content":TEXT}]}
		dsh/stream {"model":"p/m","messages":[{"role":"user","content":[{"type":"text","text":TEXT}]}]}
		images/generations {"prompt":"A sail"}
		images/edits picture.png
		audio/speech {"input":"Hello"}
		audio/transcriptions speech.wav
		messages {"tools":[{"type":"web_search_20250305"}],"model":"p/m","messages":[{"role":"user","content":"Perform a web search for the query: tides"}]}`},
	{"console", func(p *project, name, _ string) error {
		_, err := p.request(http.MethodGet, p.server+"/console"+name, "", nil)
		return err
	}, strings.ReplaceAll("/ /conversations /providers /models /requests /usage /guards /checkpoints /graph /review /memory /council /team /servers /skills /media /settings", " ", "\n")},
	{"console", func(p *project, name, input string) error { return p.post(p.server+"/console"+name, input) }, `/media/made product=image
		/media/transcript from=speech.wav
		/media/voice speech.wav
		/media/search query=tides`},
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
		err = fmt.Errorf("%s: %s", name, rig.Must(json.Marshal(result.Content)))
	}
	return err
}

// hook sends an event of one conversation, or the start of a new one.
func hook(p *project, name, input string) error {
	session := "s"
	if name == "SessionStart" {
		session = fmt.Sprint(time.Now().UnixNano())
	}
	event := fmt.Sprintf(`{"hook_event_name":%q,"session_id":%q,"cwd":%q,%s`, name, session, p.Folder, input[1:])
	_, err := p.run(json.RawMessage(strings.Replace(event, ",}", "}", 1)), "hook", "claude")
	return err
}

// post sends JSON, a form, or an upload of the file that is named.
func (p *project) post(address, input string) (err error) {
	kind, body := "application/json", bytes.NewBufferString(input)
	switch {
	case input[0] == '{':
	case strings.Contains(input, "="):
		kind = "application/x-www-form-urlencoded"
	default:
		body.Reset()
		form := multipart.NewWriter(body)
		rig.Check(form.WriteField("prompt", "A sail"))
		rig.Must(rig.Must(form.CreateFormFile("file", input)).Write(rig.Must(os.ReadFile(filepath.Join(p.Folder, input)))))
		rig.Check(form.Close())
		kind = form.FormDataContentType()
	}
	_, err = p.request(http.MethodPost, address, kind, body)
	return err
}
