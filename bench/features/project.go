package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"outrigger/bench/rig"
)

// A project is a repository and a home, with everything in them scaled alike.
type project struct {
	rig.Scratch
	// fill puts in TEXT, a JSON string of 100 KB at scale 1, and the ids of a CHECKPOINT and of the MARKER that hides that text.
	fill   *strings.Replacer
	vendor *httptest.Server
	server string
	header http.Header // with the token and the console's key
	client http.Client
	tools  *sdk.ClientSession
	listed []*sdk.Tool
}

// lay makes a project from the source files under corpus.
func lay(program, corpus string, scale int) *project {
	p := &project{Scratch: rig.New(program, "")}
	var files, comments []string
	rig.Check(fs.WalkDir(os.DirFS(corpus), ".", func(path string, _ fs.DirEntry, err error) error {
		if len(files) < 100*scale && strings.HasSuffix(path, ".go") && !strings.Contains(path, "testdata") {
			source := string(rig.Must(os.ReadFile(filepath.Join(corpus, path))))
			p.write(path, source)
			files, comments = append(files, path), append(comments, regexp.MustCompile(`// [A-Z][\w ,]{40,}`).FindAllString(source, -1)...)
		}
		return err
	}))
	text := strings.Repeat(strings.Join(comments[:400], "\n")+"\n", 7*scale)[:100_000*scale]
	p.vendor = httptest.NewServer(vendor(scale, text))
	p.Configure(rig.Provider(p.vendor.URL) + fmt.Sprintf(vendorSettings, p.vendor.URL))
	p.commit(text, scale)
	p.furnish(comments, text, scale)
	checkpoint := regexp.MustCompile(`"id": *"?(\w+)`).FindStringSubmatch(rig.Must(p.run(nil, "checkpoint", "create", "--json")))[1]
	for _, path := range files[:5*scale] {
		p.write(path, string(rig.Must(os.ReadFile(filepath.Join(corpus, path))))+"\nfunc added() {}\n")
	}
	for range 10 * scale {
		rig.Must(p.run(nil, "run", "Say done"))
	}
	rig.Must(p.run(nil, "verify"))
	p.connect()
	quoted := string(rig.Must(json.Marshal(text)))
	p.fill = strings.NewReplacer("TEXT", quoted, "CHECKPOINT", checkpoint, "MARKER", p.hide(quoted))
	return p
}

// commit adds the documents and media to the source, and makes a repository of it.
func (p *project) commit(text string, scale int) {
	lines := strings.Split(text, "\n")
	for path, content := range map[string]string{
		".outrigger/config.toml": "[[verify.stages]]\nkind = 'test'\ncommand = 'git --version'\n",
		".gitignore":             ".outrigger/media\n",
		"plan.md":                text[:1000*scale],
		"page.html":              "<html><body><p>" + strings.Join(lines, "</p><p>"),
		"report.docx":            docx(lines),
		"figures.xlsx":           xlsx(lines),
		"paper.pdf":              pdf(lines),
		"picture.png":            noise(png, scale),
		"speech.wav":             noise(wav, scale),
	} {
		p.write(path, content)
	}
	for _, args := range []string{"init -q", "add .", "commit -q -m First"} {
		rig.Must(rig.Output(p.Command("git", strings.Fields(args)...)))
	}
}

// furnish fills the home with memories, tasks, skills and the code graph.
func (p *project) furnish(comments []string, text string, scale int) {
	var memories, tasks []map[string]string
	for i := range 1000 * scale {
		memories = append(memories, map[string]string{"text": fmt.Sprint(comments[i%len(comments)][3:], " ", i), "state": "approved"})
	}
	for i := range 100 * scale {
		tasks = append(tasks, map[string]string{"title": comments[i][3:]})
	}
	for i := range 10 * scale {
		rig.Write(fmt.Sprintf("%s/skills/s%d/SKILL.md", p.Home, i), fmt.Sprintf("---\nname: s%d\ndescription: %s\n---\n%s\n", i, comments[i][3:], text[:4000]))
	}
	rig.Must(p.run(nil, "trust"))
	rig.Must(p.run(map[string]any{"records": memories}, "memory", "import", "--yes", "-"))
	rig.Must(p.run(tasks, "team", "plan", "-"))
	rig.Must(p.run(nil, "graph", "index"))
}

// connect signs in to the console, and starts the MCP server.
func (p *project) connect() {
	link := regexp.MustCompile(`(http://[^/]+)(\S+)#enter=(\w+)`).FindStringSubmatch(rig.Must(p.run(nil, "console", "--no-browser")))
	p.server, p.client.Jar = link[1], rig.Must(cookiejar.New(nil))
	p.header = http.Header{"Origin": {p.server}, "Authorization": {"Bearer " + strings.TrimSpace(rig.Must(p.run(nil, "token")))}}
	key := rig.Must(p.request(http.MethodPost, p.server+link[2]+"enter", "application/x-www-form-urlencoded", strings.NewReader("code="+link[3])))
	p.header.Set("Outrigger-Key", string(key))
	p.tools = rig.Must(sdk.NewClient(&sdk.Implementation{Name: "bench"}, nil).Connect(context.Background(), &sdk.CommandTransport{Command: p.Outrigger("mcp")}, nil))
	p.listed = rig.Must(p.tools.ListTools(context.Background(), nil)).Tools
}

// hide sends a text twice as a tool's result, and returns the id of the marker that the model gets for the second.
func (p *project) hide(quoted string) string {
	turn := `,{"role":"assistant","tool_calls":[{"id":"c","function":{"name":"read"}}]},{"role":"tool","tool_call_id":"c","content":` + quoted + "}"
	body := `{"model":"p/m","tools":[{"function":{"name":"outrigger_recall"}}],"messages":[{"role":"user","content":"Repeat the marker"}` + turn + turn + "]}"
	return string(marker.Find(rig.Must(p.request(http.MethodPost, p.server+"/v1/chat/completions", "application/json", strings.NewReader(body)))))[len("recall:"):]
}

func (p *project) remove() {
	rig.Check(p.tools.Close())
	p.Remove()
	p.vendor.Close()
}

func (p *project) write(path, text string) { rig.Write(filepath.Join(p.Folder, path), text) }

// run runs a command, with any input as JSON.
func (p *project) run(input any, args ...string) (string, error) {
	cmd := p.Outrigger(args...)
	cmd.Stdin = bytes.NewReader(rig.Must(json.Marshal(input)))
	out, err := rig.Output(cmd)
	return string(out), err
}

func (p *project) request(method, address, kind string, body io.Reader) ([]byte, error) {
	r := rig.Must(http.NewRequest(method, address, body))
	r.Header = p.header.Clone()
	r.Header.Set("Content-Type", kind)
	reply, err := p.client.Do(r)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	out, err := io.ReadAll(reply.Body)
	if reply.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %.300s", address, reply.Status, out)
	}
	return out, err
}
