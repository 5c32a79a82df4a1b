package console

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/a-h/templ"

	"outrigger/internal/base/config"
)

// A page is one entry of the navigation, with all that can be done on it.
type page struct {
	path    string // under [Path]
	en, zh  string
	icon    string   // the data of an SVG path, on a grid of 24
	needs   []string // features, of which one must be on; none if it is always there
	view    view
	actions map[string]action           // posted to PATH/NAME
	parts   map[string]view             // likewise
	files   map[string]http.HandlerFunc // downloaded from PATH/NAME
	uploads map[string]http.HandlerFunc // posted there by a script
}

// A view gathers what is to be shown, and changes no setting.
type view func(*http.Request) (templ.Component, error)

// An action returns what to tell the user. Its error is shown as a refusal.
type action func(*http.Request) (said string, err error)

func (p *page) on(s *config.Settings) bool {
	return len(p.needs) == 0 || slices.ContainsFunc(p.needs, s.Features.On)
}

func (c *Console) route(p *page) {
	exact := p.path
	if exact == "" {
		exact = "{$}"
	}
	c.mux.HandleFunc("GET "+Path+exact, c.admit(p, func(w http.ResponseWriter, r *http.Request) {
		body, status := show(p.view, r)
		c.send(w, r, status, document(t(r.Context(), p.en, p.zh)+" · Outrigger", c.frame(r, p, body)))
	}))
	for name, act := range p.actions {
		c.mux.HandleFunc("POST "+Path+p.path+"/"+name, c.admit(p, func(w http.ResponseWriter, r *http.Request) { c.act(w, r, act) }))
	}
	for name, part := range p.parts {
		c.mux.HandleFunc("POST "+Path+p.path+"/"+name, c.admit(p, func(w http.ResponseWriter, r *http.Request) {
			body, status := show(part, r)
			if body == nil {
				w.WriteHeader(http.StatusNoContent)
				return
			}
			c.send(w, r, status, body)
		}))
	}
	for name, upload := range p.uploads {
		c.mux.HandleFunc("POST "+Path+p.path+"/"+name, c.admit(p, upload))
	}
	for name, file := range p.files {
		c.mux.HandleFunc("GET "+Path+p.path+"/"+name, c.admit(p, file))
	}
}

// admit lets a request through if its browser is signed in and p, which may be nil, is on.
func (c *Console) admit(p *page, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx := r.Context()
		switch in := c.signedIn(r); {
		case !in && r.Header.Get("HX-Request") == "":
			c.send(w, r, http.StatusUnauthorized, document("Outrigger", signedOut()))
		case !in:
			c.refuse(w, r, http.StatusUnauthorized, t(ctx, "This browser is signed out. Run `outrigger console` to sign in.", "此浏览器已退出登录。请运行 `outrigger console` 重新登录。"))
		case p != nil && !p.on(visitOf(ctx).settings):
			c.notFound(w, r)
		case r.ParseForm() != nil:
			c.refuse(w, r, http.StatusBadRequest, t(ctx, "The form is damaged or larger than 1 MiB, so nothing was changed.", "表单已损坏或超过 1 MiB，未做任何更改。"))
		default:
			next(w, r)
		}
	}
}

func (c *Console) notFound(w http.ResponseWriter, r *http.Request) {
	ctx := r.Context()
	title := t(ctx, "There is no such page, or its feature is switched off.", "没有这个页面，或其功能已关闭。")
	if r.Method == http.MethodPost {
		c.refuse(w, r, http.StatusNotFound, title)
		return
	}
	c.send(w, r, http.StatusNotFound, document("Outrigger", c.frame(r, nil, empty(title, ""))))
}

// refuse shows a notice, and leaves the page as it is.
func (c *Console) refuse(w http.ResponseWriter, r *http.Request, status int, why string) {
	w.Header().Set("HX-Reswap", "none")
	c.send(w, r, status, notice("", errors.New(why)))
}

func show(v view, r *http.Request) (templ.Component, int) {
	body, err := v(r)
	if err != nil {
		return failure(err), http.StatusUnprocessableEntity
	}
	return body, http.StatusOK
}

