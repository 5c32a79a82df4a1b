// Package claude attaches Outrigger to Claude Code.
package claude

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"strconv"
	"strings"

	"outrigger/internal/base/hook"
	"outrigger/internal/host"
)

// Host describes Claude Code.
func Host() host.Host {
	return host.Host{
		Command: "claude", Title: "Claude Code", Install: "npm install -g @anthropic-ai/claude-code", Tested: []string{"2.1.358"},
		Attach: attach, Connect: connect, Hooks: dialect(), Guarded: guarded, PlanFiles: "**/plans/*.md",
		ModelPrefix: host.ClaudePrefix,
		HasSkills:   func(*hook.Event) bool { return os.Getenv(skillsVariable) != "" },
		CallMeta:    "claudecode/toolUseId", // the session's id in the server's environment goes stale after /clear
	}
}

const (
	// skillsVariable tells our hooks that this Claude Code was launched with our skills.
	skillsVariable = "OUTRIGGER_CLAUDE_SKILLS"
	// listingVariable is how many characters its list of skills may take.
	listingVariable = "SLASH_COMMAND_TOOL_CHAR_BUDGET"
)

// attach passes our variables twice. The "env" of a user's settings beats the
// process's environment, and only --settings beats that. Those settings hold the
// token, so they go in a file.
func attach(r host.Request) (host.Launch, error) {
	if flag := host.Flag(r.Args, "--bare", "--safe-mode"); flag != "" {
		return host.Launch{}, host.Unguarded("claude", flag)
	}
	given, args := cutSettings(r.Args)
	settings, err := readSettings(given)
	if err != nil {
		return host.Launch{}, fmt.Errorf("reading the --settings for Claude Code: %w", err)
	}
	env := map[string]string{"CLAUDE_CODE_SIMPLE": "", "CLAUDE_CODE_SAFE_MODE": ""} // the same as those flags
	if !r.OwnLogin {
		maps.Copy(env, variables(r))
		host.Overlay(settings, host.Object{"apiKeyHelper": "", "permissions": host.Object{noAutoMode: "disable"}})
	}
	for name, value := range env {
		host.Overlay(settings, host.Object{"env": host.Object{name: value}})
	}
	addHooks(settings, r)
	data, err := host.Encode(settings)
	if err != nil {
		return host.Launch{}, err
	}
	servers, err := host.Encode(host.Object{"mcpServers": host.Object{host.ProviderID: toolServer(r)}})
	if err != nil {
		return host.Launch{}, err
	}
	if !r.OwnLogin {
		maps.Copy(env, host.Direct(r.URL, r.Getenv))
	}
	if r.Skills != "" { // it loads the skills of an added folder, and reads there without asking
		env[skillsVariable], args = r.Skills, append([]string{"--add-dir=" + r.Skills}, args...)
		// Its own skills fill the usual room, which would leave ours without their descriptions.
		env[listingVariable] = cmp.Or(r.Getenv(listingVariable), "16000")
	}
	file := r.JSONFile("claude", data)
	// Without the "=", --mcp-config would take the user's prompt for another file.
	args = append([]string{"--settings", file.Path, "--mcp-config=" + string(servers)}, args...)
	return host.Launch{Args: args, Env: env, Files: []host.File{file}}, nil
}

// noAutoMode names the setting that turns auto mode off. It is the default, but its
// check of each command runs on Anthropic's servers. Without that check it refuses
// commands, so the user is asked instead.
const noAutoMode = "disableAutoMode"

func variables(r host.Request) map[string]string {
	main, small := host.ClaudePrefix+r.Main.ID, host.ClaudePrefix+r.Small.ID
	window, output := r.Main.Limits()
	timeout := strconv.FormatInt(r.TimeoutMillis(), 10)
	return map[string]string{
		"ANTHROPIC_BASE_URL":   r.URL,
		"ANTHROPIC_AUTH_TOKEN": r.Token,

		// Each of these would send us a credential of the user's, or go around us.
		"ANTHROPIC_API_KEY":             "",
		"ANTHROPIC_CUSTOM_HEADERS":      "Outrigger-Client: claude\n" + host.RecallHeader + ": " + host.RecallLater,
		"ANTHROPIC_UNIX_SOCKET":         "",
		"CLAUDE_CODE_OAUTH_TOKEN":       "",
		"CLAUDE_CODE_USE_ANTHROPIC_AWS": "",
		"CLAUDE_CODE_USE_BEDROCK":       "",
		"CLAUDE_CODE_USE_FOUNDRY":       "",
		"CLAUDE_CODE_USE_GATEWAY":       "",
		"CLAUDE_CODE_USE_VERTEX":        "",

		// Agents and skills name models by these aliases.
		"ANTHROPIC_MODEL":                main,
		"ANTHROPIC_DEFAULT_FABLE_MODEL":  main,
		"ANTHROPIC_DEFAULT_OPUS_MODEL":   main,
		"ANTHROPIC_DEFAULT_SONNET_MODEL": main,
		"ANTHROPIC_DEFAULT_HAIKU_MODEL":  small,
		"ANTHROPIC_SMALL_FAST_MODEL":     small,
		"CLAUDE_CODE_SUBAGENT_MODEL":     host.ClaudePrefix + r.Subagent.ID,

		// Discovery fills the menu, but ignores the windows that we list.
		"CLAUDE_CODE_ENABLE_GATEWAY_MODEL_DISCOVERY": "1",
		"CLAUDE_CODE_MAX_CONTEXT_TOKENS":             strconv.Itoa(window),
		"CLAUDE_CODE_MAX_OUTPUT_TOKENS":              strconv.Itoa(output),

		"API_TIMEOUT_MS":                timeout,
		"CLAUDE_STREAM_IDLE_TIMEOUT_MS": timeout,

		"CLAUDE_CODE_GATEWAY_HINT_HEADERS": "1",
		"CLAUDE_CODE_ATTRIBUTION_HEADER":   "0", // a line that changes would spoil providers' caches
	}
}

// cutSettings takes the user's own --settings out of args: Claude Code reads only
// the last, and theirs would replace ours.
func cutSettings(args []string) (value string, rest []string) {
	for i := 0; i < len(args); i++ {
		inline, joined := strings.CutPrefix(args[i], "--settings=")
		switch {
		case args[i] == "--":
			return value, append(rest, args[i:]...)
		case joined:
			value = inline
		case args[i] == "--settings" && i+1 < len(args):
			i++
			value = args[i]
		default:
			rest = append(rest, args[i])
		}
	}
	return value, rest
}

// readSettings reads a value of --settings, which is JSON or the name of a file.
func readSettings(value string) (host.Object, error) {
	if value == "" || strings.HasPrefix(strings.TrimSpace(value), "{") {
		return host.ParseSettings([]byte(value))
	}
	text, err := os.ReadFile(value)
	if err != nil {
		return nil, err
	}
	return host.ParseSettings(text)
}
