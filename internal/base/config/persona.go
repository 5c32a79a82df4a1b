package config

import (
	"reflect"
	"slices"
	"strings"
)

// A Persona is a kind of agent that can be given a task.
type Persona struct {
	Description      string   `toml:"description" en:"Description: When to choose it." zh:"说明：何时选用它。"`
	Instructions     string   `toml:"instructions" en:"Instructions: Added to the engine's own." zh:"指令：附加在引擎自身的指令之后。"`
	Model            string   `toml:"model" en:"Model: Unset, it is the parent's." zh:"模型：不设置则沿用上级的模型。"`
	Reach            string   `toml:"reach" choices:"read,check,write" en:"Reach: Only read, also run the project's checks, or change files." zh:"权限：只读、另可运行项目检查，或可修改文件。"`
	Allow            []string `toml:"allow" en:"Allowed tools: Patterns over a tool's name or kind (read, write, shell, other). Unset, all are." zh:"允许的工具：匹配工具名或类别（read、write、shell、other）的模式。不设置则全部允许。"`
	Deny             []string `toml:"deny" en:"Denied tools: Likewise." zh:"禁止的工具：同上。"`
	MaxCalls         int      `toml:"max_calls" en:"Most tool calls: In one turn." zh:"工具调用上限：每个回合的次数。"`
	DefaultIsolation string   `toml:"default_isolation" choices:"none,worktree" en:"Isolation: Whether it works in a git worktree of its own." zh:"隔离：是否在独立的 git 工作树中工作。"`
	Inputs           []Term   `toml:"inputs" en:"Inputs: Such as [{name = 'ticket', required = true}]. Without a required one, it is not started." zh:"输入：例如 [{name = 'ticket', required = true}]。缺少必需项则不会启动。"`
	Outputs          []Term   `toml:"outputs" en:"Outputs: The parts of its report. A required one that is missing is warned of." zh:"输出：报告的各个部分。缺少必需项时会给出警告。"`
}

// A Term is one input or output of a persona's contract.
type Term struct {
	Name        string `toml:"name"`
	Description string `toml:"description"`
	Required    bool   `toml:"required"`
}

// ParsePersona reads a persona's file. Another program's may have keys that mean nothing
// here: if foreign, those are returned, and are no mistake.
func ParsePersona(name string, data []byte, foreign bool) (p Persona, unknown []string, err error) {
	d, err := parseDocument(name, data)
	if err != nil {
		return p, nil, err
	}
	r := reader{Document: d}
	r.decode(nil, d.tree, reflect.ValueOf(&p).Elem())
	if foreign {
		r.mistakes = slices.DeleteFunc(r.mistakes, func(m *Mistake) bool { return slices.Contains(r.unknown, m) })
		for _, m := range r.unknown {
			unknown = append(unknown, m.Key)
		}
		slices.Sort(unknown)
	}
	if len(r.mistakes) == 0 {
		r.checkPersona(nil, &p)
	}
	return p, unknown, Join(r.mistakes)
}

func (r *reader) checkPersona(path []string, p *Persona) {
	r.choose(under(path, "reach"), &p.Reach, "", "read", "check", "write")
	r.choose(under(path, "default_isolation"), &p.DefaultIsolation, "", "none", "worktree")
	p.Instructions = strings.ReplaceAll(p.Instructions, "\r\n", "\n")
	if p.Allow != nil && len(p.Allow) == 0 {
		r.fail(under(path, "allow"), "lists nothing, so no tool could be called: leave it out to allow all")
	}
	for key, terms := range map[string][]Term{"inputs": p.Inputs, "outputs": p.Outputs} {
		for i, term := range terms {
			if term.Name == "" || slices.ContainsFunc(terms[:i], func(t Term) bool { return strings.EqualFold(t.Name, term.Name) }) {
				r.fail(under(path, key, position(i)), "needs a name of its own")
			}
		}
	}
}
