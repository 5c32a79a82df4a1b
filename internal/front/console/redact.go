package console

import (
	"context"
	"html"
	"net/url"
	"strings"
	"unicode"

	"outrigger/internal/base/secret"
	"outrigger/internal/gateway/provider"
)

// withoutSecrets is the last thing that every response passes. No page is given a
// key, but a provider may echo one into a model's name or an error.
func (c *Console) withoutSecrets(response string) string {
	for _, known := range c.app.Providers.Secrets() {
		if placeholder(known) {
			continue
		}
		for _, spelling := range []string{known, html.EscapeString(known), url.QueryEscape(known)} {
			response = strings.ReplaceAll(response, spelling, provider.Redacted)
		}
	}
	return response
}

// placeholder reports whether a key is a mere word, such as "password", given to a
// server that wants none. Our markup has such words too, and would break without them.
func placeholder(key string) bool {
	return len(key) <= 12 && !strings.ContainsFunc(key, func(r rune) bool { return !unicode.IsLetter(r) })
}

// redact also removes what only looks like a credential.
func (c *Console) redact(text string) string {
	return secret.Redact(c.app.Scrub(text), provider.Redacted)
}

// redacted is for text that the user or an agent wrote, which may hold any secret.
func redacted(ctx context.Context, text string) string { return visitOf(ctx).console.redact(text) }
