package console

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"

	"outrigger/internal/front/admin"
	"outrigger/internal/front/manage"
	"outrigger/internal/gateway/catalog"
	"outrigger/internal/gateway/provider"
	"outrigger/internal/gateway/route"
)

// freeModelsShown is how many of a provider's free models its card names.
const freeModelsShown = 4

func (c *Console) providersPage() *page {
	return &page{
		path: "providers", en: "Providers", zh: "服务商", icon: "M9 3v5M15 3v5M6 8h12v4a6 6 0 0 1-12 0zM12 18v3",
		view: func(r *http.Request) (templ.Component, error) {
			cards := c.providerCards(r.Context())
			return providersView(only(cards, providerCard.begun), only(cards, func(p providerCard) bool { return !p.begun() })), nil
		},
		actions: map[string]action{
			"add": c.addProvider, "allow": c.allowProvider, "plan": c.setPrice, "login": c.login,
			"end-login": c.endLogin, "remove": c.removeProvider, "remove-key": c.removeKey,
		},
		parts: map[string]view{"test": c.testProvider, "balance": c.balance, "nearby": c.nearby},
	}
}

// A providerCard is all that is shown of one provider.
type providerCard struct {
	admin.Provider
	free       []string // the first few of its free models
	cooldowns  []route.Cooldown
	allowances []route.Allowance
	canLogin   bool
	login      login
}

// begun reports whether the user has done anything to set the provider up.
func (p providerCard) begun() bool { return p.Configured || len(p.Keys) > 0 }

// keyless reports whether one yes would make it usable.
func (p providerCard) keyless() bool { return p.State == provider.NeedsConsent && !p.Local }

func (p providerCard) cooldownsOf(key string) []route.Cooldown {
	return only(p.cooldowns, func(c route.Cooldown) bool { return c.Key == key || key == "" && len(p.Keys) == 0 })
}

func (c *Console) providerCards(ctx context.Context) (cards []providerCard) {
	status, free := c.app.Router.Status(), map[string][]string{}
	for _, m := range c.app.Catalog.Snapshot(ctx).Models {
		if m.Class != catalog.Paid && !m.Hidden && len(free[m.Provider]) < freeModelsShown {
			free[m.Provider] = append(free[m.Provider], m.ID)
		}
	}
	for _, v := range c.admin.Providers(ctx) {
		own := func(route string) bool { return route == v.Name || strings.HasPrefix(route, v.Name+"/") }
		p := c.app.Providers.Get(v.Name)
		cards = append(cards, providerCard{
			Provider: v, free: free[v.Name], canLogin: p != nil && p.CanLogin(), login: c.logins.of(v.Name),
			cooldowns:  only(status.Cooldowns, func(c route.Cooldown) bool { return own(c.Route) }),
			allowances: only(status.Allowances, func(a route.Allowance) bool { return own(a.Route) }),
		})
	}
	return cards
}

// pace is how often cards are refreshed: quickly while a sign-in is awaited.
func pace(cards ...[]providerCard) time.Duration {
	if slices.ContainsFunc(slices.Concat(cards...), func(p providerCard) bool { return p.login.page != "" }) {
		return time.Second
	}
	return 5 * time.Second
}

// provider describes the one that a form names. With an error, only its name is set.
func (c *Console) provider(r *http.Request) (admin.Provider, error) {
	return c.providerNamed(r.Context(), strings.ToLower(field(r, "name")))
}

func (c *Console) providerNamed(ctx context.Context, name string) (admin.Provider, error) {
	for _, p := range c.admin.Providers(ctx) {
		if p.Name == name {
			return p, nil
		}
	}
	return admin.Provider{Name: name, Title: name}, provider.Unknown(c.app.State().Settings, name)
}

