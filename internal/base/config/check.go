package config

import (
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // allowances reset on providers' clocks, also where the system knows no zones
	"unicode"

	"outrigger/internal/base/dialect"
)

// Loopback reports whether host, which has no port, names this machine.
func Loopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// check judges values that have the right type, and tidies their spelling.
func (r *reader) check(s *Settings) {
	host, port, err := net.SplitHostPort(s.Listen)
	if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil || !Loopback(host) {
		r.fail([]string{"listen"}, `must be a loopback address with a port, such as "127.0.0.1:8941", not %q`, s.Listen)
	}
	if s.DefaultModel == "" {
		r.fail([]string{"default_model"}, `must name a model, such as "auto"`)
	}
	r.choose([]string{"language"}, &s.Language, "", "en", "zh")
	if s.Context.KeepFor.Duration < 48*time.Hour {
		r.fail([]string{"context", "keep_for"}, `must be "2d" or more, or an original could expire while its conversation goes on`)
	}
	r.choose([]string{"console", "theme"}, &s.Console.Theme, "", "light", "dark")
	if len(s.ResponseLanguage) > 64 || strings.ContainsFunc(s.ResponseLanguage, unicode.IsControl) {
		r.fail([]string{"response_language"}, `must be the name of a language, such as "English"`)
	}
	r.choose([]string{"mask"}, &s.Mask, "training", "all")
	r.lasts(s.Timeouts.FirstOutput, "timeouts", "first_output")
	r.lasts(s.Timeouts.Stall, "timeouts", "stall")
	r.lasts(s.Timeouts.Reasoning, "timeouts", "reasoning")
	r.checkGuard(&s.Guard)
	r.checkCheckpoints(&s.Checkpoints)
	r.checkGraph(&s.Graph)
	r.checkEngines(&s.Engines)
	r.checkReview(&s.Review)
	r.checkAdvisor(&s.Advisor)
	r.checkMemory(&s.Memory)
	r.checkCouncil(&s.Council)
	r.checkVerify(&s.Verify)
	r.checkTeam(&s.Team)
	r.checkChains(&s.Chains)
	r.checkMedia(&s.Media)
	r.checkSearch(&s.Search)
	r.checkShared(s)
	r.checkUpdate(&s.Update)
	r.checkServers(s.Servers)
	r.checkCommunity(&s.Community)
	for name, p := range s.Providers {
		r.checkProvider([]string{"providers", name}, &p)
		s.Providers[name] = p
	}
	for name, p := range s.Personas {
		r.checkPersona([]string{"personas", name}, &p)
		s.Personas[name] = p
	}
	for name, g := range s.Groups {
		r.checkGroup([]string{"groups", name}, g)
	}
}

// choose holds a word to its choices, of which "" stands for not set.
func (r *reader) choose(path []string, value *string, choices ...string) {
	if *value = strings.ToLower(*value); slices.Contains(choices, *value) {
		return
	}
	if choices = slices.DeleteFunc(choices, func(choice string) bool { return choice == "" }); len(choices) == 2 {
		r.fail(path, "must be %q or %q, not %q", choices[0], choices[1], *value)
	} else {
		r.fail(path, "must be one of %s, not %q", strings.Join(choices, ", "), *value)
	}
}

func (r *reader) lasts(d Duration, path ...string) {
	if d.Duration == 0 {
		r.fail(path, "must be longer than zero")
	}
}

// checkName keeps the names that users give usable in routes, headers and shells.
func (r *reader) checkName(path []string) {
	if name := path[len(path)-1]; !bare(strings.ReplaceAll(name, ".", "")) || len(name) > 64 {
		r.fail(path, "a name has up to 64 ASCII letters, digits, dots, dashes and underscores")
	}
}

// checkURL never quotes the address, which may hold a key.
func (r *reader) checkURL(path []string, address string) {
	if u, err := url.Parse(address); err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		r.fail(path, `must be a full address, such as "https://api.example.com/v1"`)
	}
}

