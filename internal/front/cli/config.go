package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/cobra"

	"outrigger/internal/base/config"
	"outrigger/internal/base/secret"
	"outrigger/internal/front/manage"
	"outrigger/internal/gateway/provider"
	"outrigger/internal/workspace/relay"
)

func (p *program) configCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "config", Short: "Read, check and change the settings"}
	cmd.AddCommand(
		p.jsonFlag(&cobra.Command{Use: "path", Short: "Print where the settings file is", RunE: p.configPath}),
		&cobra.Command{Use: "check", Short: "List every mistake in the settings", RunE: p.configCheck},
		p.jsonFlag(&cobra.Command{Use: "show", Short: "Print the settings, defaults included", RunE: p.configGet}),
		p.jsonFlag(&cobra.Command{
			Use: "get KEY", Short: "Print one setting", Example: "  outrigger config get timeouts.stall",
			Args: cobra.ExactArgs(1), RunE: p.configGet,
		}),
		&cobra.Command{
			Use: "set KEY VALUE", Short: "Change one setting, keeping the rest of the file as it is",
			Example: "  outrigger config set budget.daily 2\n  outrigger config set groups.daily.routes auto,deepseek/deepseek-chat",
			Args:    cobra.ExactArgs(2), RunE: p.configSet,
		},
		&cobra.Command{Use: "unset KEY", Short: "Remove a setting or a table", Args: cobra.ExactArgs(1), RunE: p.configUnset},
	)
	return cmd
}

func (p *program) configPath(*cobra.Command, []string) error {
	home, err := config.Home()
	if err != nil {
		return err
	}
	return p.print(config.Path(home), func(w io.Writer) { fmt.Fprintln(w, config.Path(home)) })
}

func (p *program) configCheck(*cobra.Command, []string) error {
	home, _, err := loadSettings()
	if err != nil {
		return err
	}
	if _, err := os.Stat(config.Path(home)); errors.Is(err, fs.ErrNotExist) {
		p.notef("%s does not exist, so the defaults apply.", config.Path(home))
	} else {
		p.notef("%s has no mistakes.", config.Path(home))
	}
	return nil
}

func (p *program) configGet(_ *cobra.Command, args []string) (err error) {
	var path []string
	if len(args) > 0 {
		if path, err = config.ParseKey(args[0]); err != nil {
			return usageError{err}
		}
	}
	_, settings, err := loadSettings()
	if err != nil {
		return err
	}
	value := withoutSecrets(settings, path)
	var text string
	switch v := value.(type) {
	case nil:
		return fmt.Errorf("%s is not set: `outrigger config set` gives it a value", args[0])
	case string:
		text = plain(v)
	case map[string]any:
		var data []byte
		data, err = toml.Marshal(v)
		text = strings.TrimSpace(string(data))
	default:
		text, err = config.Render(v)
	}
	if err != nil {
		return err
	}
	return p.print(value, func(w io.Writer) {
		for line := range strings.SplitSeq(text, "\n") {
			fmt.Fprintln(w, plain(line))
		}
	})
}

// withoutSecrets returns a setting with no key that is written into an address, a command or a
// server's variables, as settings get pasted into bug reports and read by agents.
func withoutSecrets(s *config.Settings, path []string) any {
	shown, references := *s, []string{}
	shown.Servers = maps.Clone(s.Servers)
	for name, server := range s.Servers {
		var concealed map[string]string
		shown.Servers[name], concealed = relay.Conceal(server)
		for key := range concealed {
			references = append(references, "${secret:"+key+"}", provider.Redacted)
		}
	}
	return mapTexts(shown.Get(path...), func(text string) string {
		return secret.Redact(provider.ScrubURLs(strings.NewReplacer(references...).Replace(text)), provider.Redacted)
	})
}

func mapTexts(value any, change func(string) string) any {
	switch v := value.(type) {
	case string:
		return change(v)
	case []any:
		for i := range v {
			v[i] = mapTexts(v[i], change)
		}
	case map[string]any:
		for key := range v {
			v[key] = mapTexts(v[key], change)
		}
	}
	return value
}

func (p *program) configSet(cmd *cobra.Command, args []string) error {
	path, err := config.ParseKey(args[0])
	if err != nil {
		return usageError{err}
	}
	value, err := config.ParseValue(path, args[1])
	if err != nil {
		return usageError{err}
	}
	if err := p.changeSettings(cmd.Context(), func(d *config.Document) error { return d.Set(value, path...) }); err != nil {
		return err
	}
	if key := strings.Join(path, "."); key == "listen" || key == "shared.listen" {
		p.notef("A running server keeps its address until `outrigger stop`.")
	}
	return nil
}

func (p *program) configUnset(cmd *cobra.Command, args []string) error {
	path, unknown := config.ParseKey(args[0])
	if path == nil {
		return usageError{unknown}
	}
	return p.changeSettings(cmd.Context(), func(d *config.Document) error {
		if unknown != nil && !d.Has(path...) { // one that is there is a mistake to be mended
			return usageError{unknown}
		}
		return d.Delete(path...)
	})
}

// loadSettings returns the home and its settings, checked against the presets.
func loadSettings() (home string, s *config.Settings, err error) {
	if home, err = config.Home(); err != nil {
		return "", nil, err
	}
	if s, err = config.Load(home); err != nil {
		return "", nil, err
	}
	return home, s, provider.Check(s)
}

// changeSettings saves a change that leaves no mistake, and has any running server
// apply it before returning.
func (p *program) changeSettings(ctx context.Context, change func(*config.Document) error) error {
	return p.manage(ctx, func(home manage.Home) error { return home.Edit(change) })
}

func (p *program) save(ctx context.Context, c manage.Changes) error {
	return p.manage(ctx, func(home manage.Home) error { return home.Save(c) })
}

func (p *program) manage(ctx context.Context, change func(manage.Home) error) error {
	home, err := config.Home()
	if err == nil {
		err = change(manage.Home(home))
	}
	if err == nil {
		_, err = p.running(ctx)
	}
	return err
}