func (c *Console) addProvider(r *http.Request) (string, error) {
	a := manage.Addition{
		URL: field(r, "url"), Protocol: field(r, "protocol"), Price: field(r, "price"), Region: field(r, "region"), Account: field(r, "account"),
	}
	p, err := c.provider(r)
	if err != nil && a.URL == "" {
		return "", err
	}
	// The other's keys, and what the user said of its price and terms, would pass to this one.
	if a.URL != "" && (providerCard{Provider: p}).begun() {
		return "", errors.New(t(r.Context(), "There is a provider named %s already. Choose another name, or change that one in Settings.",
			"已有名为 %s 的服务商。请换一个名称，或在设置中修改它。", p.Name))
	}
	if key := field(r, "key"); key != "" || a.URL+a.Account == "" {
		if a.Key, err = provider.CleanKey(key); err != nil {
			return "", err
		}
	}
	return t(r.Context(), "Saved %s.", "已保存 %s。", p.Title), c.home.Add(p, a)
}

func (c *Console) setOwn(r *http.Request, setting string, value any) (string, error) {
	p, err := c.provider(r)
	if err != nil {
		return "", err
	}
	return t(r.Context(), "Saved %s.", "已保存 %s。", p.Title), c.home.Save(manage.Changes{}.With(value, "providers", p.Name, setting))
}

// allowProvider takes "yes", "no", or "ask" to forget the answer. Switching a
// provider back on is no consent to training, so that asks again.
func (c *Console) allowProvider(r *http.Request) (string, error) {
	return c.setOwn(r, "allowed", map[string]any{"yes": true, "no": false}[field(r, "answer")])
}

func (c *Console) setPrice(r *http.Request) (string, error) {
	return c.setOwn(r, "price", field(r, "price"))
}

func (c *Console) removeKey(r *http.Request) (string, error) {
	return t(r.Context(), "Removed the key.", "已删除密钥。"), c.home.RemoveKey(field(r, "name"), field(r, "id"))
}

func (c *Console) removeProvider(r *http.Request) (string, error) {
	name := field(r, "name")
	c.logins.end(name) // or it could bring the provider back
	left, err := c.home.Remove(name, func() (admin.Provider, error) {
		c.app.Sync(nil)
		p, _ := c.provider(r) // one without a preset is gone
		return p, nil
	})
	if len(left) > 0 {
		return t(r.Context(), "%s still has a key in %s, so it is switched off instead.", "%s 在 %s 中仍有密钥，因此改为停用。", name, left[0].Label), err
	}
	return t(r.Context(), "Removed %s.", "已删除 %s。", name), err
}

func (c *Console) testProvider(r *http.Request) (templ.Component, error) {
	checks, err := c.admin.Trial(r.Context(), admin.Trial{Provider: field(r, "name")})
	return checksView(checks), err
}

func (c *Console) balance(r *http.Request) (templ.Component, error) {
	ctx, cancel := context.WithTimeout(r.Context(), 15*time.Second)
	defer cancel()
	p, i := c.app.Providers.Get(field(r, "name")), -1
	if p != nil && p.Blocked == "" {
		i = slices.IndexFunc(p.Keys, func(key provider.Key) bool { return key.ID == field(r, "id") })
	}
	if i < 0 {
		return nil, errors.New(t(ctx, "That key is no longer in use.", "该密钥已不再使用。"))
	}
	switch dollars, known, err := c.app.Providers.Balance(ctx, p, p.Keys[i]); {
	case err != nil:
		return unknownBalance(err), nil
	case !known:
		return templ.NopComponent, nil
	case dollars <= 0:
		return badge("bad", t(ctx, "No balance", "余额不足")), nil
	default:
		return badge("", t(ctx, "%s left", "余额 %s", money(dollars))), nil
	}
}

// nearby offers the local servers that are running, and that nobody has chosen.
func (c *Console) nearby(r *http.Request) (templ.Component, error) {
	unchosen := func(p *provider.Provider) bool { return p.Local && !p.Written }
	var found []*provider.Provider
	for _, sighting := range c.app.Providers.Probe(r.Context(), unchosen) {
		if p := c.app.Providers.Get(sighting.Provider); sighting.Reachable && p != nil {
			found = append(found, p)
		}
	}
	return nearbyView(found), nil
}

func keyName(ctx context.Context, key provider.Key) string {
	names := gloss{provider.StoredKey: {"Key " + key.ID, "密钥 " + key.ID}, "sign-in": {"Signed in", "已登录"}}
	return cmp.Or(names.of(ctx, key.Label), key.ID)
}
