package console

import (
	"net/http"

	"github.com/a-h/templ"
)

func (c *Console) reviewPage() *page {
	return &page{path: "review", en: "Review", zh: "审查", needs: []string{"review"}, view: func(*http.Request) (templ.Component, error) { return templ.NopComponent, nil }}
}
