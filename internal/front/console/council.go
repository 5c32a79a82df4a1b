package console

import (
	"net/http"

	"github.com/a-h/templ"
)

func (c *Console) councilPage() *page {
	return &page{path: "council", en: "Council", zh: "评议会", needs: []string{"council", "verify"}, view: func(*http.Request) (templ.Component, error) { return templ.NopComponent, nil }}
}
