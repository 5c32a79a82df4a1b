package console

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"outrigger/internal/base/config"
	"outrigger/internal/workspace/relay"
)

func (c *Console) serversPage() *page {
	l := c.app.Local
	return &page{
		path: "servers", en: "MCP servers", zh: "MCP 服务器", icon: "M4 5h16v6H4zM4 13h16v6H4zM8 8h.01M8 16h.01", needs: []string{"mcp_servers"},
		view: func(r *http.Request) (templ.Component, error) {
			p, err := c.project(r)
			return serversView(p), err
		},
		parts: map[string]view{
			"list": func(r *http.Request) (templ.Component, error) {
				p, err := c.project(r)
				all, listErr := l.Servers(r.Context(), p.folder)
				return ifChanged(r, errors.Join(err, listErr), all, serverList(p.folder, all))
			},
			"found": func(*http.Request) (templ.Component, error) {
				found, err := l.Importable()
				return importList(found, err), nil
			},
			"login": func(r *http.Request) (templ.Component, error) {
				p, err := c.project(r)
				if err != nil {
					return nil, err
				}
				page, err := l.BeginLogin(r.Context(), p.folder, field(r, "name"))
				return outside(page, t(r.Context(), "Open the sign-in page", "打开登录页面")), err
			},
		},
		actions: map[string]action{
			"add": c.addServer, "import": c.importServer,
			"test": func(r *http.Request) (string, error) { return c.testServer(r, field(r, "name")) },
			"switch": func(r *http.Request) (string, error) {
				return "", l.SwitchServer(field(r, "name"), field(r, "value") == "true")
			},
			"allow":  func(r *http.Request) (string, error) { return "", l.AllowTools(field(r, "name"), r.Form["tool"]...) },
			"remove": func(r *http.Request) (string, error) { return "", l.RemoveServer(field(r, "name")) },
			"secret": func(r *http.Request) (string, error) {
				p, err := c.project(r)
				if err == nil {
					err = l.StoreSecret(p.folder, field(r, "name"), field(r, "key"), field(r, "value"))
				}
				if err != nil {
					return "", err
				}
				return c.testServer(r, field(r, "name"))
			},
		},
	}
}

func (c *Console) addServer(r *http.Request) (string, error) {
	lines := func(name string) []string {
		return strings.FieldsFunc(typed(r, name), func(c rune) bool { return c == '\n' })
	}
	words, err := relay.Words(field(r, "target"))
	if err != nil {
		return "", err
	}
	s, err := relay.Describe(words, lines("env"), lines("headers"))
	if err != nil {
		return "", err
	}
	return c.saveServer(r, field(r, "name"), s)
}

func (c *Console) saveServer(r *http.Request, name string, s config.Server) (string, error) {
	if _, err := c.app.Local.AddServer(name, s); err != nil {
		return "", err
	}
	c.app.Sync(nil)
	said, err := c.testServer(r, name)
	if err != nil {
		return "", errors.New(t(r.Context(), "Added, but %v", "已添加，但是：%v", err))
	}
	return said, nil
}

func (c *Console) testServer(r *http.Request, name string) (string, error) {
	p, err := c.project(r)
	if err != nil {
		return "", err
	}
	tools, err := c.app.Local.TestServer(r.Context(), p.folder, name)
	if err != nil {
		return "", err
	}
	return t(r.Context(), "%s is running. Tools: %d.", "%s 正在运行，共 %d 个工具。", name, len(tools)), nil
}

func (c *Console) importServer(r *http.Request) (string, error) {
	found, _ := c.app.Local.Importable() // the list has said which files cannot be read
	i := slices.IndexFunc(found, func(f relay.Found) bool { return f.Name == field(r, "name") })
	if i < 0 {
		return "", errors.New(t(r.Context(), "That server is no longer there, or is imported already.", "该服务器已不存在，或已经导入。"))
	}
	_, err := c.app.Local.AddServer(found[i].Name, found[i].Server)
	return t(r.Context(), "Imported. Take it out of %s, or that host will have it twice.", "已导入。请从 %s 中移除它，否则该宿主会重复加载。", found[i].File), err
}
