package config

import (
	"strings"
	"time"
)

// Engines chooses what carries a conversation, and adds agents that have no row of ours.
type Engines struct {
	Default  string              `toml:"default" en:"Default engine: What a new conversation starts on, as outrigger engine list names it." zh:"默认引擎：新会话使用的引擎，名称见 outrigger engine list。"`
	Patience Duration            `toml:"patience" en:"Patience: For another agent's program to start, or to answer what needs no model." zh:"启动等待：等待其他智能体程序启动、或回应无需模型的请求的时间。"`
	Silence  Duration            `toml:"silence" en:"Silence: Such a program is ended if it says nothing for this long during a turn." zh:"静默上限：回合中此类程序静默超过该时长即被结束。"`
	Presets  bool                `toml:"presets" en:"Presets for dsh: Keeps ours in its mode picker. Off removes those that you have not edited." zh:"dsh 预设：在 dsh 的模式选择器中提供我们的预设。关闭后会移除未经你修改的预设。"`
	Commands map[string][]string `toml:"commands" en:"Commands: More agents that speak ACP, or another command for a listed one, such as {gemini = ['gemini', '--acp']}." zh:"命令：更多支持 ACP 的智能体，或替换已有引擎的命令，例如 {gemini = ['gemini', '--acp']}。"`
}

func defaultEngines() Engines {
	return Engines{Default: "builtin", Presets: true, Patience: Duration{90 * time.Second}, Silence: Duration{2 * time.Hour}}
}

func (r *reader) checkEngines(e *Engines) {
	if e.Default = strings.ToLower(e.Default); e.Default == "" {
		r.fail([]string{"engines", "default"}, `must name an engine, such as "builtin"`)
	}
	r.lasts(e.Patience, "engines", "patience")
	r.lasts(e.Silence, "engines", "silence")
	commands := map[string][]string{}
	for name, words := range e.Commands {
		path := []string{"engines", "commands", name}
		r.checkName(path)
		if name = strings.ToLower(name); name == defaultEngines().Default || commands[name] != nil {
			r.fail(path, "this name is taken: choose another")
		} else if len(words) == 0 || words[0] == "" {
			r.fail(path, `must be a program and its arguments, such as ["gemini", "--acp"]`)
		}
		commands[name], e.Commands = words, commands
	}
}
