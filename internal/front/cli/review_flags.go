package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"outrigger/internal/agent/review"
	"outrigger/internal/agent/review/report"
	"outrigger/internal/agent/review/selection"
	"outrigger/internal/app"
	"outrigger/internal/workspace/files"
	"outrigger/internal/workspace/git"
)

// reviewFlags are open-code-review's, and some of our own.
type reviewFlags struct {
	review.Request
	preview                                  bool
	format, output, failOn, audience         string
	provider, effort, backgroundFile, resume string
}

func (f *reviewFlags) repoFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.Folder, "repo", ".", "a `folder` of the repository")
}

func (f *reviewFlags) ruleFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.Rule, "rule", "", "a rule `file`, which comes before the project's")
}

func (f *reviewFlags) scopeFlags(cmd *cobra.Command) {
	f.repoFlag(cmd)
	f.ruleFlag(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.From, "from", "", "review what has been committed since the merge base with this `ref`")
	flags.StringVar(&f.To, "to", "", "the `ref` at which that range ends (default HEAD)")
	flags.StringVarP(&f.Commit, "commit", "c", "", "review one `commit`, against its first parent")
	flags.StringArrayVar(&f.Exclude, "exclude", nil, "skip these `patterns`, written as in .gitignore, with commas between")
	flags.BoolVar(&f.CI, "ci", false, "review the pull request, under its base's rules, and fail on incomplete coverage")
}

func (f *reviewFlags) outputFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&f.format, "format", "f", "", "`text`, json, sarif or gitlab")
	flags.StringVarP(&f.output, "output", "o", "", "write the report to this `file`")
	flags.StringVar(&f.failOn, "fail-on", "", "exit 1 on a finding of this `severity` or worse: critical, high, medium or low")
}

func (f *reviewFlags) runFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVarP(&f.preview, "preview", "p", false, "only list what would be reviewed")
	flags.StringVarP(&f.Model, "model", "m", "", "the `model`, in place of the Advisor's or the default")
	flags.StringVar(&f.provider, "provider", "", "the model's `provider`, if --model does not name it")
	flags.StringVarP(&f.Background, "background", "b", "", "`text` that says what the change is for")
	flags.StringVarP(&f.backgroundFile, "background-file", "B", "", "a `file` that says so, in place of --background")
	flags.StringVar(&f.effort, "effort", "medium", "low shows no related code; high adds --deep and --recheck")
	flags.BoolVar(&f.Deep, "deep", false, "give each file a reviewer that can read and search the project")
	flags.BoolVar(&f.Recheck, "recheck", false, "try to refute each critical or high finding")
	flags.BoolVar(&f.NoFilter, "no-filter", false, "skip the fact-check")
	flags.IntVar(&f.Concurrency, "concurrency", 0, "`calls` at once (default review.concurrency)")
	flags.IntVar(&f.Minutes, "timeout", 15, "`minutes` for one group of files; 0 is no limit")
	flags.IntVar(&f.MostSteps, "max-tools", 0, "`steps` of one deep reviewer (default 12)")
	flags.IntVar(&f.MostPrompt, "max-tokens", 0, "aim for prompts of at most so many `tokens`")
	flags.IntVar(&f.Budget, "max-tokens-budget", 0, "`tokens` for the whole review (default review.budget)")
	flags.StringVar(&f.resume, "resume", "", "repeat the review with this `id`, reusing what it finished")
	flags.StringVar(&f.Cache, "cache", "", "keep results in this `folder`")
	flags.BoolVar(&f.Fresh, "no-cache", false, "reuse no result")
	flags.StringVar(&f.audience, "audience", "human", "agent shows no progress")
	// These are accepted so that scripts carry over. There is no colour, and git runs a few times at most.
	flags.Int("max-git-procs", 0, "")
	flags.String("color", "", "")
	flags.Lookup("max-git-procs").Hidden, flags.Lookup("color").Hidden = true, true
}

func oneOf(flag string, value *string, choices ...string) error {
	if *value = idOf(*value); !slices.Contains(choices, *value) {
		return usagef("--%s is one of %s, not %q", flag, strings.Join(choices, ", "), *value)
	}
	return nil
}

// checkOutput comes before the review, so that none is wasted on a mistake.
func (f *reviewFlags) checkOutput(l *app.Local, json bool) error {
	if json && f.format != "" && !strings.EqualFold(f.format, "json") {
		return usagef("--json and --format %s disagree", f.format)
	} else if json {
		f.format = "json"
	}
	f.format = cmp.Or(f.format, "text")
	if err := f.checkPlace(l); err != nil {
		return err
	}
	if f.failOn != "" {
		if err := oneOf("fail-on", &f.failOn, "critical", "high", "medium", "low"); err != nil {
			return err
		}
	}
	return oneOf("format", &f.format, report.Formats...)
}

