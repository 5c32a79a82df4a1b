package config

import (
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"time"
)

// Chains are rules that answer a failure, and the bounds of them all.
type Chains struct {
	Depth    int      `toml:"depth" en:"Depth: How often a chain may fire in a row, and how deep chains may set each other off." zh:"深度：一条链最多连续触发几次，以及链之间最多能互相触发几层。"`
	Cooldown Duration `toml:"cooldown" en:"Cooldown: The least time between two firings of a chain." zh:"冷却时间：同一条链两次触发之间的最短间隔。"`
	Rules    []Chain  `toml:"rules" en:"Chains: Such as [{name = 'install', on = 'tool-failed', output = 'Cannot find module', run = 'npm ci'}]." zh:"链：例如 [{name = 'install', on = 'tool-failed', output = 'Cannot find module', run = 'npm ci'}]。"`
}

// ProjectChains holds a project's chains, from its top. They are apart from its settings, which
// the guard reads before every tool call, and a mistake in which denies that call.
const ProjectChains = ProjectFolder + "/chains.toml"

// LoadChains reads the chains of the project at root, which must be trusted. It cannot set their bounds.
func LoadChains(root string) ([]Chain, error) {
	d, err := readDocument(filepath.Join(root, ProjectChains))
	if err != nil {
		return nil, err
	}
	var file struct {
		Version int `toml:"version"`
		Chains  struct {
			Rules []Chain `toml:"rules"`
		} `toml:"chains"`
	}
	r := reader{Document: d}
	if r.decode(nil, d.tree, reflect.ValueOf(&file).Elem()); len(r.mistakes) == 0 {
		r.checkChainRules(file.Chains.Rules)
	}
	return file.Chains.Rules, Join(r.mistakes)
}

// The events that a chain can be on.
const (
	OnToolFailed   = "tool-failed"
	OnToolFinished = "tool-finished"
	OnChainFailed  = "chain-failed"
	OnStop         = "stop"
	OnCompacted    = "compacted"
)

// A Chain says what to do when something happens.
type Chain struct {
	Name   string `toml:"name" json:"name"`
	On     string `toml:"on" json:"on"`
	Match  string `toml:"match" json:"match,omitempty"`   // a pattern over the command line, or the tool's or failed chain's name
	Output string `toml:"output" json:"output,omitempty"` // a regular expression
	Run    string `toml:"run" json:"run,omitempty"`
	Tell   string `toml:"tell" json:"tell,omitempty"`
}

func defaultChains() Chains { return Chains{Depth: 3, Cooldown: Duration{30 * time.Second}} }

func (r *reader) checkChains(c *Chains) {
	if c.Depth < 1 || c.Depth > 10 {
		r.fail([]string{"chains", "depth"}, "must be from 1 to 10")
	}
	r.checkChainRules(c.Rules, OnToolFinished)
}

// checkChainRules allows some events besides those that a project may use. A project has none
// that follows every tool call, or each of those would have to look for its settings.
func (r *reader) checkChainRules(chains []Chain, also ...string) {
	for i := range chains {
		c, path := &chains[i], []string{"chains", "rules", position(i)}
		r.choose(under(path, "on"), &c.On, append([]string{OnToolFailed, OnChainFailed, OnStop, OnCompacted}, also...)...)
		if c.Name == "" || slices.ContainsFunc(chains[:i], func(other Chain) bool { return other.Name == c.Name }) {
			r.fail(under(path, "name"), "must be given, and differ from those of the other chains")
		}
		if _, err := regexp.Compile(c.Output); err != nil {
			r.fail(under(path, "output"), "must be a regular expression: %v", err)
		}
		if c.Match != "" && (c.On == OnStop || c.On == OnCompacted) {
			r.fail(under(path, "match"), "has no command or tool to match on %s", c.On)
		}
		if c.Run == "" && c.Tell == "" {
			r.fail(path, "does nothing: give it a command to run, or something to tell the agent")
		}
	}
}