func (r *reader) checkProvider(path []string, p *Provider) {
	r.checkName(path)
	if p.BaseURL != "" {
		r.checkURL(under(path, "base_url"), p.BaseURL)
	}
	if p.KeyEnv = strings.TrimPrefix(p.KeyEnv, "$"); p.KeyEnv != "" && (!bare(p.KeyEnv) || strings.Contains(p.KeyEnv, "-")) {
		r.fail(under(path, "key_env"), `must be the name of a variable, such as "MY_KEY", and not the key itself`)
	}
	if p.Account != "" && !bare(p.Account) {
		r.fail(under(path, "account"), "must be an account id: letters, digits, dashes and underscores")
	}
	p.Region = strings.ToLower(p.Region)
	r.choose(under(path, "price"), &p.Price, "", "free", "paid")
	for i, limit := range p.Limits {
		r.checkLimit(under(path, "limits", position(i)), limit)
	}
	for id, m := range p.Models {
		if !ValidModelID(id) {
			r.fail(under(path, "models", id), "is not a model id")
		}
		if (m.InputPrice == nil) != (m.OutputPrice == nil) {
			r.fail(under(path, "models", id), "needs both input_price and output_price, or neither")
		}
		if m.Makes != "" && !slices.Contains(Products(), m.Makes) {
			r.fail(under(path, "models", id, "makes"), "must be image, video, speech or transcription")
		}
	}
	if d := p.Device; d != nil {
		if d.ClientID == "" {
			r.fail(under(path, "device", "client_id"), "is missing: register an application with the provider to get one")
		}
		r.checkURL(under(path, "device", "device_url"), d.DeviceURL)
		r.checkURL(under(path, "device", "token_url"), d.TokenURL)
	}
	p.BaseURL = trimEndpoint(p.BaseURL)
}

// trimEndpoint turns an endpoint's address, as copied from a provider's
// examples, into the base URL.
func trimEndpoint(address string) string {
	base, query, hasQuery := strings.Cut(address, "?")
	base = strings.TrimRight(base, "/")
	for _, p := range dialect.Protocols() {
		if trimmed, ok := strings.CutSuffix(base, p.Path()); ok && strings.Count(trimmed, "/") >= 2 {
			base = trimmed
		}
	}
	if hasQuery {
		return base + "?" + query
	}
	return base
}

func (r *reader) checkLimit(path []string, l Limit) {
	if l.Requests == 0 && l.Tokens == 0 {
		r.fail(path, "needs requests or tokens")
	}
	if l.Per.Duration < time.Second {
		r.fail(under(path, "per"), `needs a period of a second or more, such as "minute" or "5h"`)
	}
	if _, err := time.LoadLocation(l.Zone); err != nil {
		r.fail(under(path, "zone"), `%q is not a time zone: use a name such as "UTC" or "Asia/Shanghai"`, l.Zone)
	}
}

func (r *reader) checkGroup(path []string, g Group) {
	r.checkName(path)
	automatic := func(name string) bool { return strings.EqualFold(name, "auto") || strings.EqualFold(name, "auto-fast") }
	if automatic(path[1]) {
		r.fail(path, "this name is built in: choose another, or rank its routes under [routing]")
	}
	if len(g.Routes) == 0 {
		r.fail(under(path, "routes"), `needs at least one route, such as ["deepseek/deepseek-chat"]`)
	}
	for i, route := range g.Routes {
		if automatic(route) {
			g.Routes[i] = strings.ToLower(route)
			continue
		}
		provider, model, _ := strings.Cut(route, "/")
		provider, model = strings.ToLower(strings.TrimSpace(provider)), strings.TrimSpace(model)
		if provider == "" || !ValidModelID(model) {
			r.fail(under(path, "routes", position(i)), "%q is not a route: write provider/model, as `outrigger models --all` lists them", route)
		}
		g.Routes[i] = provider + "/" + model
	}
}

// ValidModelID reports whether id can stand in a route, and so in a header, a
// menu and a log line.
func ValidModelID(id string) bool {
	return id != "" && len(id) <= 512 && !strings.ContainsFunc(id, func(r rune) bool { return !unicode.IsPrint(r) })
}
