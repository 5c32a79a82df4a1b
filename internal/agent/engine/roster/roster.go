// Package roster lists the engines that are other programs, finds and installs them, and
// admits those that answer as they should.
package roster

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"outrigger/internal/agent/engine"
	"outrigger/internal/agent/engine/acp"
	"outrigger/internal/agent/engine/claude"
	"outrigger/internal/agent/engine/codex"
	"outrigger/internal/agent/engine/peer"
	"outrigger/internal/base/config"
	"outrigger/internal/base/process"
)

// A Driver speaks one protocol.
type Driver struct {
	Greet func(context.Context, peer.Program) (peer.Greeting, error)
	Start func(context.Context, peer.Program, engine.Spec, engine.Client) (engine.Session, error)
}

// An Engine is one row of the roster.
type Engine struct {
	Name, Title string
	Driver
	Command []string // the program, and any arguments that it always needs
	Args    []string // have it speak its protocol
	Install string   // how to get it
	// Oldest is set for a host, to which our hooks and models can be attached. It is the
	// first version of the line that was tested.
	Oldest string
	Shell  bool   // it speaks through one of our JavaScript shells
	Key    string // a variable that it needs
	// Scratch are variables that name a throwaway folder during its handshake.
	Scratch []string
}

// Hosted reports whether it has a package under host, of the same name.
func (e Engine) Hosted() bool { return e.Oldest != "" }

func known() []Engine {
	overACP := Driver{acp.Greet, acp.Start}
	row := func(name, title, command, install string) Engine {
		words := strings.Fields(command)
		return Engine{Name: name, Title: title, Driver: overACP, Command: words[:1], Args: words[1:], Install: install}
	}
	host := func(name, title, command, oldest string, d Driver) Engine {
		e := row(name, title, command, "run `outrigger engine install "+name+"`")
		e.Driver, e.Oldest = d, oldest
		return e
	}
	dsh := host("dsh", "DeepSeek Harness", "dsh --profile headless", "0.1.0-rc.8", overACP)
	dsh.Install, dsh.Shell = "run `npm install -g @deepseek-ai/dsh`", true
	// It starts by installing into its settings folder, under a lock that outlasts it by a minute.
	opencode := host("opencode", "OpenCode", "opencode acp", "1.19.0", overACP)
	opencode.Scratch = []string{"XDG_CONFIG_HOME", "XDG_STATE_HOME"}
	codebuff := row(Codebuff, "Codebuff", "node", "install Node.js")
	codebuff.Shell, codebuff.Key = true, "CODEBUFF_API_KEY"
	return []Engine{
		host("codex", "Codex", "codex app-server", "0.177.0", Driver{codex.Greet, codex.Start}),
		host("claude", "Claude Code", "claude", "2.1.0", Driver{claude.Greet, claude.Start}),
		dsh,
		opencode,
		row("kilo", "Kilo", "kilo acp", "run `npm install -g @kilocode/cli`"),
		row("cline", "Cline", "cline --acp", "run `npm install -g cline`"),
		row("qoder", "Qoder", "qodercli --acp", "run `npm install -g @qoder-ai/qodercli`"),
		row("trae", "TRAE", "traecli acp serve", "install TRAE CLI from TRAE's site"),
		row("codebuddy", "CodeBuddy", "codebuddy --acp", "run `npm install -g @tencent-ai/codebuddy-code`"),
		codebuff,
	}
}

// Codebuff names the engine that is a library, and no program.
const Codebuff = "codebuff"

// A Roster is the engines of one home, under its settings.
type Roster struct {
	Home     string
	Settings config.Engines
}

// All returns every engine but the built-in one.
func (r Roster) All() []Engine {
	all := known()
	for _, name := range slices.Sorted(maps.Keys(r.Settings.Commands)) {
		i := slices.IndexFunc(all, func(e Engine) bool { return e.Name == name })
		if i < 0 {
			all, i = append(all, Engine{Name: name, Title: name, Driver: Driver{acp.Greet, acp.Start}}), len(all)
		}
		e := &all[i]
		if e.Command, e.Install = r.Settings.Commands[name], "correct the setting engines.commands."+name; !e.Hosted() {
			e.Args = nil
		}
	}
	return all
}

// Find returns the engine of a name. The built-in one has only that.
func (r Roster) Find(name string) (Engine, error) {
	var names []string
	for _, e := range append([]Engine{{Name: engine.BuiltIn, Title: "Outrigger"}}, r.All()...) {
		if strings.EqualFold(e.Name, strings.TrimSpace(name)) {
			return e, nil
		}
		names = append(names, e.Name)
	}
	return Engine{}, fmt.Errorf("unknown engine %q: use %s, or add it under engines.commands", name, strings.Join(names, ", "))
}

// Dir is where an engine is installed.
func (r Roster) Dir(name string) string { return filepath.Join(r.Home, "engines", name) }

// Program says how to run an engine, without its Args. A command in the settings comes
// first, then a copy that the user had us install, then the PATH.
func (r Roster) Program(e Engine, env []string, folder string) (peer.Program, error) {
	p := peer.Program{
		Title: e.Title, Command: slices.Clone(e.Command), Env: env, Folder: folder,
		Patience: r.Settings.Patience.Duration, Silence: r.Settings.Silence.Duration,
	}
	if own := installed(r.Dir(e.Name), e.Name); own != "" && r.Settings.Commands[e.Name] == nil {
		p.Command[0] = own
	}
	path, err := process.Find(env, p.Command[0])
	switch p.Command[0] = path; {
	case e.Name == Codebuff && !exists(sdkManifest(r.Dir(Codebuff))):
		return p, missing("Codebuff's SDK is not installed: run `outrigger engine install codebuff`")
	case err != nil:
		return p, missing(fmt.Sprintf("%s is not installed (%s was not found): %s", e.Title, e.Command[0], e.Install))
	case e.Key != "" && process.Getenv(env, e.Key) == "":
		return p, fmt.Errorf("%s needs your key: set %s", e.Title, e.Key)
	}
	return p, nil
}

// missing is the error of an engine that is not installed.
type missing string

func (m missing) Error() string { return string(m) }
