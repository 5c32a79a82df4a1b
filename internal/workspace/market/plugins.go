package market

import (
	"cmp"
	"context"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"outrigger/internal/base/download"
)

const largestPlugin = 64 << 20

// A Plugin is an entry of the community's list.
type Plugin struct {
	Name        string            `json:"name"`
	Owner       string            `json:"owner"`
	URL         string            `json:"url"`
	Category    string            `json:"category"`
	Description map[string]string `json:"description"` // by language
	Package     string            `json:"npm"`         // empty if it is not on npm
	Stars       int               `json:"stars"`
	Downloads   int               `json:"downloads"`
}

// Popular returns a page of the plugins that have all the words. Downloads rank them before
// stars, which belong to a repository and may have been given for something else in it.
func (m Market) Popular(ctx context.Context, q Query) (page Page[Plugin], err error) {
	var list struct {
		Plugins []Plugin `json:"plugins"`
	}
	page.Stale, err = m.read(ctx, m.Plugins, &list)
	words := strings.Fields(strings.ToLower(q.Words))
	found := slices.DeleteFunc(list.Plugins, func(p Plugin) bool {
		text := strings.ToLower(strings.Join([]string{p.Name, p.Owner, p.Package, p.Category, p.Description["en"], p.Description["zh"]}, " "))
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	})
	slices.SortStableFunc(found, func(a, b Plugin) int { return cmp.Or(b.Downloads-a.Downloads, b.Stars-a.Stars) })
	from, _ := strconv.Atoi(q.Cursor) // any other is the first page
	from = min(max(from, 0), len(found))
	if page.Items = found[from:min(from+pageSize, len(found))]; from+pageSize < len(found) {
		page.Next = strconv.Itoa(from + pageSize)
	}
	for i := range page.Items {
		page.Items[i].URL = link(page.Items[i].URL)
	}
	return page, err
}

// Download saves the latest version of an npm package in dir, checked against the digest
// that the registry gives, and returns the file. Its name changes with its content.
func (m Market) Download(ctx context.Context, name, dir string) (string, error) {
	if !regexp.MustCompile(`^(@[a-z0-9][\w.-]*/)?[a-z0-9][\w.-]*$`).MatchString(name) {
		return "", fmt.Errorf("%q is not the name of an npm package", name)
	}
	var about struct {
		Tags struct {
			Latest string `json:"latest"`
		} `json:"dist-tags"`
		Versions map[string]struct {
			Dist struct {
				Tarball   string `json:"tarball"`
				Integrity string `json:"integrity"`
			} `json:"dist"`
		} `json:"versions"`
	}
	if _, err := m.read(ctx, strings.TrimRight(m.NPM, "/")+"/"+url.PathEscape(name), &about); err != nil {
		return "", err
	}
	dist := about.Versions[about.Tags.Latest].Dist
	digest, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(dist.Integrity, "sha512-"))
	if err != nil || len(digest) != sha512.Size {
		return "", fmt.Errorf("the registry gives no SHA-512 for the latest version of %s, so it cannot be checked", name)
	}
	path := filepath.Join(dir, fmt.Sprintf("%s-%x.tgz", strings.NewReplacer("@", "", "/", "-").Replace(name), digest[:16]))
	return path, download.File{URL: dist.Tarball, Digest: digest, Most: largestPlugin}.To(ctx, m.Client, path)
}
