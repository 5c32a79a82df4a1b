package console

import (
	"net/http"

	"github.com/a-h/templ"
)

func (c *Console) skillsPage() *page {
	return &page{path: "skills", en: "Skills", zh: "技能", needs: []string{"skills"}, view: func(*http.Request) (templ.Component, error) { return templ.NopComponent, nil }}
}
