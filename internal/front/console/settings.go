package console

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"strings"

	"github.com/a-h/templ"

	"outrigger/internal/app"
	"outrigger/internal/base/config"
	"outrigger/internal/front/daemon"
	"outrigger/internal/front/doctor"
	"outrigger/internal/front/manage"
	"outrigger/internal/gateway/provider"
	"outrigger/internal/host"
	"outrigger/internal/host/connect"
	"outrigger/internal/host/dsh"
	"outrigger/internal/host/dsh/conflict"
)

func (c *Console) settingsPage() *page {
	return &page{
		path: "settings", en: "Settings", zh: "设置", icon: "M4 7h9M19 7h1M4 17h1M11 17h9M16 4a3 3 0 1 0 0 6 3 3 0 0 0 0-6M8 14a3 3 0 1 0 0 6 3 3 0 0 0 0-6",
		view: func(r *http.Request) (templ.Component, error) {
			path, v := config.Path(c.app.Home), visitOf(r.Context())
			if field(r, "tab") == "agents" {
				return settingsView("agents", path, agentsView(c.connections())), nil
			}
			return settingsView("", path, sectionsView(v.settings.Form(v.language))), nil
		},
		actions: map[string]action{"set": c.set, "language": c.setLanguage},
		parts:   map[string]view{"doctor": c.doctor, "conflicts": c.conflicts},
	}
}

// set saves one setting. A form with the field "was" says what it had been shown,
// and is refused if the file has since been given another value: neither a second
// tab nor an editor loses its change unseen.
func (c *Console) set(r *http.Request) (said string, err error) {
	ctx := r.Context()
	err = c.home.Decide(func(d *config.Document) (manage.Changes, error) {
		s, err := d.Settings()
		if err != nil {
			return nil, err
		}
		f, err := s.Field(field(r, "key"), visitOf(ctx).language)
		if err != nil {
			return nil, err
		}
		switch {
		case r.Form.Has("was") && field(r, "was") != c.fingerprint(f):
			return nil, errors.New(t(ctx, "%s was changed elsewhere, to %q. Save again to replace that.", "%s 已在别处改为 %q。再次保存即可覆盖。", f.Key(), f.Value))
		case strings.Contains(field(r, "value"), provider.Redacted):
			return nil, errors.New(t(ctx, "Part of %s is a secret, which is not shown. Enter the whole value.", "%s 中有一部分是密钥，不会显示。请输入完整的值。", f.Key()))
		}
		value, err := config.ParseField(f, r.FormValue("value"))
		if err != nil {
			return nil, err
		}
		said = t(ctx, "Saved: %s", "已保存：%s", f.Label)
		changes, err := c.entailed(ctx, s, f, field(r, "value"))
		return changes.With(value, f.Path...), err
	})
	return said, err
}

// entailed returns what else a new value changes. It refuses an address that would take keys elsewhere.
func (c *Console) entailed(ctx context.Context, s *config.Settings, f config.Field, value string) (manage.Changes, error) {
	if len(f.Path) != 3 || value == f.Value {
		return nil, nil
	}
	switch name := f.Path[1]; f.Path[0] + " " + f.Path[2] {
	case "servers url":
		return nil, manage.ReaddressServer(name, s.Servers[name], value)
	case "providers base_url":
		c.app.Sync(nil)
		p, err := c.providerNamed(ctx, name)
		if err != nil {
			return nil, err
		}
		return manage.Readdress(p, cmp.Or(value, p.Preset().BaseURL))
	}
	return nil, nil
}

// fingerprint stands for a value, which may hold a secret.
func (c *Console) fingerprint(f config.Field) string { return c.sign("setting", f.Value)[:12] }

func (c *Console) setLanguage(r *http.Request) (string, error) {
	return "", c.home.Save(manage.Changes{}.With(field(r, "language"), "language"))
}

// A connection says how one host stands with Outrigger.
type connection struct {
	host.Host
	record *connect.Record // nil if it is not connected
	err    error
}

func (c *Console) connections() (all []connection) {
	for _, h := range app.Hosts() {
		record, err := connect.Load(c.app.Home, h.Command)
		all = append(all, connection{h, record, err})
	}
	return all
}

func (c *Console) doctor(r *http.Request) (templ.Component, error) {
	local := app.NewLocal(c.app.Home) // which reads the file, and not the last good settings
	findings := doctor.Examine(r.Context(), local, func(ctx context.Context) (*daemon.Client, error) { return daemon.Find(ctx, c.app.Home) })
	return findingsView(findings), local.Close()
}

func (c *Console) conflicts(r *http.Request) (templ.Component, error) {
	userHome, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	var views []templ.Component
	dshHome := dsh.Home(os.Getenv, userHome)
	for _, name := range conflict.Names(dshHome) {
		profile := conflict.Named(dshHome, name)
		report, err := conflict.Scan(r.Context(), profile, visitOf(r.Context()).settings.Features.ConflictProtection)
		if err == nil {
			views, err = append(views, conflictsView(report)), report.Date(c.app.Home, profile)
		}
		if err != nil {
			views = append(views, failure(err))
		}
	}
	if len(views) == 0 {
		return empty(t(r.Context(), "dsh has no profiles here", "本机没有 dsh 配置"), ""), nil
	}
	return templ.Join(views...), nil
}

func hint(ctx context.Context, f config.Field) string {
	if f.Control == config.Lines {
		return t(ctx, "One to a line", "每行一项")
	}
	return t(ctx, "A TOML value", "TOML 格式的值")
}
