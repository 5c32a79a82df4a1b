package cli

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"outrigger/internal/base/config"
	"outrigger/internal/front/admin"
	"outrigger/internal/front/manage"
	"outrigger/internal/gateway/provider"
)

// setupFlags answer the set-up's questions beforehand.
type setupFlags struct {
	yes                      bool
	language                 string
	allow, free, paid, china []string // providers' names
	budget                   string
	advisor                  *bool
}

func (p *program) setupCommand() *cobra.Command {
	var f setupFlags
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Find providers, and choose which may be used",
		Long: `Show which providers can be reached, and ask what only you can decide.

Without a terminal nothing is asked, and only the flags count. --yes adds the
local servers that are running, but never agrees to training or to spending:
those take --allow, --free-plan, --budget and --advisor.`,
		Example: "  outrigger setup --allow kilo --free-plan groq --budget 2",
		RunE:    func(cmd *cobra.Command, _ []string) error { return p.runSetup(cmd.Context(), f) },
	}
	flags := cmd.Flags()
	flags.BoolVarP(&f.yes, "yes", "y", false, "ask nothing, and add the local servers found")
	flags.StringVar(&f.language, "language", "", "speak `en` or zh")
	flags.StringSliceVar(&f.allow, "allow", nil, "use these `providers`, though they may train on prompts or are local")
	flags.StringSliceVar(&f.free, "free-plan", nil, "your accounts at these `providers` are on the free plan")
	flags.StringSliceVar(&f.paid, "paid-plan", nil, "your accounts at these `providers` are on a paid plan")
	flags.StringSliceVar(&f.china, "cn", nil, "your keys for these `providers` are from their mainland China sites")
	flags.StringVar(&f.budget, "budget", "", "fall back on paid keys, up to so many US `dollars` a day")
	flags.BoolFunc("advisor", "have a second model watch what agents do", func(value string) error {
		on, err := strconv.ParseBool(value)
		f.advisor = &on
		return err
	})
	return cmd
}

func (p *program) runSetup(ctx context.Context, f setupFlags) error {
	home, settings, err := loadSettings()
	if err != nil {
		return err
	}
	given, err := f.changes(settings)
	if err != nil {
		return err
	}
	if len(given) > 0 {
		if err := p.save(ctx, given); err != nil {
			return err
		}
		if settings, err = config.Load(home); err != nil {
			return err
		}
	}
	iv := &interview{dialogue: p.dialogue(settings), joinLocal: f.yes}
	decisive := iv.replies != nil || f.yes || len(given) > 0 || f.budget != ""
	if f.yes {
		iv.replies = nil
	}
	if settings.Language == "" {
		iv.askLanguage()
	}
	if err := iv.survey(ctx); err != nil {
		return err
	}
	if decisive { // the file's presence is what marks the first run as done
		iv.changes = iv.changes.With(settings.Version, "version")
		if err := p.save(ctx, iv.changes); err != nil {
			return err
		}
	}
	if err := iv.offerGroup(ctx, settings, f.budget); err != nil {
		return err
	}
	if err := iv.offerAdvisor(ctx, settings); err != nil {
		return err
	}
	if p.notef(""); decisive {
		iv.say(saySaved, config.Path(home))
	} else {
		iv.say(sayUnasked)
	}
	return nil
}

// changes turns the flags into settings, or says what is wrong with them.
func (f *setupFlags) changes(s *config.Settings) (c manage.Changes, err error) {
	if f.language != "" {
		if f.language = strings.ToLower(f.language); f.language != "en" && f.language != "zh" {
			return nil, usagef("--language is en or zh, not %q", f.language)
		}
		c = c.With(f.language, "language")
	}
	if f.advisor != nil {
		c = c.With(*f.advisor, "advisor", "enabled")
	}
	if _, ok := parseDollars(f.budget); f.budget != "" && !ok {
		return nil, usagef("--budget is an amount of US dollars, such as 2 or 0.50, not %q", f.budget)
	}
	for _, flag := range []struct {
		names []string
		key   string
		value any
	}{{f.allow, "allowed", true}, {f.free, "price", "free"}, {f.paid, "price", "paid"}, {f.china, "region", provider.China}} {
		for i := range flag.names {
			if flag.names[i], err = knownProvider(s, flag.names[i]); err != nil {
				return nil, err
			}
			c = c.With(flag.value, "providers", flag.names[i], flag.key)
		}
	}
	if i := slices.IndexFunc(f.free, func(name string) bool { return slices.Contains(f.paid, name) }); i >= 0 {
		return nil, usagef("%s is under both --free-plan and --paid-plan", f.free[i])
	}
	return c, nil
}

func (iv *interview) askLanguage() {
	for {
		switch iv.line("Language / 语言: 1 English, 2 中文 [" + iv.language() + "]") {
		case "":
			return
		case "1", "en", "english":
			iv.chinese = false
		case "2", "zh", "chinese", "中文":
			iv.chinese = true
		default:
			continue
		}
		iv.changes = iv.changes.With(iv.language(), "language")
		return
	}
}

// offerAdvisor takes Enter for no, and asks again at the next set-up.
func (iv *interview) offerAdvisor(ctx context.Context, s *config.Settings) error {
	if s.Advisor.Enabled != nil {
		return nil
	}
	reply := iv.yesOrNo(askAdvisor, s.Advisor.DailyTokens)
	if reply == unanswered {
		return nil
	}
	return iv.save(ctx, manage.Changes{}.With(reply == answerYes, "advisor", "enabled"))
}

// survey has the server look around, and goes through what it found.
func (iv *interview) survey(ctx context.Context) error {
	iv.say(sayWelcome)
	if iv.notef(""); offline() {
		iv.say(sayOffline)
	}
	iv.say(sayProbing)
	var sightings []provider.Sighting
	if err := iv.ask(ctx, admin.OpProbe, nil, &sightings); err != nil {
		return err
	}
	var views []admin.Provider
	if err := iv.ask(ctx, admin.OpProviders, nil, &views); err != nil {
		return err
	}
	iv.conduct(views, sightings)
	return nil
}
