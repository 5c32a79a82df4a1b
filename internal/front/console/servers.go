package console

import (
	"net/http"

	"github.com/a-h/templ"
)

func (c *Console) serversPage() *page {
	return &page{path: "servers", en: "MCP servers", zh: "MCP 服务器", needs: []string{"mcp_servers"}, view: func(*http.Request) (templ.Component, error) { return templ.NopComponent, nil }}
}
