// Package search searches the web, through a service or a model that can. An answer
// that comes with no sources is never passed on, since a model may have made it up.
package search

import (
	"cmp"
	"context"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strings"

	"outrigger/internal/base/config"
	"outrigger/internal/base/llm"
	"outrigger/internal/gateway/errand"
	"outrigger/internal/gateway/route"
)

const (
	usualSources = 8
	mostSources  = 20
	longestQuery = 2000 // bytes
	// assumedTokens is what a budget reserves for the pages that a model reads.
	assumedTokens = 8000
)

// A Searcher is safe for concurrent use.
type Searcher struct{ errand.Runner }

// A Query is one search.
type Query struct {
	Text                 string
	Most                 int      // sources
	Only, Without        []string // domains
	Conversation, Person string
}

// A Source is one page.
type Source struct {
	URL     string `json:"url"`
	Title   string `json:"title,omitempty"`
	Snippet string `json:"snippet,omitempty"`
}

// Found is what a search found.
type Found struct {
	Route   string   `json:"route"`
	Answer  string   `json:"answer,omitempty"` // a model's summary of the sources
	Sources []Source `json:"sources"`
}

// Unavailable says why there is no search under these settings, or is nil.
func Unavailable(s *config.Settings) error {
	switch {
	case !s.Features.WebSearch:
		return llm.Errorf(llm.Invalid, "web search is switched off: the user can run `outrigger config set features.web_search true`")
	case s.Search.Service == "":
		return llm.Errorf(llm.Invalid, "web search is not set up, so nothing was searched. The user can run `outrigger provider add tavily` "+
			"(or brave, or searxng --url URL), then `outrigger config set search.service tavily`; or name a model that can search there")
	}
	return nil
}

// Find searches with the service that the user has chosen.
func (s Searcher) Find(ctx context.Context, q Query) (found Found, err error) {
	snapshot := s.Catalog.Snapshot(ctx)
	if err := Unavailable(snapshot.Settings); err != nil {
		return found, err
	} else if q.Text = strings.TrimSpace(q.Text); q.Text == "" || len(q.Text) > longestQuery {
		return found, llm.Errorf(llm.Invalid, "the query must have 1 to %d bytes", longestQuery)
	}
	q.Most = min(cmp.Or(max(q.Most, 0), usualSources), mostSources)
	q.Only, q.Without = bare(q.Only), bare(q.Without)
	need := route.Need{Model: snapshot.Settings.Search.Service, Conversation: q.Conversation, Person: q.Person, Units: 1}
	if snapshot.Provider(strings.ToLower(need.Model)) != nil {
		need.Model += "/search"
	} else {
		need.Tokens, need.MaxOutput = assumedTokens, longestSummary
	}
	const naming = "set search.service to tavily, brave, searxng, a provider/model or a group"
	_, err = s.Run(ctx, errand.Errand{Need: need, Naming: naming}, func(ctx context.Context, c *errand.Call) (err error) {
		found, err = ask(ctx, c, q)
		found.Route = c.Model.Route()
		return err
	})
	barred := slices.ContainsFunc(found.Sources, func(s Source) bool { return !q.allows(s.URL) })
	if found.Sources = q.sift(found.Sources); barred || len(found.Sources) == 0 { // a summary may come from any of them
		found.Answer = ""
	}
	return found, err
}

// bare takes off what people put around a domain.
func bare(domains []string) (all []string) {
	for _, domain := range domains {
		if _, rest, found := strings.Cut(domain, "://"); found {
			domain = rest
		}
		if domain = strings.Trim(domain, "*./ "); domain != "" {
			all = append(all, domain)
		}
	}
	return all
}

// allows reports whether an address is a web page's, in a domain that the query takes.
func (q Query) allows(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return false
	}
	within := func(domain string) bool {
		domain, _, _ = strings.Cut(domain, "/")
		return strings.HasSuffix(strings.ToLower("."+u.Hostname()), strings.ToLower("."+domain))
	}
	return (len(q.Only) == 0 || slices.ContainsFunc(q.Only, within)) && !slices.ContainsFunc(q.Without, within)
}

// phrase puts the domains into the query, in the words that engines share.
func (q Query) phrase() string {
	text := q.Text
	if len(q.Only) > 0 {
		text += " site:" + strings.Join(q.Only, " OR site:")
	}
	for _, domain := range q.Without {
		text += " -site:" + domain
	}
	return text
}

// sift keeps each web page once, if the query allows it.
func (q Query) sift(all []Source) []Source {
	kept := []Source{}
	tidy := func(text string) string {
		text = strings.NewReplacer("<strong>", "", "</strong>", "").Replace(text)
		return fmt.Sprintf("%.500s", strings.Join(strings.Fields(html.UnescapeString(text)), " "))
	}
	for _, s := range all {
		if len(kept) < q.Most && q.allows(s.URL) && !slices.ContainsFunc(kept, func(k Source) bool { return k.URL == s.URL }) {
			kept = append(kept, Source{s.URL, tidy(s.Title), tidy(s.Snippet)})
		}
	}
	return kept
}

// Text is the result as a model or a person reads it.
func (f Found) Text() string {
	if len(f.Sources) == 0 {
		return "The search found nothing."
	}
	parts := []string{f.Answer}
	for i, s := range f.Sources {
		parts = append(parts, strings.TrimSpace(fmt.Sprintf("%d. %s\n%s\n%s", i+1, s.Title, s.URL, s.Snippet)))
	}
	return strings.TrimSpace(strings.Join(parts, "\n\n"))
}
