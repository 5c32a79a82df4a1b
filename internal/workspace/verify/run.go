package verify

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"outrigger/internal/base/config"
	"outrigger/internal/base/cutoff"
	"outrigger/internal/base/process"
	"outrigger/internal/base/secret"
	"outrigger/internal/workspace/fingerprint"
)

// A Verifier runs the verifications of one project.
type Verifier struct {
	Project  fingerprint.Project
	Settings config.Verify
	Stages   []config.Stage // of a trusted project; with none, its manifests are read
	Env      []string
	Helper   string // as for [cutoff.Strongest]
	// Object returns why a command line may not run in a folder, or nil.
	Object   func(folder, command string) error
	Progress func(line string)
}

// A Request is one change to verify.
type Request struct {
	Paths  []string // of the change, from the top; nil if they are not known
	Dir    string   // where probes run, likewise
	Least  Tier     // may raise the tier, and never lowers it
	Probes []Probe
}

// Run verifies the project as it now is. An error means that there is no verdict.
func (v Verifier) Run(ctx context.Context, req Request) (r Report, err error) {
	if len(req.Probes) > MostProbes {
		return r, fmt.Errorf("there are %d probes: declare at most %d", len(req.Probes), MostProbes)
	} else if req.Least != "" && !slices.Contains(Tiers, req.Least) {
		return r, fmt.Errorf("the tier is light, standard or thorough, not %q", req.Least)
	}
	r = Report{ID: "verify-" + strings.ToLower(rand.Text()[:8]), Root: v.Project.Root, Started: time.Now().Truncate(time.Millisecond)}
	if r.Tier, r.TierReason = tierOf(req.Paths); slices.Index(Tiers, req.Least) > slices.Index(Tiers, r.Tier) {
		r.Tier, r.TierReason = req.Least, "that was asked for"
	}
	s := session{Verifier: v}
	if s.state, err = v.Project.Keep(ctx); err != nil {
		return r, err
	}
	r.Fingerprint = s.state.Digest
	stages, err := v.stages(req)
	if err != nil {
		return r, err
	}
	stages, r.Omitted = r.Tier.divide(stages)
	for _, stage := range stages {
		r.Stages = append(r.Stages, StageResult{stage, s.stage(ctx, stage)})
	}
	s.left = v.Settings.ProbeTimeout.Duration
	for _, p := range req.Probes {
		p.Expect, p.Rationale = strings.ToLower(strings.TrimSpace(p.Expect)), strings.TrimSpace(p.Rationale)
		e := s.probe(ctx, req.Dir, p)
		r.Probes = append(r.Probes, ProbeResult{Probe{redact(p.Command), p.Expect, redact(p.Contains), redact(p.Rationale)}, e})
	}
	r.Network = s.wall
	r.Verdict, r.Reasons = judge(r.Stages, r.Probes)
	return r.Against(v.Project, s.state), cmp.Or(context.Cause(ctx), s.err)
}

func (v Verifier) stages(req Request) (stages []Stage, _ error) {
	for _, s := range v.Stages {
		stages = append(stages, Stage{Kind: s.Kind, Command: s.Command, Dir: path.Clean(filepath.ToSlash(s.Dir)), Source: config.ProjectFolder + "/config.toml"})
	}
	if stages != nil {
		return stages, nil
	}
	return declared(v.Project.Root, append(slices.Clone(req.Paths), path.Join(req.Dir, "*")))
}

func redact(text string) string {
	return secret.Redact(strings.ToValidUTF8(text, "\uFFFD"), "[secret removed]")
}

// A session is one run. Its commands go one at a time, so that a change has one suspect.
type session struct {
	Verifier
	state fingerprint.Print // after the last command
	wall  cutoff.Wall       // empty until a probe runs
	left  time.Duration     // for the probes
	err   error
}

func (s *session) stage(ctx context.Context, stage Stage) Evidence {
	dir := filepath.Join(s.Project.Root, stage.Dir)
	argv, err := words(stage.Command)
	for _, line := range append([]string{stage.Command}, stage.scripts...) {
		if err == nil && line != "" {
			err = s.Object(dir, line)
		}
	}
	if err != nil {
		return Evidence{Status: Refused, Why: redact(err.Error())}
	}
	s.Progress(stage.Kind + ": " + stage.Line())
	e, _ := s.execute(ctx, dir, argv, s.Settings.StageTimeout.Duration, func(ctx context.Context, env []string, argv ...string) *exec.Cmd {
		return process.Command(ctx, env, argv[0], argv[1:]...)
	})
	if e.Status == "" && *e.Exit == 0 {
		e.Status, e.Why = Passed, ""
	}
	e.Status = cmp.Or(e.Status, Broke)
	return e
}

