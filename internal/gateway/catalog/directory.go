package catalog

import (
	"cmp"
	"context"
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"outrigger/internal/base/config"
	"outrigger/internal/gateway/provider"
)

const maxRows = 20000 // of one provider

// readDirectory returns what the provider itself lists.
func (c *Catalog) readDirectory(ctx context.Context, p *provider.Provider, shown map[string]facts) ([]facts, error) {
	var answer jsontext.Value
	if err := c.providers.Directory(ctx, p, &answer); err != nil {
		return nil, err
	}
	list, owner, err := parseDirectory(answer)
	if err != nil {
		return nil, err
	}
	// A local server's list says nothing of the window that it really serves. It
	// is recognised under a custom name too, by the owner that it gives its models.
	server := localServer{c.providers, p}
	switch name := p.Preset.Name; {
	case name == "llamacpp" || owner == "llamacpp":
		server.llamaCpp(ctx, list)
	case name == "ollama" || p.Custom() && owner == "library":
		server.ollama(ctx, list, shown)
	case name == "lmstudio" || p.Custom() && owner == "organization_owner":
		server.lmStudio(ctx, list)
	}
	return list, nil
}

// parseDirectory returns the rows, without repeats, and the first one's owner.
func parseDirectory(answer jsontext.Value) (list []facts, owner string, err error) {
	var object map[string]jsontext.Value
	lenient := json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if json.Unmarshal(answer, &object, lenient) == nil {
		for _, key := range []string{"result", "models", "data"} { // the last one present wins
			if object[key] != nil {
				answer = object[key]
			}
		}
	}
	var entries []jsontext.Value
	if json.Unmarshal(answer, &entries, lenient) != nil {
		return nil, "", errors.New("its answer holds no list of models (does base_url end as it should, often in /v1?)")
	}
	if len(entries) > maxRows {
		return nil, "", errors.New("it lists more than the limit of 20,000 models")
	}
	seen := map[string]bool{}
	for _, entry := range entries {
		r := decodeRow(entry)
		if f := r.facts(); config.ValidModelID(f.ID) && !seen[f.ID] {
			seen[f.ID] = true
			list, owner = append(list, f), cmp.Or(owner, r.text("owned_by"))
		}
	}
	return list, owner, nil
}
