package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"outrigger/internal/workspace/relay"
)

func (p *program) mcpServerCommands() []*cobra.Command {
	const short = "List the MCP servers whose tools every agent gets here"
	one := cobra.ExactArgs(1)
	switching := func(use, short string, on bool) *cobra.Command {
		return p.projectCommand(use+" NAME", short, one, func(c projectCall) error {
			return c.say(c.args[0], c.local.SwitchServer(c.args[0], on), c.args[0]+" is "+use+".")
		})
	}
	cmd := p.projectCommand("server", "Set MCP servers up once, for every agent", nil, projectCall.listServers)
	cmd.AddCommand(
		p.projectCommand("list", short, nil, projectCall.listServers),
		p.serverAdd(), p.serverImport(), p.serverSearch(), p.serverInstall(), p.serverLogin(),
		p.projectCommand("test NAME", "Start a server afresh, and list its tools", one, projectCall.testServer),
		p.projectCommand("secret NAME KEY", "Store the value of ${secret:KEY}, typed unseen or from standard input", cobra.ExactArgs(2), projectCall.storeSecret),
		p.projectCommand("allow NAME [TOOL...]", "Have tools called without a question: all, or those that match", cobra.MinimumNArgs(1), func(c projectCall) error {
			patterns := c.args[1:]
			if len(patterns) == 0 {
				patterns = []string{"*"}
			}
			return c.say(patterns, c.local.AllowTools(c.args[0], patterns...), "Allowed on "+c.args[0]+": "+strings.Join(patterns, " "))
		}),
		p.projectCommand("ask NAME", "Take back what was allowed", one, func(c projectCall) error {
			return c.say(c.args[0], c.local.AllowTools(c.args[0]), "You will be asked about the tools of "+c.args[0]+".")
		}),
		switching("on", "Offer a server's tools again", true),
		switching("off", "Stop a server and withdraw its tools, keeping its settings", false),
		p.projectCommand("remove NAME", "Forget a server and its secrets", one, func(c projectCall) error {
			return c.say(c.args[0], c.local.RemoveServer(c.args[0]), "Removed "+c.args[0]+".")
		}))
	return []*cobra.Command{cmd, p.pluginCommand()}
}

func (c projectCall) listServers() error {
	all, err := c.local.Servers(c.ctx, c.folder)
	if err != nil {
		return err
	}
	if root, files, _ := c.local.Skipped(c.folder); strings.Contains(strings.Join(files, " "), "config.toml") {
		c.notef("Any servers in the settings of %s are not read until you run `outrigger trust` there.", root)
	} else if all == nil {
		c.notef("There are none. Use `outrigger server add`, `import` or `search`.")
	}
	type row struct {
		Name    string   `json:"name"`
		From    string   `json:"from"`
		Target  string   `json:"target"`
		State   string   `json:"state"`
		Problem string   `json:"problem,omitempty"`
		Tools   []string `json:"tools"`
	}
	rows, cells := []row{}, [][]string{{"NAME", "STATE", "TOOLS", "FROM", "RUNS"}}
	for _, v := range all {
		r := row{Name: v.Name, From: "user", Target: v.Shown(), State: string(v.State), Problem: cmp.Or(v.Held, v.Problem)}
		if v.Own {
			r.From = "project"
		}
		if v.Held != "" {
			r.State = "off"
		}
		for _, t := range v.Tools {
			r.Tools = append(r.Tools, t.Name)
		}
		if r.Problem != "" && !v.Off {
			c.notef("%s: %s", r.Name, r.Problem)
		}
		rows, cells = append(rows, r), append(cells, []string{r.Name, r.State, fmt.Sprint(len(r.Tools)), r.From, r.Target})
	}
	return c.print(rows, func(w io.Writer) { table(w, cells) })
}

func (c projectCall) testServer() error {
	tools, err := c.local.TestServer(c.ctx, c.folder, c.args[0])
	if err != nil {
		return err
	}
	return c.print(tools, func(w io.Writer) {
		cells := [][]string{{"TOOL", "CLAIMS", "DESCRIPTION"}}
		for _, t := range tools {
			cells = append(cells, []string{relay.Name(c.args[0], t.Name), map[bool]string{true: "read-only"}[t.ReadOnly], fmt.Sprintf("%.80s", t.Description)})
		}
		table(w, cells)
	})
}

var askSecret = phrase{"The value of %s:", "%s 的值："}

func (c projectCall) storeSecret() (err error) {
	var value string
	if d := c.askUser(); d.replies != nil {
		value, err = d.hidden(askSecret, c.args[1])
	} else {
		value, err = c.readText("-", 1<<20)
	}
	if value = strings.TrimSpace(value); err != nil || value == "" {
		return cmp.Or(err, errors.New("no value was given: type it in a terminal, or pipe it in"))
	}
	return c.say(c.args[1], c.local.StoreSecret(c.folder, c.args[0], c.args[1], value), "Stored. `outrigger server test "+c.args[0]+"` starts the server with it.")
}

func (p *program) serverLogin() *cobra.Command {
	var noBrowser bool
	cmd := p.projectCommand("login NAME", "Sign in to a server, in a browser on this machine", cobra.ExactArgs(1), func(c projectCall) error {
		page, err := c.local.BeginLogin(c.ctx, c.folder, c.args[0])
		if err != nil {
			return err
		}
		if c.notef("To sign in, open %s", page); !noBrowser && isTerminal(c.stdin) {
			browse(page)
		}
		return c.say(c.args[0], c.local.AwaitLogin(c.ctx, c.folder, c.args[0]), "Signed in to "+c.args[0]+".")
	})
	cmd.Flags().BoolVar(&noBrowser, "no-browser", false, "only print the page to visit")
	return cmd
}
