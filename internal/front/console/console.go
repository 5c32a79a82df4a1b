// Package console is the pages in which a person sees and steers Outrigger.
//
// A page is rendered whole from the server's state. An action changes something and
// renders the page again, which the browser merges into what it shows, so the
// browser holds no state that could disagree with ours. A part is a piece of a page
// that is slow or private, and is fetched by itself.
package console

//go:generate go tool templ generate

import (
	"context"
	"embed"
	"io/fs"
	"net/http"
	"slices"
	"strings"

	"outrigger/internal/app"
	"outrigger/internal/front/admin"
	"outrigger/internal/front/manage"
)

// Path is where the console is served.
const Path = "/console/"

// longestForm bounds what a browser may post.
const longestForm = 1 << 20

//go:embed assets
var assets embed.FS

// stylesheets lists every one, those that all pages share first.
func stylesheets() []string {
	shared := []string{"assets/base.css", "assets/kit.css", "assets/pages.css"}
	all, _ := fs.Glob(assets, "assets/*.css") // the pattern is valid
	return append(shared, slices.DeleteFunc(all, func(name string) bool { return slices.Contains(shared, name) })...)
}

// A Console serves the pages. The server's door has checked Host and Origin; who
// may come in is decided here.
type Console struct {
	app     *app.App
	admin   *admin.Service
	home    manage.Home
	life    context.Context // of the sign-ins that it starts
	mux     *http.ServeMux
	pages   []*page
	entries entries
	logins  logins
}

// New returns a console, whose background work ends with life.
func New(life context.Context, a *app.App, service *admin.Service) *Console {
	c := &Console{app: a, admin: service, home: manage.Home(a.Home), life: life, mux: http.NewServeMux()}
	c.pages = []*page{
		c.homePage(),
		c.conversationsPage(),
		c.providersPage(),
		c.modelsPage(),
		c.requestsPage(),
		c.usagePage(),
		c.guardPage(),
		c.checkpointsPage(),
		c.graphPage(),
		c.reviewPage(),
		c.memoryPage(),
		c.councilPage(),
		c.teamPage(),
		c.serversPage(),
		c.communityPage(),
		c.skillsPage(),
		c.mediaPage(),
		c.settingsPage(),
	}
	for _, p := range c.pages {
		c.route(p)
	}
	c.mux.Handle("GET "+Path+"assets/", http.StripPrefix(Path, http.FileServerFS(assets)))
	c.mux.HandleFunc("POST "+Path+"enter", c.enter)
	c.mux.HandleFunc("GET "+Path, c.admit(nil, c.notFound))
	return c
}

func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; media-src 'self'; connect-src 'self'; "+
		"form-action 'self'; base-uri 'none'; frame-ancestors "+strings.Join(c.entries.framers(), " "))
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
	longest := int64(longestForm)
	if r.URL.Path == link(voicePart) {
		longest = longestRecording
	}
	r.Body = http.MaxBytesReader(w, r.Body, longest)
	c.mux.ServeHTTP(w, c.visit(r))
}
