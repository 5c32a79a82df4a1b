package console

import (
	"net/http"

	"github.com/a-h/templ"
)

func (c *Console) mediaPage() *page {
	return &page{path: "media", en: "Media", zh: "媒体", needs: []string{"images_and_video", "speech", "web_search"}, view: func(*http.Request) (templ.Component, error) { return templ.NopComponent, nil }}
}
