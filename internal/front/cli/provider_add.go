package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"outrigger/internal/base/config"
	"outrigger/internal/base/vault"
	"outrigger/internal/front/manage"
	"outrigger/internal/gateway/provider"
)

// An addition is what the flags of `provider add` say.
type addition struct {
	manage.Addition
	keyStdin, yes bool
}

func (p *program) providerAdd() *cobra.Command {
	var a addition
	cmd := &cobra.Command{
		Use: "add NAME", Short: "Add a key to a preset, or add any compatible server", Args: cobra.ExactArgs(1),
		Long: `Add a provider, or change one. Each further key joins the provider's pool.

The key is asked for without showing it. There is no flag that takes a key,
because other programs and the shell's history would see it.`,
		Example: `  outrigger provider add nvidia
  pass show groq | outrigger provider add groq --key-stdin --price free
  outrigger provider add deepseek --key-command 'op read op://dev/deepseek/key'
  outrigger provider add mine --url http://127.0.0.1:8000/v1 --price free`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return p.addProvider(cmd.Context(), idOf(args[0]), a)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&a.URL, "url", "", "the server's base `address`, often ending in /v1")
	flags.StringVar(&a.Protocol, "protocol", "", "the `API` that it speaks: chat, responses or messages")
	flags.StringVar(&a.KeyEnv, "key-env", "", "read the key from this `variable`")
	flags.StringVar(&a.KeyCommand, "key-command", "", "get the key by running this `command`")
	flags.StringVar(&a.Price, "price", "", "your `plan` there: free or paid")
	flags.StringVar(&a.Region, "region", "", "the `site` that your key is from: cn or global")
	flags.StringVar(&a.Account, "account", "", "your account `id`, for Cloudflare")
	flags.BoolVar(&a.keyStdin, "key-stdin", false, "read the key from standard input")
	flags.BoolVar(&a.Trains, "trains", false, "it trains on or logs prompts, so mask secrets for it")
	flags.BoolVar(&a.Allow, "allow", false, "use it even if it trains on or logs prompts")
	flags.BoolVarP(&a.yes, "yes", "y", false, "ask nothing; this agrees to nothing either")
	cmd.MarkFlagsMutuallyExclusive("key-env", "key-command", "key-stdin")
	return cmd
}

func (p *program) addProvider(ctx context.Context, name string, a addition) error {
	_, settings, err := loadSettings()
	if err != nil {
		return err
	}
	if a.URL == "" {
		if _, err := knownProvider(settings, name); err != nil {
			return err
		}
	}
	before, err := p.describeProvider(ctx, name)
	if err != nil {
		return err
	}
	before.Name, before.Title = name, cmp.Or(before.Title, name)
	d := p.dialogue(settings)
	if a.yes {
		d.replies = nil
	}
	if a.Key, err = a.readKey(d, newFinding(before)); err != nil {
		return err
	}
	if err := p.manage(ctx, func(home manage.Home) error { return home.Add(before, a.Addition) }); err != nil {
		return err
	}
	return finishAdding(ctx, d, name)
}

// readKey returns "" if the provider is to do with the keys that it has. Unasked,
// it reads a pipe only when there is no other way, as the pipe may never close.
func (a addition) readKey(d *dialogue, f finding) (string, error) {
	needed := len(f.Keys) == 0 && len(f.preset.KeyEnv) > 0 && !f.preset.Keyless && !f.preset.Local
	page := f.KeyPage
	if a.Region == provider.China && f.preset.China != nil {
		page = f.preset.China.KeyPage
	}
	var text string
	var err error
	switch {
	case a.KeyEnv != "" || a.KeyCommand != "":
		return "", nil
	case d.replies != nil && needed:
		d.say(sayKeyPage, page)
		text, err = d.hidden(askKey, f.Title)
	case d.replies != nil:
		text, err = d.hidden(askOptionalKey, f.Title)
	case a.keyStdin || needed && !a.yes:
		text, err = d.readText("-", 1<<20)
		text, _, _ = strings.Cut(strings.TrimSpace(text), "\n") // password managers put notes below
	case len(f.Keys) == 0 && !f.preset.Local:
		d.notef("No key was read. If %s needs one, pass --key-stdin, --key-env or --key-command.", f.Title)
	}
	if err != nil || text == "" && !needed && !a.keyStdin {
		return "", err
	}
	key, err := provider.CleanKey(text)
	if err != nil {
		return "", fmt.Errorf("%w; nothing was changed. Type it in a terminal, or pass --key-stdin, --key-env or --key-command", err)
	}
	return key, nil
}

// finishAdding asks about the plan and for consent, where those are open.
func finishAdding(ctx context.Context, d *dialogue, name string) error {
	view, err := d.describeProvider(ctx, name)
	if err != nil {
		return err
	}
	iv := &interview{dialogue: d}
	iv.settle(newFinding(view))
	if len(iv.changes) > 0 {
		if err := d.save(ctx, iv.changes); err != nil {
			return err
		}
	} else if view.State == provider.NeedsConsent {
		return nil // settle has said how to give it
	}
	return d.reportProvider(ctx, name)
}

func (p *program) providerLogin() *cobra.Command {
	var allow, noBrowser bool
	cmd := &cobra.Command{
		Use: "login NAME", Short: "Sign in to a provider in the browser", Args: cobra.ExactArgs(1),
		Long: `Sign in to OpenRouter, or to a provider with a [providers.NAME.device] table.
OpenRouter needs a browser on this machine; elsewhere, use "provider add" with a key.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			home, settings, err := loadSettings()
			if err != nil {
				return err
			}
			name, err := knownProvider(settings, args[0])
			if err != nil {
				return err
			}
			d := p.dialogue(settings)
			if err := p.login(cmd.Context(), home, settings, name, d.replies != nil && !noBrowser); err != nil {
				return err
			}
			if allow {
				if err := p.save(cmd.Context(), manage.Changes{}.With(true, "providers", name, "allowed")); err != nil {
					return err
				}
			}
			return finishAdding(cmd.Context(), d, name)
		},
	}
	cmd.Flags().BoolVar(&allow, "allow", false, "use it even if it trains on or logs prompts")
	cmd.Flags().BoolVar(&noBrowser, "no-browser", false, "only print the page to visit")
	return cmd
}

// login runs here and not in the server, because it lasts only as long as the
// person who is waiting for it.
func (p *program) login(ctx context.Context, home string, s *config.Settings, name string, openBrowser bool) error {
	registry := provider.NewRegistry(provider.Options{Vault: vault.Open(home), Offline: offline(), UserAgent: "outrigger/" + p.version})
	env := map[string]string{}
	for _, variable := range provider.Variables(s) {
		env[variable] = os.Getenv(variable)
	}
	if err := registry.Configure(s, env); err != nil {
		return err
	}
	return registry.Login(ctx, registry.Get(name), func(page, code string) {
		if p.notef("To sign in, open %s", plain(page)); code != "" {
			p.notef("and check or enter the code %s", plain(code))
		}
		if openBrowser && strings.HasPrefix(page, "https://") { // a provider must not make us open a file
			browse(page)
		}
	})
}