// ifChanged is the answer to a [polled] part: nothing, if the browser has the body for this state.
func ifChanged(r *http.Request, err error, state any, body templ.Component) (templ.Component, error) {
	seen := id(fmt.Sprint(state), visitOf(r.Context()).language, time.Now().Minute()) // ages move on
	if err != nil || r.FormValue("seen") == seen {
		return nil, err
	}
	return templ.Join(body, hidden([]string{"seen", seen})), nil
}

// moveTo has an action answered with another page, and the browser go there.
func moveTo(r *http.Request, address string) { r.Header.Set(currentURL, address) }

const currentURL = "HX-Current-URL"

// act answers with the page that the browser is on, as it is after the action.
func (c *Console) act(w http.ResponseWriter, r *http.Request, act action) {
	from := r.Header.Get(currentURL)
	said, refusal := act(r)
	if to := r.Header.Get(currentURL); to != from {
		w.Header().Set("HX-Replace-Url", to)
	}
	c.app.Sync(nil)
	status := http.StatusOK
	if refusal != nil {
		status = http.StatusUnprocessableEntity
	}
	if mistake, ok := errors.AsType[*config.Mistake](refusal); ok && c.app.State().Problem == nil {
		refusal = errors.New(mistake.Key + ": " + mistake.Problem) // its line is one that was never saved
	}
	at, err := url.Parse(r.Header.Get(currentURL))
	if err != nil {
		at = &url.URL{Path: Path}
	}
	again := r.Clone(r.Context())
	again.URL, again.Form = at, at.Query()
	again = c.visit(again)
	i := slices.IndexFunc(c.pages, func(p *page) bool { return Path+p.path == at.Path && p.on(visitOf(again.Context()).settings) })
	p := c.pages[max(i, 0)]
	body, _ := show(p.view, again)
	c.send(w, again, status, templ.Join(c.frame(again, p, body), notice(said, refusal)))
}

func (c *Console) frame(r *http.Request, current *page, body templ.Component) templ.Component {
	settings := visitOf(r.Context()).settings
	pages := slices.DeleteFunc(slices.Clone(c.pages), func(p *page) bool { return !p.on(settings) })
	return frame(pages, current, c.app.Version, c.app.State().Problem, body)
}

func (c *Console) send(w http.ResponseWriter, r *http.Request, status int, component templ.Component) {
	var html bytes.Buffer
	if err := component.Render(r.Context(), &html); err != nil {
		http.Error(w, c.app.Scrub(err.Error()), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write([]byte(c.withoutSecrets(html.String()))) // the browser has gone
}

// A visit is what every component may know of the request that it is rendered for.
type visit struct {
	url      *url.URL
	settings *config.Settings
	language string // "en" or "zh"
	console  *Console
}

type visitKey struct{}

func (c *Console) visit(r *http.Request) *http.Request {
	v := &visit{url: r.URL, settings: c.app.State().Settings, console: c}
	if v.language = v.settings.Language; v.language == "" {
		if v.language = "en"; strings.HasPrefix(strings.ToLower(r.Header.Get("Accept-Language")), "zh") {
			v.language = "zh"
		}
	}
	return r.WithContext(context.WithValue(r.Context(), visitKey{}, v))
}

func visitOf(ctx context.Context) *visit { return ctx.Value(visitKey{}).(*visit) }

// link returns the address of a page, with a query of names and values.
func link(path string, query ...string) string { return withQuery(Path+path, url.Values{}, query) }

// relink returns the present address with some of its query changed. An empty
// value removes a name.
func relink(ctx context.Context, query ...string) string {
	at := visitOf(ctx).url
	return withQuery(at.Path, at.Query(), query)
}

func withQuery(path string, values url.Values, pairs []string) string {
	for pair := range slices.Chunk(pairs, 2) {
		if values.Set(pair[0], pair[1]); pair[1] == "" {
			values.Del(pair[0])
		}
	}
	return (&url.URL{Path: path, RawQuery: values.Encode()}).String()
}

// field returns what the user entered, without the spaces around it.
func field(r *http.Request, name string) string { return strings.TrimSpace(r.FormValue(name)) }

// typed is field for a text of several lines, which a browser may end in either way.
func typed(r *http.Request, name string) string {
	return strings.ReplaceAll(field(r, name), "\r\n", "\n")
}

// number is zero for a field that is none.
func number(r *http.Request, name string) int {
	n, _ := strconv.Atoi(field(r, name))
	return n
}
