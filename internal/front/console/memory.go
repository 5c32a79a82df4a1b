package console

import (
	"net/http"

	"github.com/a-h/templ"
)

func (c *Console) memoryPage() *page {
	return &page{path: "memory", en: "Memory", zh: "记忆", needs: []string{"memory"}, view: func(*http.Request) (templ.Component, error) { return templ.NopComponent, nil }}
}
