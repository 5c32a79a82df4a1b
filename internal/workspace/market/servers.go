package market

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"outrigger/internal/base/config"
)

// An Offer is a server in the registry, and the settings that would run it.
type Offer struct {
	ID          string        `json:"id"` // such as io.github.owner/name
	Name        string        `json:"name"`
	Version     string        `json:"version"`
	Description string        `json:"description"`
	Source      string        `json:"source,omitempty"`
	Deprecated  bool          `json:"deprecated,omitzero"`
	Server      config.Server `json:"server"`
	Needs       []string      `json:"needs"` // what is unresolved; with none, it can be installed as it is
}

// Digest changes with what would be run, so that what is installed is what was shown.
func (o Offer) Digest() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v", o.Server)))
}

// The registry's forms.
type (
	record struct {
		Server struct {
			Name        string `json:"name"`
			Version     string `json:"version"`
			Description string `json:"description"`
			Repository  struct {
				URL string `json:"url"`
			} `json:"repository"`
			Packages []artifact `json:"packages"`
			Remotes  []remote   `json:"remotes"`
		} `json:"server"`
		Meta struct {
			Official struct {
				Status string `json:"status"`
			} `json:"io.modelcontextprotocol.registry/official"`
		} `json:"_meta"`
	}
	artifact struct {
		Registry   string  `json:"registryType"`
		Identifier string  `json:"identifier"`
		Version    string  `json:"version"`
		Transport  remote  `json:"transport"`
		Runtime    []input `json:"runtimeArguments"`
		Arguments  []input `json:"packageArguments"`
		Variables  []input `json:"environmentVariables"`
	}
	remote struct {
		Type      string           `json:"type"`
		URL       string           `json:"url"`
		Headers   []input          `json:"headers"`
		Variables map[string]input `json:"variables"`
	}
	input struct {
		Type      string           `json:"type"`
		Name      string           `json:"name"`
		Hint      string           `json:"valueHint"`
		Value     string           `json:"value"`
		Default   string           `json:"default"`
		Required  bool             `json:"isRequired"`
		Secret    bool             `json:"isSecret"`
		Variables map[string]input `json:"variables"`
	}
)

// Servers returns a page of the registry, which looks for one piece of text in names.
func (m Market) Servers(ctx context.Context, q Query) (page Page[Offer], err error) {
	search := strings.Join(strings.Fields(q.Words), "-")
	if search != "" && utf8.RuneCountInString(search) < 3 {
		return page, errors.New("the registry takes a search of three letters or more")
	}
	query := url.Values{"version": {"latest"}, "limit": {fmt.Sprint(pageSize)}}
	for name, value := range map[string]string{"search": search, "cursor": q.Cursor} {
		if value != "" {
			query.Set(name, value)
		}
	}
	var answer struct {
		Servers  []record `json:"servers"`
		Metadata struct {
			Next string `json:"nextCursor"`
		} `json:"metadata"`
	}
	page.Stale, err = m.read(ctx, strings.TrimRight(m.Registry, "/")+"/v0.1/servers?"+query.Encode(), &answer)
	for _, r := range answer.Servers {
		if r.Meta.Official.Status != "deleted" {
			page.Items = append(page.Items, r.offer())
		}
	}
	page.Next = answer.Metadata.Next
	return page, err
}

// Server returns the latest version of one.
func (m Market) Server(ctx context.Context, id string) (Offer, error) {
	var r record
	if _, err := m.read(ctx, strings.TrimRight(m.Registry, "/")+"/v0.1/servers/"+url.PathEscape(id)+"/versions/latest", &r); err != nil {
		return Offer{}, fmt.Errorf("%w; `outrigger server search` shows the ids", err)
	} else if r.Meta.Official.Status == "deleted" {
		return Offer{}, fmt.Errorf("%s has been withdrawn from the registry", id)
	}
	return r.offer(), nil
}

