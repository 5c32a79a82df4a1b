package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"outrigger/internal/base/config"
	"outrigger/internal/base/hook"
	"outrigger/internal/base/job"
	"outrigger/internal/base/policy"
	"outrigger/internal/base/tool"
	"outrigger/internal/base/trust"
	"outrigger/internal/workspace/fingerprint"
	"outrigger/internal/workspace/git"
	"outrigger/internal/workspace/tree"
	"outrigger/internal/workspace/verify"
)

func (l *Local) verifyFeature() feature {
	return feature{
		tools: tool.Table{tool.Declare(tool.Tool{
			Name: "verify", Effect: tool.Runs, Rare: true, Feature: "verify",
			Description: "Run the project's checks, then your probes: offline commands, without a shell, that try to break the change.",
		}, l.verifyTool)},
		operations: []Operation{serves((*App).startVerifying)},
	}
}

// A Trial is a verification to run.
type Trial struct {
	Caller  tool.Caller
	Council string // whose implementation it verifies, if any
	From    string // the change is all since the work left this commit; by default, what is uncommitted
	Tier    verify.Tier
	Probes  []verify.Probe
}

type verifyInput struct {
	Probes  []verify.Probe `json:"probes,omitempty"`
	Council string         `json:"council,omitempty"`
	Show    bool           `json:"show,omitempty" jsonschema:"only the last verdict"`
}

// verifyTool runs it as a job, since a project's tests may outlast a host's patience.
func (l *Local) verifyTool(ctx context.Context, caller tool.Caller, in verifyInput) (string, error) {
	if in.Show {
		r, err := l.Verification(ctx, caller.Folder, "")
		return fmt.Sprint(r), err
	}
	caller.Env = caller.Environ()
	j, err := l.StartVerifying(ctx, Trial{Caller: caller, Council: in.Council, Probes: in.Probes})
	if err != nil {
		return "", err
	}
	text, err := l.ownJobAnswer(ctx, caller, j.ID)
	if id, ended := strings.CutSuffix(text, readVerdict); ended {
		r, err := l.Verification(ctx, caller.Folder, id)
		return fmt.Sprint(r), err
	}
	return text, err
}

// readVerdict follows the id in a job's result. The verdict is not there, where it would
// outlive the files that it was about.
const readVerdict = " has ended. For its verdict, call outrigger_verify with show, or run `outrigger verify show`."

// StartVerifying is [Local.Verify] as a job of the server's.
func (l *Local) StartVerifying(ctx context.Context, t Trial) (job.Job, error) {
	return onServer(ctx, l, (*App).startVerifying, t)
}

func (a *App) startVerifying(_ context.Context, t Trial) (job.Job, error) {
	j := job.Job{Kind: "verification", Title: "Verify " + cmp.Or(t.Council, "the change"), Folder: t.Caller.Folder, Conversation: t.Caller.Conversation}
	return with(a.Jobs, func(jobs *job.Registry) (job.Job, error) {
		return jobs.Start(j, func(ctx context.Context, h *job.Handle) (string, error) {
			r, err := a.Local.Verify(ctx, t, func(line string) { h.Printf("%s", line) })
			if err != nil {
				return "", err
			}
			return r.ID + readVerdict, nil
		})
	})
}

// fingerprinted returns the project that folder is in.
func (l *Local) fingerprinted(folder string) (p fingerprint.Project, err error) {
	if folder == "" {
		return p, errors.New("this needs a project, and the call names no folder")
	} else if p.Root, err = tree.Root(folder); err == nil {
		p.Home, err = filepath.Abs(l.Home)
	}
	p.Home = trust.Resolve(p.Home)
	return p, err
}

func (l *Local) verifications() (*verify.Archive, error) {
	return part(l, "verifications", func() (*verify.Archive, error) { return verify.OpenArchive(l.Home) })
}

