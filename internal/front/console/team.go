package console

import (
	"net/http"

	"github.com/a-h/templ"
)

func (c *Console) teamPage() *page {
	return &page{path: "team", en: "Team", zh: "团队", needs: []string{"team"}, view: func(*http.Request) (templ.Component, error) { return templ.NopComponent, nil }}
}
