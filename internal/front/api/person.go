package api

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"outrigger/internal/base/rawjson"
	"outrigger/internal/gateway/route"
)

type personKey struct{}

// For marks a request as that of one person of a team.
func For(r *http.Request, person string) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), personKey{}, person))
}

func personOf(r *http.Request) string {
	person, _ := r.Context().Value(personKey{}).(string)
	return person
}

// Tokens returns those that r carries, in OpenAI's way and in Anthropic's.
func Tokens(r *http.Request) (tokens []string) {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if given = strings.TrimSpace(given); strings.EqualFold(scheme, "Bearer") && given != "" {
		tokens = append(tokens, given)
	}
	if key := r.Header.Get("X-Api-Key"); key != "" {
		tokens = append(tokens, key)
	}
	return tokens
}

// writeTerms adds what a name costs and whether it trains, in the fields that another Outrigger's catalog reads.
func writeTerms(w *rawjson.Writer, e *route.Entry) {
	w.Bool("isFree", !e.Paid).Bool("mayTrainOnYourPrompts", e.Trains)
	if m := e.Model; e.Images || m != nil && m.Images != "" { // a false would keep images from a route that may see
		w.Bool("supports_image_in", e.Images)
	}
	if e.Reasoning {
		w.Bool("supports_reasoning", true)
	}
	if m := e.Model; m != nil && m.Tools != "" {
		w.Bool("supports_tools", m.Tools == "yes")
	}
	if p := e.Price; p != nil {
		each := func(dollars float64) string { return strconv.FormatFloat(dollars/1e6, 'f', -1, 64) }
		w.Object("pricing").Plain("prompt", each(p.Input)).Plain("completion", each(p.Output)).
			Plain("input_cache_read", each(p.CacheRead)).Plain("input_cache_write", each(p.CacheWrite)).End()
	}
}
