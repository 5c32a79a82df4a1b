package provider

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"outrigger/internal/base/config"
	"outrigger/internal/base/dialect"
)

// Names lists the presets, then the providers that only the settings know.
func Names(s *config.Settings) []string {
	var names []string
	for _, p := range Presets() {
		names = append(names, p.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Providers)) {
		if FindPreset(name) == nil {
			names = append(names, name)
		}
	}
	return names
}

// Check finds the mistakes in settings that take the presets to see.
func Check(s *config.Settings) error {
	var mistakes []*config.Mistake
	for name, own := range s.Providers {
		if problem, path := checkProvider(name, own); problem != "" {
			mistakes = append(mistakes, s.Mistake(problem, append([]string{"providers", name}, path...)...))
		}
	}
	for group, g := range s.Groups {
		for i, route := range g.Routes {
			name, _, isRoute := strings.Cut(route, "/")
			if _, written := s.Providers[name]; isRoute && !written && FindPreset(name) == nil {
				mistakes = append(mistakes, s.Mistake(Unknown(s, name).Error(), "groups", group, "routes", fmt.Sprintf("[%d]", i)))
			}
		}
	}
	return config.Join(mistakes)
}

// Unknown is the error for a name that is neither a preset nor in the settings.
func Unknown(s *config.Settings, name string) error {
	if meant := config.Suggest(name, Names(s)); meant != "" {
		return fmt.Errorf("there is no provider %q: did you mean %s?", name, meant)
	}
	return fmt.Errorf("there is no provider %q: see `outrigger provider list --all`, or add it with `outrigger provider add NAME --url URL`", name)
}

func checkProvider(name string, own config.Provider) (problem string, path []string) {
	preset := FindPreset(name)
	switch {
	case preset == nil && own.BaseURL == "":
		problem = "needs a base_url, since there is no preset of this name"
		if meant := config.Suggest(name, Names(config.Default())); meant != "" {
			problem += "; or did you mean " + meant + "?"
		}
		return problem, nil
	case own.Region != "" && own.Region != "global" && (own.Region != China || preset == nil || preset.China == nil):
		return fmt.Sprintf(`there is no region %q here: some presets have "cn" beside "global"`, own.Region), []string{"region"}
	case own.Price == "free" && own.BaseURL == "" && !preset.Local && len(preset.Free)+len(preset.Plan) == 0:
		// Taking the user's word would let "auto" spend their money.
		return preset.Title + " has no free plan: remove this line, and give any free model an input_price and output_price of 0", []string{"price"}
	}
	return "", nil
}

// resolve combines a preset with what the user wrote. It leaves the keys, and
// what depends on them, to the caller.
func resolve(name string, s *config.Settings, env map[string]string) (*Provider, error) {
	own, written := s.Providers[name]
	preset := cmp.Or(FindPreset(name), &Preset{})
	site := preset.Site
	if own.Region == China {
		site = *preset.China
		site.ModelsDev = cmp.Or(site.ModelsDev, preset.ModelsDev)
	}
	p := &Provider{
		Name: name, Title: cmp.Or(preset.Title, name),
		Preset: preset, Site: site, Settings: own, Written: written,
		BaseURL:     cmp.Or(own.BaseURL, site.BaseURL),
		Protocol:    cmp.Or(own.Protocol, preset.Protocol, dialect.Chat),
		Contract:    cmp.Or(own.Contract, preset.Contract, "openai"),
		FirstOutput: cmp.Or(own.FirstOutput, preset.FirstOutput).Duration,
		Limits:      preset.Limits,
	}
	if own.Limits != nil {
		p.Limits = own.Limits
	}
	if account := cmp.Or(own.Account, strings.TrimSpace(env[preset.AccountEnv])); account != "" {
		p.BaseURL = strings.Replace(p.BaseURL, accountMark, url.PathEscape(account), 1)
	}
	var err error
	if p.base, err = url.Parse(p.BaseURL); err != nil {
		return nil, s.Mistake("is not an address", "providers", name, "base_url")
	}
	p.Local = preset.Local && p.Loopback()
	p.endpoints = map[dialect.Protocol]*url.URL{}
	for _, protocol := range dialect.Protocols() {
		p.endpoints[protocol] = p.address(protocol.Path()[1:])
	}
	return p, nil
}

func (p *Provider) trainsOnSome() bool {
	if p.Settings.Trains != nil {
		return *p.Settings.Trains
	}
	return p.Preset.Trains != "" && (p.Preset.Trains != "plan" || p.Settings.Price != "paid")
}

const accountMark = "{account}"

// address resolves a reference against the base URL as a folder, keeping the
// base's query, in which some servers take an API version or a key.
func (p *Provider) address(reference string) *url.URL {
	path, query, _ := strings.Cut(reference, "?")
	folder := *p.base
	folder.Path, folder.RawPath = strings.TrimRight(folder.Path, "/")+"/", ""
	u := folder.ResolveReference(&url.URL{Path: path})
	u.RawQuery = strings.Trim(p.base.RawQuery+"&"+query, "&")
	return u
}

// judge decides whether p may be used, and if not, what the user should do.
func (p *Provider) judge(offline bool) (State, string) {
	allow := "`outrigger provider allow " + p.Name + "`"
	switch allowed := p.Settings.Allowed; {
	case offline && (p.Settings.BaseURL == "" || !p.Loopback()):
		return Offline, p.Title + " is not used while OUTRIGGER_OFFLINE is set: unset it, or give the provider a loopback base_url"
	case allowed != nil && !*allowed:
		return Refused, p.Title + " is switched off: run " + allow + " to use it"
	case len(p.Keys) == 0:
		return NeedsKey, p.missingKey()
	case strings.Contains(p.BaseURL, accountMark):
		return NeedsAccount, fmt.Sprintf("%s needs your account id: set %s, or run `outrigger provider add %s --account ID`", p.Title, p.Preset.AccountEnv, p.Name)
	case allowed == nil && p.Trains:
		return NeedsConsent, p.Title + " may train on or log your prompts: run " + allow + " to accept that"
	case allowed == nil && p.Preset.Local && !p.Written:
		return NeedsConsent, p.Title + " has not been added: run " + allow + " to use it"
	}
	return Ready, ""
}

func (p *Provider) missingKey() string {
	if p.Settings.Device != nil {
		return fmt.Sprintf("%s needs a sign-in: run `outrigger provider login %s`", p.Title, p.Name)
	}
	text := fmt.Sprintf("%s needs a key: run `outrigger provider add %s`", p.Title, p.Name)
	if variable := cmp.Or(append([]string{p.Settings.KeyEnv}, p.Preset.KeyEnv...)...); variable != "" {
		text += ", or set " + variable
	}
	if p.Site.KeyPage != "" {
		text += " (get one at " + p.Site.KeyPage + ")"
	}
	return text
}