// Verifications returns the latest of a project's, each as it stands for the present files.
func (l *Local) Verifications(ctx context.Context, folder string, most int) ([]verify.Report, error) {
	p, err := l.fingerprinted(folder)
	if err != nil {
		return nil, err
	}
	return with(l.verifications, func(a *verify.Archive) ([]verify.Report, error) { return a.List(ctx, p, most) })
}

// Verification returns one of them, by default the latest.
func (l *Local) Verification(ctx context.Context, folder, id string) (*verify.Report, error) {
	p, err := l.fingerprinted(folder)
	if err != nil {
		return nil, err
	}
	now, err := p.Now(ctx)
	if err != nil {
		return nil, err
	}
	return with(l.verifications, func(a *verify.Archive) (*verify.Report, error) { return a.At(ctx, p, now, id) })
}

// Verify runs a verification in this process, and keeps its report.
func (l *Local) Verify(ctx context.Context, t Trial, progress func(line string)) (r verify.Report, err error) {
	v, err := l.verifier(t.Caller, progress)
	if err != nil {
		return r, err
	}
	req := verify.Request{Least: t.Tier, Probes: t.Probes}
	req.Dir, _ = tree.Within(v.Project.Root, trust.Resolve(t.Caller.Folder))
	if req.Paths, err = changedPaths(ctx, v.Project.Root, t.From); err != nil {
		return r, err
	}
	run := func(also []string) (verify.Report, error) {
		req.Paths = slices.Compact(slices.Sorted(slices.Values(append(req.Paths, also...))))
		r, err := v.Run(ctx, req)
		if err != nil {
			return r, err
		} else if _, skipped, _ := l.Skipped(v.Project.Root); slices.Contains(skipped, projectSettings) {
			r.Notices = append(r.Notices, "Any stages in "+projectSettings+" were not read, since the project is not trusted: the user can run `outrigger trust`.")
		}
		return with(l.verifications, func(a *verify.Archive) (verify.Report, error) { return r, a.Save(ctx, r) })
	}
	if t.Council == "" {
		return run(nil)
	}
	return l.verifyCouncil(ctx, v.Project, t.Council, &req.Least, run)
}

func (l *Local) verifier(caller tool.Caller, progress func(string)) (v verify.Verifier, err error) {
	settings, err := l.Settings()
	if err != nil {
		return v, err
	}
	v = verify.Verifier{Settings: settings.Verify, Env: caller.Environ(), Progress: progress}
	if v.Project, err = l.fingerprinted(caller.Folder); err != nil {
		return v, err
	} else if v.Stages, err = l.projectStages(v.Project.Root); err != nil {
		return v, err
	}
	g, err := l.guardOf(caller)
	if err != nil {
		return v, err
	}
	v.Object = func(folder, command string) error {
		if j := g.Judge(folder, hook.Action{Verb: hook.Shell, Command: command}); policy.Stricter(j.Decision, policy.Allow) {
			return fmt.Errorf("the command policy says %q to `%.200s` (%s)", j.Decision, command, j.Why)
		}
		return nil
	}
	v.Helper, err = os.Executable()
	return v, err
}

// projectStages returns those of a project's own settings, if it is trusted.
func (l *Local) projectStages(root string) ([]config.Stage, error) {
	from, err := l.settingsOf(root)
	if from == "" {
		return nil, err
	}
	p, err := config.LoadProject(from)
	if err != nil {
		return nil, err
	}
	return p.Verify.Stages, nil
}

// changedPaths returns nil where git does not know the project.
func changedPaths(ctx context.Context, root, from string) (paths []string, _ error) {
	repo, err := git.Open(ctx, root)
	if err == nil && trust.Resolve(repo.Root) != root {
		err = fmt.Errorf("%s is %w", root, git.ErrNoRepository)
	}
	if err != nil && from == "" {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	span, err := repo.Resolve(ctx, git.Target{From: from})
	if err != nil {
		return nil, err
	}
	changes, err := repo.Changes(ctx, git.Span{Base: span.Base})
	for _, c := range changes {
		paths = append(paths, c.Old.Path, c.New.Path)
	}
	return paths, err
}
