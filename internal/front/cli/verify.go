package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"outrigger/internal/app"
	"outrigger/internal/base/cutoff"
	"outrigger/internal/workspace/verify"
)

func (p *program) verifyCommand() *cobra.Command {
	var t app.Trial
	var f probeFlags
	var strict bool
	cmd := p.jsonFlag(&cobra.Command{
		Use:   "verify",
		Short: "Run the project's checks, and probes that try to break a change",
		Long: `Run the build, tests and linters that the project declares, and then each probe.

The verdict is verified only if every stage passed, and there were probes, which all held.
It is failed, with exit code 1, if a stage or a probe failed or a probe was refused.
Otherwise it is unverified.`,
		Example: "  outrigger verify --probe 'go run . --port -1' --expect fail --contains 'port' --why 'a negative port must be refused'",
		RunE: p.withLocal(func(cmd *cobra.Command, _ []string, l *app.Local) (err error) {
			if t.Tier = verify.Tier(idOf(string(t.Tier))); t.Tier != "" && !slices.Contains(verify.Tiers, t.Tier) {
				return usagef("--tier is light, standard or thorough, not %q", t.Tier)
			} else if t.Probes, err = p.declaredProbes(&f); err != nil {
				return err
			} else if t.Caller.Folder, err = os.Getwd(); err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			r, err := l.Verify(ctx, t, p.tell)
			if ctx.Err() != nil {
				return errors.New("the verification was interrupted, and has no verdict")
			} else if err != nil {
				return err
			}
			return p.showVerdict(&r, strict)
		}),
	})
	flags := cmd.Flags()
	flags.Func("probe", "a command that tries to break the change; the next three flags describe it", f.add)
	flags.Func("expect", "pass (the default), or fail for what must be refused", f.set(func(p *verify.Probe) *string { return &p.Expect }))
	flags.Func("contains", "text that its output must hold", f.set(func(p *verify.Probe) *string { return &p.Contains }))
	flags.Func("why", "the breakage that it would catch; required", f.set(func(p *verify.Probe) *string { return &p.Rationale }))
	flags.StringVar(&f.file, "probes", "", "a JSON list of probes, or - for standard input")
	flags.StringVar(&t.From, "from", "", "choose the tier by all that has changed since this branch")
	flags.StringVar((*string)(&t.Tier), "tier", "", "run at least this tier: light, standard or thorough")
	flags.StringVar(&t.Council, "council", "", "verify this council's implementation")
	cmd.PersistentFlags().BoolVar(&strict, "strict", false, "exit 1 unless the verdict is verified")
	cmd.AddCommand(p.verifyListCommand(), p.jsonFlag(&cobra.Command{
		Use: "show [ID]", Short: "Check a verdict against the present files; by default the latest", Args: cobra.MaximumNArgs(1),
		RunE: p.withLocal(func(cmd *cobra.Command, args []string, l *app.Local) error {
			r, err := l.Verification(cmd.Context(), ".", idOf(append(args, "")[0]))
			if err != nil {
				return err
			}
			return p.showVerdict(r, strict)
		}),
	}))
	return cmd
}

func (p *program) showVerdict(r *verify.Report, strict bool) error {
	err := p.print(r, func(w io.Writer) { p.writeExact(w, r.String()) })
	if err == nil && (r.Verdict == verify.Failed || strict && r.Verdict != verify.Verified) {
		return exitCode(1)
	}
	return err
}

func (p *program) verifyListCommand() *cobra.Command {
	var most int
	cmd := p.jsonFlag(&cobra.Command{
		Use: "list", Short: "List this project's verifications, as they stand now",
		RunE: p.withLocal(func(cmd *cobra.Command, _ []string, l *app.Local) error {
			all, err := l.Verifications(cmd.Context(), ".", most)
			if err != nil {
				return err
			}
			return p.print(all, func(w io.Writer) {
				rows := [][]string{{"ID", "STARTED", "TIER", "VERDICT"}}
				for _, r := range all {
					rows = append(rows, []string{r.ID, when(r.Started), string(r.Tier), string(r.Verdict) + map[bool]string{true: " (stale)"}[r.Stale]})
				}
				tableOr(w, rows, "Nothing here has been verified yet.")
			})
		}),
	})
	cmd.Flags().IntVarP(&most, "limit", "n", 20, "how many to list; 0 lists all")
	return cmd
}

// probeFlags gathers probes in the order of the command line.
type probeFlags struct {
	probes []verify.Probe
	file   string
}

func (f *probeFlags) add(command string) error {
	f.probes = append(f.probes, verify.Probe{Command: command, Expect: "pass"})
	return nil
}

func (f *probeFlags) set(field func(*verify.Probe) *string) func(string) error {
	return func(value string) error {
		if len(f.probes) == 0 {
			return errors.New("it describes a probe, so it must follow --probe")
		}
		*field(&f.probes[len(f.probes)-1]) = value
		return nil
	}
}

func (p *program) declaredProbes(f *probeFlags) (listed []verify.Probe, _ error) {
	if f.file == "" {
		return f.probes, nil
	}
	text, err := p.readText(f.file, 1<<20)
	if err != nil {
		return nil, err
	} else if err := json.Unmarshal([]byte(text), &listed, json.RejectUnknownMembers(true), json.MatchCaseInsensitiveNames(true)); err != nil {
		return nil, fmt.Errorf("%s must be a JSON list of objects with command, expect, rationale and perhaps contains: %w", f.file, err)
	}
	return append(listed, f.probes...), nil
}

// offlineCommand is the helper through which a probe is cut off from the network.
func (p *program) offlineCommand() *cobra.Command {
	var wall string
	cmd := &cobra.Command{
		Use: cutoff.HelperCommand, Short: "Become a program, behind a wall", Hidden: true, Args: cobra.ArbitraryArgs,
		RunE: func(_ *cobra.Command, args []string) error {
			if err := cutoff.Enter(cutoff.Wall(wall), args); err != nil {
				p.notef("outrigger: %v", err)
				return exitCode(cutoff.NotRun)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&wall, "wall", "", "namespace or landlock")
	return cmd
}
