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
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// A project is a repository and a home, with everything in them scaled alike.
type project struct {
	program, root string
	text          string // 100 KB of source at scale 1
	server, token string
	browser       http.Client
	tools         *sdk.ClientSession
	listed        []*sdk.Tool
}

// lay makes a project from the source files under corpus.
func lay(program, corpus, provider string, scale int) *project {
	p := &project{program: program, root: must(os.MkdirTemp("", "featurebench"))}
	p.write("../home/config.toml", fmt.Sprintf("listen = '127.0.0.1:0'\n[providers.p]\nbase_url = '%s/v1'\nprice = 'free'\ntrains = false\n", provider))
	p.write(".outrigger/config.toml", "[[verify.stages]]\nkind = 'test'\ncommand = 'git --version'\n")
	p.write("../user/.gitconfig", "[user]\nname = Bench\nemail = bench@localhost\n")
	var files, comments []string
	must(0, fs.WalkDir(os.DirFS(corpus), ".", func(path string, _ fs.DirEntry, err error) error {
		if len(files) < 100*scale && strings.HasSuffix(path, ".go") && !strings.Contains(path, "testdata") {
			source := must(os.ReadFile(filepath.Join(corpus, path)))
			p.write(path, string(source))
			files, comments = append(files, path), append(comments, regexp.MustCompile(`// [A-Z][\w ,]{40,}`).FindAllString(string(source), -1)...)
		}
		return err
	}))
	p.text = strings.Repeat(strings.Join(comments[:500], "\n"), 5*scale)[:100_000*scale]
	p.write("page.html", "<html><body><p>"+strings.ReplaceAll(p.text, "\n", "</p><p>"))
	for _, args := range []string{"init -q", "add .", "commit -q -m First"} {
		must(p.command("git", strings.Fields(args)...).Output())
	}

	var memories, tasks []map[string]string
	for i := range 1000 * scale {
		memories = append(memories, map[string]string{"text": fmt.Sprint(comments[i%len(comments)][3:], " ", i), "state": "approved"})
	}
	for i := range 100 * scale {
		tasks = append(tasks, map[string]string{"title": comments[i][3:]})
	}
	for i := range 10 * scale {
		p.write(fmt.Sprintf("../home/skills/s%d/SKILL.md", i), fmt.Sprintf("---\nname: s%d\ndescription: %s\n---\n%s\n", i, comments[i][3:], p.text[:4000]))
	}
	must(p.run(nil, "trust"))
	must(p.run(map[string]any{"records": memories}, "memory", "import", "--yes", "-"))
	must(p.run(tasks, "team", "plan", "-"))
	must(p.run(nil, "graph", "index"))
	must(p.run(nil, "checkpoint", "create"))
	for _, path := range files[:5*scale] {
		p.write(path, string(must(os.ReadFile(filepath.Join(corpus, path))))+"\nfunc added() {}\n")
	}
	for range 10 * scale {
		must(p.run(nil, "run", "Say done"))
	}
	must(p.run(nil, "verify"))

	link := regexp.MustCompile(`(http://[^/]+)(\S+)#enter=(\w+)`).FindStringSubmatch(must(p.run(nil, "console", "--no-browser")))
	p.server, p.token, p.browser.Jar = link[1], strings.TrimSpace(must(p.run(nil, "token"))), must(cookiejar.New(nil))
	must(0, p.request(http.MethodPost, link[2]+"enter", "application/x-www-form-urlencoded", url.Values{"code": {link[3]}}.Encode()))
	p.tools = must(sdk.NewClient(&sdk.Implementation{Name: "bench"}, nil).Connect(context.Background(), &sdk.CommandTransport{Command: p.command(program, "mcp")}, nil))
	p.listed = must(p.tools.ListTools(context.Background(), nil)).Tools
	return p
}

func (p *project) remove() {
	must(0, p.tools.Close())
	must(p.run(nil, "stop"))
	must(0, os.RemoveAll(p.root))
}

func (p *project) folder() string { return filepath.Join(p.root, "work") }

func (p *project) write(path, text string) {
	path = filepath.Join(p.folder(), path)
	must(0, os.MkdirAll(filepath.Dir(path), 0o700))
	must(0, os.WriteFile(path, []byte(text), 0o600))
}

func (p *project) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = p.folder(), []string{"HOME=" + p.root + "/user", "OUTRIGGER_HOME=" + p.root + "/home", "OUTRIGGER_OFFLINE=1", "PATH=" + os.Getenv("PATH")}
	return cmd
}

// run runs a command, with any input as JSON.
func (p *project) run(input any, args ...string) (string, error) {
	cmd := p.command(p.program, args...)
	cmd.Stdin = bytes.NewReader(must(json.Marshal(input)))
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w: %.300s", args, err, out)
	}
	return string(out), err
}

func (p *project) request(method, path, kind, body string) error {
	r := must(http.NewRequest(method, p.server+path, strings.NewReader(body)))
	r.Header = http.Header{"Content-Type": {kind}, "Origin": {p.server}}
	if strings.HasPrefix(path, "/v1") {
		r.Header.Set("Authorization", "Bearer "+p.token)
	}
	reply, err := p.browser.Do(r)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	out, err := io.ReadAll(reply.Body)
	if reply.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %.300s", path, reply.Status, out)
	}
	return err
}
