package provider

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Servers that want no key are often given a word, such as "none" or "ollama".
// Replacing every occurrence of that would garble a prompt or a message.
const (
	shortestMasked   = 8
	shortestScrubbed = 4
)

// Redacted stands in for a secret in text that people see.
const Redacted = "[redacted]"

type secrets struct {
	masked   []string
	scrubbed []string // longest first, so that a secret holding another goes whole
}

func (s *state) secrets() *secrets {
	all := slices.Clone(s.other)
	for _, p := range s.all {
		for _, c := range p.credentials {
			if t := c.token.Load(); t != nil {
				all = append(all, t.Secret, t.Refresh, t.replaced)
			}
		}
	}
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	all = slices.Compact(all)
	atLeast := func(n int) []string {
		return slices.DeleteFunc(slices.Clone(all), func(s string) bool { return len(s) < n })
	}
	return &secrets{masked: atLeast(shortestMasked), scrubbed: atLeast(shortestScrubbed)}
}

// Secrets returns every credential now known. The caller must not modify the list.
func (r *Registry) Secrets() []string { return r.secrets.Load().masked }

var (
	userinfo = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`://[^/?#\s"]+@`) })
	keyQuery = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)((?:[?&]|\\u0026)[\w-]*(?:key|token|secret|password|sig|signature|auth)=)([^&#\s"'\\]+)`)
	})
)

// Scrub removes from text every known credential, and whatever looks like one in
// a URL.
func (r *Registry) Scrub(text string) string {
	for _, secret := range r.secrets.Load().scrubbed {
		text = strings.ReplaceAll(text, secret, Redacted)
	}
	return ScrubURLs(text)
}

// ScrubURLs removes passwords and keys from the URLs in text.
func ScrubURLs(text string) string {
	if strings.Contains(text, "@") {
		text = userinfo().ReplaceAllLiteralString(text, "://"+Redacted+"@")
	}
	if strings.Contains(text, "=") {
		text = keyQuery().ReplaceAllString(text, "${1}"+Redacted)
	}
	return text
}

// addressSecrets returns the credentials written into a URL.
func addressSecrets(address string) (found []string) {
	u, err := url.Parse(address)
	if err != nil {
		return nil
	}
	if password, ok := u.User.Password(); ok {
		found = append(found, password)
	}
	if u.RawQuery != "" {
		for _, match := range keyQuery().FindAllStringSubmatch("?"+u.RawQuery, -1) {
			decoded, _ := url.QueryUnescape(match[2])
			found = append(found, match[2], decoded)
		}
	}
	return found
}
