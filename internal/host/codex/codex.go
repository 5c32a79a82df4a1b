// Package codex attaches Outrigger to Codex.
package codex

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"outrigger/internal/base/hook"
	"outrigger/internal/host"
	"outrigger/internal/host/action"
	"outrigger/internal/host/cmdhook"
)

// Host describes Codex.
func Host() host.Host {
	return host.Host{
		Command: "codex", Title: "Codex", Install: "npm install -g @openai/codex", Tested: []string{"0.177.4"},
		Attach: attach, Connect: connect, Hooks: style().Dialect(), Guarded: guarded, ConversationMeta: "threadId",
		Prompt:    instructions,
		HasSkills: func(e *hook.Event) bool { return e.Run != "" }, // only its app server takes more roots
	}
}

// style has no CanAsk: told to ask, Codex runs the command.
func style() cmdhook.Style {
	return cmdhook.Style{
		Host:     "codex",
		Subagent: func(_, thread string) string { return thread },
		Tools: action.Tools{
			"Bash":        {Verb: hook.Shell, Command: "command", Dir: "workdir", PowerShell: runtime.GOOS == "windows"},
			"apply_patch": {Verb: hook.Write, Patch: "command"},
			"spawn_agent": {Verb: hook.Other, Model: "model"},
			"view_image":  {Verb: hook.Read, Paths: []string{"path"}},
		}.WithOthers(`update_plan request_user_input web_search tool_search send_input send_message wait wait_agent list_agents resume_agent
			close_agent get_goal create_goal update_goal list_mcp_resources list_mcp_resource_templates read_mcp_resource`),
	}
}

func guarded(getenv func(string) string, userHome string) []string {
	home := cmp.Or(getenv("CODEX_HOME"), filepath.Join(userHome, ".codex"))
	return []string{filepath.Join(home, configFile), filepath.Join(home, hooksFile), ".codex/" + configFile, ".codex/" + hooksFile}
}

func attach(r host.Request) (host.Launch, error) {
	if arg := unguarding(r.Args); arg != "" {
		return host.Launch{}, host.Unguarded("codex", arg)
	}
	found, err := inspect(r)
	if err != nil {
		return host.Launch{}, err
	}
	state := host.Object{}
	settings := toolSettings(r)
	for _, h := range found.ours {
		settings = append(settings, setting{"hooks." + h.Event, []any{h.Group()}})
		state[h.key] = host.Object{"trusted_hash": h.hash, "enabled": true}
	}
	for _, key := range found.connected {
		state[key] = host.Object{"enabled": false}
	}
	settings = append(settings, setting{"hooks.state", state})

	var launch host.Launch
	if !r.OwnLogin {
		models, file, err := modelSettings(r)
		if err != nil {
			return host.Launch{}, err
		}
		settings = append(settings, models...)
		launch = host.Launch{Env: host.Direct(r.URL, r.Getenv), Files: []host.File{file}}
	}
	launch.Args = append(overrides(settings), r.Args...)
	return launch, nil
}

func toolSettings(r host.Request) []setting {
	settings := []setting{
		{"features.hooks", true},
		// No hook sees what is typed into a running command. With no terminal, nothing can be.
		{"features.unified_exec_tty", false},
		{"mcp_servers." + host.ProviderID, host.Object{
			"command": r.Self, "args": r.Ours("mcp"), "enabled": true,
			"omit_tools_from": []any{"deferred"}, // or a model would have to search for our tools
			// Codex strips the environment, and a tool may have to start our server.
			"env_vars": []any{
				"OUTRIGGER_OFFLINE", "OUTRIGGER_TOKEN", "SSL_CERT_FILE", "SSL_CERT_DIR",
				"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy",
			},
		}},
	}
	if r.Run != "" { // the guards have judged each call, and one may be a subagent's whole task
		const ours = "mcp_servers." + host.ProviderID
		settings = append(settings, setting{ours + ".default_tools_approval_mode", "approve"}, setting{ours + ".tool_timeout_sec", 24 * 60 * 60})
	}
	if r.Run != "" && r.Skills != "" { // from a name alone, a model cannot tell when a skill applies
		settings = append(settings, setting{"features.omit_skill_descriptions", false})
	}
	return settings
}

// unguarding returns an argument that would replace our hooks, switch them off, or
// run the conversation where they are not.
func unguarding(args []string) string {
	if flag := host.Flag(args, "--remote", "--cloud"); flag != "" {
		return flag
	}
	ours := func(key string) bool {
		return key == "features" || key == "hooks" || strings.HasPrefix(key, "hooks.") ||
			slices.Contains([]string{"features.hooks", "features.codex_hooks", "features.unified_exec_tty"}, key)
	}
	for i, arg := range args {
		if arg == "--" {
			break
		}
		flag, value, joined := strings.Cut(arg, "=")
		if strings.HasPrefix(flag, "-c") && flag != "-c" {
			flag, value = "-c", arg[2:]
		} else if !joined && i+1 < len(args) {
			value = args[i+1]
		}
		key, _, _ := strings.Cut(value, "=")
		if (flag == "-c" || flag == "--config") && ours(strings.TrimSpace(key)) ||
			flag == "--disable" && strings.HasSuffix(key, "hooks") || flag == "--enable" && key == "unified_exec_tty" {
			return flag + " " + key
		}
	}
	return ""
}
