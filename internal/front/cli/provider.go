package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"outrigger/internal/base/config"
	"outrigger/internal/front/admin"
	"outrigger/internal/front/manage"
	"outrigger/internal/gateway/provider"
)

func (p *program) providerCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "provider", Aliases: []string{"providers"}, Short: "Manage providers and their keys"}
	cmd.AddCommand(p.providerList(), p.providerAdd(), p.providerLogin(), p.providerAllow(), p.providerTest(), p.providerRemove())
	return cmd
}

// knownProvider returns a name as typed in its canonical form, if there is such a
// provider.
func knownProvider(s *config.Settings, typed string) (string, error) {
	name := idOf(typed)
	if !slices.Contains(provider.Names(s), name) {
		return "", usageError{provider.Unknown(s, name)}
	}
	return name, nil
}

// describeProvider returns the zero value if the server knows no such provider.
func (p *program) describeProvider(ctx context.Context, name string) (admin.Provider, error) {
	var views []admin.Provider
	err := p.ask(ctx, admin.OpProviders, nil, &views)
	if i := slices.IndexFunc(views, func(v admin.Provider) bool { return v.Name == name }); i >= 0 {
		return views[i], nil
	}
	return admin.Provider{}, err
}

// reportProvider says what came of a change to a provider.
func (p *program) reportProvider(ctx context.Context, name string) error {
	switch v, err := p.describeProvider(ctx, name); {
	case err != nil:
		return err
	case v.Blocked != "":
		p.notef("Saved. %s.", v.Blocked)
	case v.Problem != "":
		p.notef("Saved, but there was a problem %s\n`outrigger provider test %s` tries again.", v.Problem, name)
	case v.Preset().NoChat && len(v.Preset().Models) == 0:
		p.notef("%s is ready. `outrigger config set search.service %s` puts it to use.", v.Title, name)
	case v.Preset().NoChat:
		p.notef("%s is ready. `outrigger media models` lists its models, and the settings that choose one.", v.Title)
	default:
		p.notef("%s is ready (models: %d, free: %d). `outrigger models --provider %s --all` lists them.",
			v.Title, v.Models, v.FreeModels, name)
	}
	return nil
}

func keyLabels(keys []provider.Key) string {
	var labels []string
	for _, key := range keys {
		if key.Label == provider.StoredKey {
			key.Label += " " + key.ID
		}
		labels = append(labels, key.Label)
	}
	return cmp.Or(strings.Join(slices.Compact(labels), ", "), "-")
}

func (p *program) providerList() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use: "list", Short: "List the providers that are set up, or one step from it",
		RunE: func(cmd *cobra.Command, _ []string) error {
			var views []admin.Provider
			if err := p.ask(cmd.Context(), admin.OpProviders, nil, &views); err != nil {
				return err
			}
			total := len(views)
			views = slices.DeleteFunc(views, func(v admin.Provider) bool {
				keyless := v.State == provider.NeedsConsent && !v.Local
				return !all && !v.Configured && len(v.Keys) == 0 && !keyless
			})
			if err := p.print(views, func(w io.Writer) { writeProviders(w, views) }); err != nil || p.json {
				return err
			}
			for _, v := range views {
				if note := cmp.Or(v.Problem, v.Blocked); note != "" && (!all || v.Configured || len(v.Keys) > 0) {
					p.notef("%s.", note)
				}
			}
			if more := total - len(views); more > 0 {
				p.notef("%d more presets: `outrigger provider list --all` shows what each offers.", more)
			}
			return nil
		},
	}
	cmd.Flags().BoolVarP(&all, "all", "a", false, "include every preset")
	return p.jsonFlag(cmd)
}

func writeProviders(w io.Writer, views []admin.Provider) {
	rows := [][]string{{"PROVIDER", "STATE", "KEYS", "MODELS", "FREE", "TRAINS", "OFFER"}}
	for _, v := range views {
		models, free := "-", "-"
		if v.State == provider.Ready {
			models, free = strconv.Itoa(v.Models), strconv.Itoa(v.FreeModels)
		}
		rows = append(rows, []string{v.Name, string(v.State), keyLabels(v.Keys), models, free, trainingLabel(v.Trains), v.Preset().Offer["en"]})
	}
	if len(views) > 0 {
		table(w, rows)
	}
}