// checkPlace keeps the report from replacing settings or keys, since an agent may run this
// command, and in CI from following a link that the checkout brought along.
func (f *reviewFlags) checkPlace(l *app.Local) error {
	if f.output == "" || f.output == "-" {
		return nil
	} else if info, err := os.Stat(filepath.Dir(f.output)); err != nil || !info.IsDir() {
		return fmt.Errorf("there is no folder %s for the report", filepath.Dir(f.output))
	}
	path, folder := f.output, f.Folder
	if err := errors.Join(absolute(&path), absolute(&folder)); err != nil {
		return err
	}
	if info, err := os.Lstat(path); err == nil && (info.IsDir() || f.CI && !info.Mode().IsRegular() && !strings.HasPrefix(path, "/dev/")) {
		return fmt.Errorf("%s is a folder or a link: give the report a file's name", f.output)
	}
	may, err := l.MayWrite(folder)
	if err == nil && !may(path) {
		err = fmt.Errorf("%s is a place for settings or credentials: write the report elsewhere", f.output)
	}
	return err
}

func (f *reviewFlags) scope() (s selection.Scope, err error) {
	s = f.Scope
	if s.CI && s.From == "" && s.Commit == "" {
		if s.From = os.Getenv("CI_MERGE_REQUEST_DIFF_BASE_SHA"); s.From == "" && os.Getenv("GITHUB_BASE_REF") != "" {
			s.From = "refs/remotes/origin/" + os.Getenv("GITHUB_BASE_REF")
		} else if s.From == "" {
			return s, usagef("--ci found no pull request or merge request: give --from or --commit")
		}
	}
	if s.Exclude, err = selection.Patterns(s.Exclude); errors.Join(err, s.Check()) != nil {
		return s, usageError{errors.Join(err, s.Check())}
	}
	return s, errors.Join(absolute(&s.Folder), absolute(&s.Rule))
}

// absolute is for a path that the server will open. An empty one stays so.
func absolute(path *string) (err error) {
	if *path != "" {
		*path, err = filepath.Abs(*path)
	}
	return err
}

func (f *reviewFlags) request(cmd *cobra.Command, l *app.Local) (req review.Request, err error) {
	if err := errors.Join(oneOf("effort", &f.effort, "low", "medium", "high"), oneOf("audience", &f.audience, "human", "agent")); err != nil {
		return req, err
	} else if min(f.Concurrency, f.Minutes, f.MostSteps, f.MostPrompt, f.Budget) < 0 || f.MostPrompt > 0 && f.MostPrompt < 1000 {
		return req, usagef("no number may be negative, and --max-tokens is 1000 or more")
	} else if f.provider != "" && f.Model == "" {
		return req, usagef("--provider needs --model")
	}
	req = f.Request
	if req.Scope, err = f.scope(); err != nil {
		return req, err
	}
	if f.provider != "" {
		req.Model = f.provider + "/" + f.Model
	}
	req.Lean, req.Deep, req.Recheck = f.effort == "low", f.Deep || f.effort == "high", f.Recheck || f.effort == "high"
	req.Minutes = cmp.Or(f.Minutes, -1)
	if f.backgroundFile != "" {
		if req.Background, err = readBackground(l, req.Folder, f.backgroundFile); err != nil {
			return req, err
		}
	}
	if err = absolute(&req.Cache); err != nil || f.resume == "" {
		return req, err
	}
	earlier, err := l.FindReview(req.Folder, f.resume)
	if err == nil && earlier.Report.Change.Mode == selection.Turn {
		err = fmt.Errorf("%s was of an agent's turn, which cannot be resumed: run `outrigger review`", f.resume)
	}
	was := earlier.Request
	was.Folder, was.Model, was.Budget, was.Concurrency = req.Folder, cmp.Or(req.Model, was.Model), req.Budget, req.Concurrency
	was.Fresh, was.ResumedFrom, f.CI = false, f.resume, f.CI || was.CI
	if req.Target != (git.Target{}) {
		was.Target = req.Target
	}
	if cmd.Flags().Changed("timeout") {
		was.Minutes = req.Minutes
	}
	return was, err
}

// readBackground refuses a credential file, since an agent may run this command.
func readBackground(l *app.Local, folder, path string) (string, error) {
	selector, err := l.Selector(folder)
	if err = errors.Join(err, absolute(&path)); err != nil {
		return "", err
	}
	resolved, _ := filepath.EvalSymlinks(path) // reading it says what is wrong
	if selector.Shielded(filepath.ToSlash(path)) || selector.Shielded(filepath.ToSlash(resolved)) {
		return "", fmt.Errorf("%s holds credentials, so it is not sent to a model", path)
	}
	content, err := files.Disk{Open: true}.Read(path)
	text, isText := selection.Text(content)
	if err == nil && !isText {
		err = fmt.Errorf("%s is not text", path)
	}
	return text, err
}
