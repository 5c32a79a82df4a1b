package console

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/a-h/templ"

	"outrigger/internal/host/dsh/plugin"
	"outrigger/internal/workspace/market"
)

func (c *Console) communityPage() *page {
	l := c.app.Local
	asked := func(r *http.Request) market.Query {
		return market.Query{Words: field(r, "words"), Cursor: field(r, "after")}
	}
	return &page{
		path: "community", en: "Community", zh: "社区", icon: "M4 9l2-5h12l2 5zM5 9v11h14V9M10 20v-6h4v6",
		view: func(r *http.Request) (templ.Component, error) {
			return communityView(field(r, "of") == "plugins" || !visitOf(r.Context()).settings.Features.MCPServers, asked(r)), nil
		},
		parts: map[string]view{
			"servers": func(r *http.Request) (templ.Component, error) {
				page, err := l.SearchRegistry(r.Context(), asked(r))
				return offerList(asked(r), page), err
			},
			"plugins": func(r *http.Request) (templ.Component, error) {
				page, err := l.SearchPlugins(r.Context(), asked(r))
				return pluginList(asked(r), page), err
			},
			"preview": func(r *http.Request) (templ.Component, error) {
				p, err := l.PreviewPlugin(r.Context(), field(r, "package"), field(r, "profile"))
				return pluginPreview(p), err
			},
		},
		actions: map[string]action{
			"server": func(r *http.Request) (string, error) {
				o, err := l.RegistryOffer(r.Context(), field(r, "id"))
				if err != nil {
					return "", err
				} else if o.Digest() != field(r, "shown") {
					return "", errors.New(t(r.Context(), "Its entry has changed since it was shown. `outrigger server install %s` shows the new one.", "该条目在显示之后已有变化。可用 `outrigger server install %s` 查看新的内容。", o.ID))
				}
				moveTo(r, link("servers"))
				return c.saveServer(r, o.Name, o.Server)
			},
			"plugin": func(r *http.Request) (string, error) {
				p := plugin.Preview{Name: field(r, "package"), Profile: field(r, "profile"), File: field(r, "shown")}
				return t(r.Context(), "Installed %s. Restart dsh if it is running.", "已安装 %s。如果 dsh 正在运行，请重启。", p.Name), l.InstallPlugin(r.Context(), p)
			},
		},
	}
}

// opening is the beginning of someone else's description.
func opening(text string) string {
	if short := fmt.Sprintf("%.240s", text); short != text {
		return short + "…"
	}
	return text
}