// offer takes the way to run it that leaves least to resolve.
func (r record) offer() Offer {
	s := r.Server
	var ways []Offer
	for _, a := range s.Packages {
		if way, ok := a.way(); ok {
			ways = append(ways, way)
		}
	}
	for _, address := range s.Remotes {
		ways = append(ways, address.way())
	}
	// What looks like a reference of ours would be filled in, and could name one of the user's keys.
	ways = slices.DeleteFunc(ways, func(way Offer) bool { return strings.Contains(fmt.Sprint(way.Server), "${") })
	o := Offer{Needs: []string{"to be set up by hand: it has no address, nor an npm, PyPI or OCI package for stdio, that can be used as it is"}}
	if len(ways) > 0 {
		o = slices.MinFunc(ways, func(a, b Offer) int { return len(a.Needs) - len(b.Needs) })
	}
	o.ID, o.Version, o.Description, o.Deprecated = s.Name, s.Version, s.Description, r.Meta.Official.Status == "deprecated"
	if o.Name, o.Source = path.Base(s.Name), link(s.Repository.URL); slices.Contains([]string{"mcp", "server", "mcp-server"}, o.Name) {
		o.Name = strings.TrimPrefix(path.Ext("."+path.Dir(s.Name)), ".")
	}
	return o
}

func link(address string) string {
	if strings.HasPrefix(address, "https://") {
		return address
	}
	return ""
}

func (a artifact) way() (o Offer, ok bool) {
	launcher := map[string][]string{"npm": {"npx", "-y"}, "pypi": {"uvx"}, "oci": {"docker", "run", "-i", "--rm"}}[a.Registry]
	if launcher == nil || a.Transport.Type != "stdio" || a.Identifier == "" || strings.HasPrefix(a.Identifier, "-") {
		return o, false
	}
	o.Server.Env = o.fields(a.Variables, "the variable ")
	runtime := slices.DeleteFunc(o.arguments(a.Runtime), func(word string) bool { return slices.Contains(launcher, word) })
	name := a.Identifier
	if a.Registry == "oci" {
		for _, variable := range a.Variables {
			if _, set := o.Server.Env[variable.Name]; set {
				runtime = append(runtime, "-e", variable.Name)
			}
		}
	} else if a.Version != "" {
		name += "@" + a.Version
	}
	o.Server.Command = slices.Concat(launcher, runtime, []string{name}, o.arguments(a.Arguments))
	return o, true
}

func (r remote) way() (o Offer) {
	o.Server.URL, _ = o.resolve(input{Value: r.URL, Variables: r.Variables}, "a part of its address")
	if o.Server.Headers = o.fields(r.Headers, "the header "); r.Type == "sse" {
		o.Server.Transport = "sse"
	}
	return o
}

func (o *Offer) fields(inputs []input, kind string) map[string]string {
	fields := map[string]string{}
	for _, in := range inputs {
		if value, used := o.resolve(in, kind+in.Name); used {
			fields[in.Name] = value
		}
	}
	return fields
}

func (o *Offer) arguments(inputs []input) (words []string) {
	for _, in := range inputs {
		switch value, used := o.resolve(in, "the argument "+cmp.Or(in.Name, in.Hint, in.Value)); {
		case used && in.Type == "named":
			words = append(words, in.Name, value)
		case used:
			words = append(words, value)
		}
	}
	return words
}

// resolve returns an input's value, and notes what is missing from it.
func (o *Offer) resolve(in input, what string) (value string, used bool) {
	value = cmp.Or(in.Value, in.Default)
	if value == "" && !in.Required && !in.Secret {
		return "", false
	}
	for name, variable := range in.Variables {
		if known := cmp.Or(variable.Value, variable.Default); known != "" {
			value = strings.ReplaceAll(value, "{"+name+"}", known)
		}
	}
	if value == "" || regexp.MustCompile(`\{[\w.-]+\}`).MatchString(value) {
		o.Needs = append(o.Needs, what)
	}
	return cmp.Or(value, "{"+cmp.Or(in.Hint, strings.TrimLeft(in.Name, "-"), "value")+"}"), true
}
