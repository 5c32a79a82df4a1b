// Package chain answers an agent's failures with the user's rules. A layer of recovery that
// can storm is worse than none, so every firing is bounded by a depth and a cooldown.
package chain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"outrigger/internal/agent/loop"
	"outrigger/internal/base/config"
	"outrigger/internal/base/hook"
	"outrigger/internal/base/pattern"
	"outrigger/internal/base/process"
	"outrigger/internal/base/secret"
)

const (
	// depthVariable carries the depth into a chain's command, which may start another agent.
	depthVariable = "OUTRIGGER_CHAIN_DEPTH"
	// patience is shared by all the commands of one event. A host waits a minute for a hook.
	patience    = 45 * time.Second
	outputBytes = 4 << 10
)

// A Rule is a chain, and the project that it is from.
type Rule struct {
	config.Chain
	Project string `json:"project,omitempty"` // its top, where the command runs; empty for the user's
}

// A Runner fires the rules of one folder.
type Runner struct {
	Rules    []Rule
	Depth    int
	Cooldown time.Duration
	Log      Log
	Env      []string
	// Permit returns why a command may not run in a folder, or nil.
	Permit func(dir, command string) error
}

// A trigger is an event in the chains' own words.
type trigger struct {
	on       []string
	subjects []string
	output   string
	depth    int
}

// events returns what an event is to a chain.
func events(e *hook.Event) []string {
	switch {
	case e.Kind == hook.AfterTool && e.Call.Failed:
		return []string{config.OnToolFailed, config.OnToolFinished}
	case e.Kind == hook.AfterTool:
		return []string{config.OnToolFinished}
	case e.Kind == hook.Compacted:
		return []string{config.OnCompacted}
	case e.Kind == hook.Stop && e.Parent == "":
		return []string{config.OnStop}
	}
	return nil
}

// Answer fires the rules that an event matches, and those that their failures match in turn.
func (r Runner) Answer(ctx context.Context, e *hook.Event) (d hook.Decision, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	inherited, _ := strconv.Atoi(process.Getenv(r.Env, depthVariable)) // none is zero
	var told, warned []string
	for queue := []trigger{{events(e), []string{strings.TrimSpace(e.Call.Command), e.Call.Tool}, e.Text, inherited + 1}}; len(queue) > 0 && err == nil; queue = queue[1:] {
		for _, rule := range r.Rules {
			if !rule.matches(queue[0]) {
				continue
			}
			f := Firing{Time: time.Now(), Chain: rule.Name, Folder: cmp.Or(rule.Project, e.Folder), Conversation: e.Conversation}
			var verdict admission
			if verdict, err = r.admit(rule, f, queue[0].depth); err != nil {
				break
			} else if verdict == justStopped {
				warned = append(warned, fmt.Sprintf("Outrigger stopped the chain %q, which reached its depth of %d.", rule.Name, r.Depth))
			}
			if verdict != admitted {
				continue
			}
			text, output := r.fire(ctx, rule, &f, queue[0].depth)
			if text != "" {
				told = append(told, fmt.Sprintf("The user's recovery rule %q fired. %s", rule.Name, text))
			}
			if f.Outcome == Refused {
				warned = append(warned, fmt.Sprintf("Outrigger did not run the command of the chain %q. %s", rule.Name, f.Detail))
			}
			if f.Outcome == Failed {
				queue = append(queue, trigger{[]string{config.OnChainFailed}, []string{rule.Name}, output, queue[0].depth + 1})
			}
			if err = r.Log.record(f, text == ""); err != nil {
				break
			}
		}
	}
	if d.Warning = strings.Join(warned, "\n"); e.Kind != hook.Stop {
		d.Context = strings.Join(told, "\n")
	} else if told != nil {
		d.Verdict, d.Reason = hook.Continue, strings.Join(told, "\n")
	}
	return d, err
}

func (rule Rule) matches(t trigger) bool {
	if !slices.Contains(t.on, rule.On) || rule.Match != "" && !slices.ContainsFunc(t.subjects, func(s string) bool { return pattern.Match(rule.Match, s) }) {
		return false
	}
	found, _ := regexp.MatchString(rule.Output, t.output) // it was checked with the settings
	return found
}

// fire returns what to tell the agent, and what the command printed.
func (r Runner) fire(ctx context.Context, rule Rule, f *Firing, depth int) (text, output string) {
	if f.Outcome = Told; rule.Run == "" {
		return rule.Tell, ""
	} else if err := r.Permit(f.Folder, rule.Run); err != nil {
		f.Outcome, f.Detail = Refused, err.Error()
		return "", "" // what it has to tell takes the command for granted
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	shell := loop.ShellIn(r.Env)
	cmd := process.Command(ctx, append(slices.Clip(r.Env), depthVariable+"="+strconv.Itoa(depth)), shell[0], append(shell[1:], rule.Run)...)
	said := &process.Excerpt{Head: outputBytes / 4, Tail: outputBytes * 3 / 4}
	cmd.Dir, cmd.Stdout, cmd.Stderr = f.Folder, said, said
	err := cmd.Run()
	if err != nil && ctx.Err() != nil {
		err = errors.New("it ran out of time")
	}
	output = secret.Redact(strings.TrimSpace(said.String()), "…")
	command := secret.Redact(rule.Run, "…")
	switch {
	case err != nil:
		f.Outcome, f.Detail = Failed, err.Error()
		return strings.TrimSpace(fmt.Sprintf("It ran `%s`, which failed (%v).\n%s", command, err, output)), output
	case rule.On == config.OnStop && rule.Tell == "": // a check that passes holds nobody back
		f.Outcome = Ran
		return "", output
	}
	f.Outcome = Ran
	return strings.TrimSpace(fmt.Sprintf("It ran `%s`, which succeeded. %s\n%s", command, rule.Tell, output)), output
}