func (s *session) probe(ctx context.Context, dir string, p Probe) Evidence {
	dir = filepath.Join(s.Project.Root, dir)
	argv, err := p.check()
	if err == nil {
		err = s.Object(dir, p.Command)
	}
	switch {
	case err != nil:
		return Evidence{Status: Refused, Why: redact(err.Error())}
	case s.left <= 0:
		return Evidence{Status: Skipped, Why: "the probes before it used all the time"}
	case s.wall == "":
		s.wall = cutoff.Strongest(ctx, s.Helper)
	}
	s.Progress("probe: " + redact(p.Command))
	e, output := s.execute(ctx, dir, argv, s.left, func(ctx context.Context, env []string, argv ...string) *exec.Cmd {
		return s.wall.Command(ctx, s.Helper, env, argv...)
	})
	s.left -= time.Duration(e.Seconds * float64(time.Second))
	switch {
	case e.Changed != nil:
		e.Status, e.Why = Broke, fingerprint.Name(e.Changed)+" changed while it ran, so it is no evidence"
	case e.Status != "":
	case (*e.Exit == 0) != (p.Expect == "pass"):
		e.Status, e.Why = Broke, "it was expected to "+p.Expect+", and "+e.Why
	case !strings.Contains(output, p.Contains):
		e.Status, e.Why = Broke, fmt.Sprintf("its output lacks %q", redact(p.Contains))
	default:
		e.Status, e.Why = Held, ""
	}
	return e
}

// execute runs a command, and returns with its evidence the first and last MiB of its output.
// The status is empty if it exited by itself, which leaves the judgement to the caller.
func (s *session) execute(ctx context.Context, dir string, argv []string, limit time.Duration, command func(context.Context, []string, ...string) *exec.Cmd) (e Evidence, _ string) {
	program := argv[0]
	if filepath.Base(program) != program && !filepath.IsAbs(program) {
		program = filepath.Join(dir, program)
	}
	program, err := process.Find(s.Env, program)
	if err != nil {
		return Evidence{Status: Unavailable, Why: argv[0] + " is not installed, or cannot be run"}, ""
	}
	limited, cancel := context.WithCancel(ctx)
	env := append(slices.Clone(s.Env), "CI=1", "NO_COLOR=1", "PYTHONDONTWRITEBYTECODE=1", "PWD="+dir)
	cmd, output, began := command(limited, env, append([]string{program}, argv[1:]...)...), &process.Excerpt{Head: 1 << 20, Tail: 1 << 20}, time.Now()
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, output, output
	late := false
	if err = cmd.Start(); err == nil {
		timer := time.AfterFunc(limit, cancel)
		err = cmd.Wait()
		late = !timer.Stop()
	}
	cancel()
	shown := &process.Excerpt{Head: 2 << 10, Tail: 4 << 10}
	fmt.Fprint(shown, redact(output.String()))
	e.Output, e.Seconds = shown.String(), time.Since(began).Round(time.Millisecond).Seconds()
	switch code := cmd.ProcessState.ExitCode(); {
	case late:
		e.Status, e.Why = Broke, "it was ended after "+limit.Round(time.Millisecond).String()
	case cmd.ProcessState == nil:
		e.Status, e.Why = Unavailable, err.Error()
	case code < 0: // a crash is not the refusal that a probe may expect
		e.Status, e.Why = Broke, "it ended with "+cmd.ProcessState.String()
	case code == cutoff.NotRun || code == 127:
		e.Status, e.Exit, e.Why = Unavailable, &code, fmt.Sprintf("it exited with %d, which means that a program could not be run", code)
	default:
		e.Exit, e.Why = &code, fmt.Sprintf("it exited with %d", code)
	}
	after, err := s.Project.Take(ctx, s.state)
	if s.err = cmp.Or(s.err, err); err == nil {
		e.Changed, s.state = after.Since(s.state), after
	}
	return e, output.String()
}