// trainingLabel claims no more than is known: "no" would be a promise.
func trainingLabel(trains bool) string {
	if trains {
		return "trains"
	}
	return "-"
}

func (p *program) providerAllow() *cobra.Command {
	var refuse bool
	cmd := &cobra.Command{
		Use: "allow NAME", Short: "Use a provider that may train on prompts, or a local server", Args: cobra.ExactArgs(1),
		Long: `Use a provider although it may train on or log your prompts, including your code,
or use a server on this machine. With --no, switch any provider off.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			_, settings, err := loadSettings()
			if err != nil {
				return err
			}
			name, err := knownProvider(settings, args[0])
			if err != nil {
				return err
			}
			if err := p.save(cmd.Context(), manage.Changes{}.With(!refuse, "providers", name, "allowed")); err != nil {
				return err
			}
			return p.reportProvider(cmd.Context(), name)
		},
	}
	cmd.Flags().BoolVar(&refuse, "no", false, "switch the provider off instead")
	return cmd
}

func (p *program) providerTest() *cobra.Command {
	var model string
	cmd := &cobra.Command{
		Use: "test [NAME]", Short: "Check that a provider works, or that all do", Args: cobra.MaximumNArgs(1),
		Long: `List a provider's models, check its keys, and ask a free model for one word. This
also ends the provider's cooldowns. Nothing is paid for unless --model names a paid model.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if model != "" && len(args) == 0 {
				return usagef("--model needs the provider's name")
			}
			checks, err := p.runTrials(cmd.Context(), args, model)
			if err != nil {
				return err
			}
			var rows [][]string
			for _, c := range checks {
				rows = append(rows, []string{c.Provider, c.Step, c.Outcome, c.Detail})
			}
			err = p.print(checks, func(w io.Writer) { table(w, rows) })
			if err == nil && slices.ContainsFunc(checks, func(c admin.Check) bool { return c.Outcome == admin.Failed }) {
				return exitCode(1)
			}
			return err
		},
	}
	cmd.Flags().StringVarP(&model, "model", "m", "", "ask this `model`, even if it is paid")
	return p.jsonFlag(cmd)
}

func (p *program) runTrials(ctx context.Context, names []string, model string) (all []admin.Check, err error) {
	if len(names) == 0 {
		var views []admin.Provider
		if err := p.ask(ctx, admin.OpProviders, nil, &views); err != nil {
			return nil, err
		}
		for _, v := range views {
			if v.State == provider.Ready {
				names = append(names, v.Name)
			}
		}
	}
	if len(names) == 0 {
		return nil, errors.New("no provider is ready to be tested: run `outrigger setup`")
	}
	for _, name := range names {
		var checks []admin.Check
		if err := p.ask(ctx, admin.OpTrial, admin.Trial{Provider: idOf(name), Model: model}, &checks); err != nil {
			return nil, err
		}
		all = append(all, checks...)
	}
	return all, nil
}

func (p *program) providerRemove() *cobra.Command {
	var keyID string
	cmd := &cobra.Command{
		Use: "remove NAME", Short: "Forget a provider's settings and stored keys", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return p.removeProvider(cmd.Context(), idOf(args[0]), keyID, cmd.Flags().Changed("key"))
		},
	}
	cmd.Flags().StringVar(&keyID, "key", "", "remove only the stored key with this `id`, as the list shows it")
	return cmd
}

func (p *program) removeProvider(ctx context.Context, name, keyID string, onlyKey bool) error {
	if onlyKey {
		if err := p.manage(ctx, func(home manage.Home) error { return home.RemoveKey(name, keyID) }); err != nil {
			return err
		}
		return p.reportProvider(ctx, name)
	}
	return p.manage(ctx, func(home manage.Home) error {
		left, err := home.Remove(name, func() (admin.Provider, error) { return p.describeProvider(ctx, name) })
		if len(left) > 0 {
			p.notef("%s still has a key in %s, so it is switched off instead.", name, keyLabels(left))
		} else if err == nil {
			p.notef("Removed the settings and stored keys of %s.", name)
		}
		return err
	})
}
