package graph

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
)

// The defaults of a question.
const (
	DefaultLimit         = 20
	DefaultExploreTokens = 2400
	DefaultMapTokens     = 1024
	DefaultViewNodes     = 40
)

// A Question is anything that the command line or the tool can ask. Its tags are the tool's schema.
type Question struct {
	Kind    string   `json:"question" jsonschema:"explore (source and neighbours; start here), search, explain, callers, callees, path, affected (with tests), overview, map, export or status"`
	Query   string   `json:"query,omitzero" jsonschema:"words for explore and search; otherwise a symbol: Name, Type.method, file:Name, file:line or a file"`
	To      string   `json:"to,omitzero" jsonschema:"where path ends"`
	Targets []string `json:"files,omitzero" jsonschema:"for affected and map; each may be file:10-20"`
	Diff    string   `json:"diff,omitzero" jsonschema:"a unified diff, for affected"`
	Format  string   `json:"format,omitzero" jsonschema:"for export: mermaid, dot or canvas"`
	Depth   int      `json:"depth,omitzero"`
	Limit   int      `json:"limit,omitzero"`
	Tokens  int      `json:"tokens,omitzero" jsonschema:"budget of explore and map"`
}

// Kinds are the kinds of question.
const Kinds = "explore, search, explain, callers, callees, path, affected, overview, map, export or status"

// Ask answers a question that was put in a folder, from which its paths may start. The
// answer is data, and its String is that data for a person or a model to read.
func (g *Graph) Ask(ctx context.Context, folder string, q Question) (fmt.Stringer, error) {
	if q.Depth < 0 || q.Limit < 0 || q.Tokens < 0 {
		return nil, errors.New("a depth, a limit or a budget cannot be negative")
	}
	const mostTokens = 1 << 20
	limit, tokens := cmp.Or(q.Limit, DefaultLimit), min(q.Tokens, mostTokens)
	switch kind := strings.ToLower(strings.TrimSpace(q.Kind)); kind {
	case "explore":
		return g.Explore(ctx, q.Query, cmp.Or(tokens, DefaultExploreTokens))
	case "search":
		return g.Search(ctx, q.Query, limit)
	case "explain", "callers", "callees":
		found, err := g.findFrom(folder, q.Query)
		if err != nil {
			return nil, err
		}
		if kind == "explain" {
			return g.explainAll(ctx, found, limit)
		}
		return g.neighbours(kind, found, max(q.Depth, 1), limit), nil
	case "path":
		from, err := g.findFrom(folder, q.Query)
		to, toErr := g.findFrom(folder, q.To)
		return g.Path(from, to), cmp.Or(err, toErr)
	case "affected":
		impact, err := g.askAffected(folder, q)
		impact.limit = limit
		return impact, err
	case "overview":
		return g.Overview(limit), nil
	case "map":
		inPlay, _, err := g.findAll(folder, q)
		if err != nil {
			return nil, err
		}
		return g.Map(ctx, inPlay, cmp.Or(tokens, DefaultMapTokens))
	case "export":
		v, err := g.ViewOf(folder, q)
		if err != nil {
			return nil, err
		}
		text, err := v.Draw(cmp.Or(q.Format, "mermaid"))
		return drawing(text), err
	case "status":
		s := g.Status()
		s.limit = limit
		return s, nil
	}
	return nil, fmt.Errorf("there is no question %q: ask %s", q.Kind, Kinds)
}

type drawing string

func (d drawing) String() string { return string(d) }

// ViewOf returns the neighbourhood of the symbol that a question names, or else the modules.
func (g *Graph) ViewOf(folder string, q Question) (View, error) {
	most := max(1, cmp.Or(q.Limit, DefaultViewNodes))
	if q.Query == "" {
		return g.Overview(0).View(most), nil
	}
	found, err := g.findFrom(folder, q.Query)
	if err != nil {
		return View{}, err
	}
	if len(found) > 1 {
		return View{}, fmt.Errorf("%d symbols are called %s: name one by its place, such as %s or %s", len(found), q.Query, found[0].Ref(), found[1].Ref())
	}
	return g.Neighbourhood(found[0], cmp.Or(q.Depth, 2), most), nil
}

func (g *Graph) askAffected(folder string, q Question) (Impact, error) {
	changed, unknown, err := g.findAll(folder, q)
	switch named := len(changed)+len(unknown) > 0; {
	case err != nil:
		return Impact{}, err
	case named && q.Diff != "":
		return Impact{}, errors.New("give either a diff, or symbols and files")
	case q.Diff != "":
		return g.AffectedByDiff(q.Diff)
	case !named:
		return Impact{}, errors.New("say what has changed: a symbol, files or a diff")
	}
	impact := g.Affected(changed)
	impact.Unknown = unknown
	return impact, nil
}

// mostNamesakes bounds the symbols of one name that an answer's text describes.
const mostNamesakes = 5

// Neighbours are the callers, or the callees, of each symbol that a name fits.
type Neighbours struct {
	Of []Linked `json:"symbols"`

	kind  string
	limit int
}

// A Linked is a symbol with its callers, or with its callees.
type Linked struct {
	Symbol
	Links []Link `json:"links"`
}

func (g *Graph) neighbours(kind string, of []Symbol, depth, limit int) Neighbours {
	answer, links := Neighbours{kind: kind, limit: limit}, g.Callers
	if kind == "callees" {
		links = g.Callees
	}
	for _, s := range of {
		answer.Of = append(answer.Of, Linked{s, links(s, depth)})
	}
	return answer
}

// Explanations describe the symbols that a name fits.
type Explanations struct {
	Of     []Explanation `json:"symbols"`
	Others []Symbol      `json:"others"` // less used, and not described
}

func (g *Graph) explainAll(ctx context.Context, of []Symbol, limit int) (Explanations, error) {
	answer := Explanations{Others: of[min(len(of), mostNamesakes):]}
	for _, s := range of[:min(len(of), mostNamesakes)] {
		x, err := g.Explain(ctx, s)
		if err != nil {
			return answer, err
		}
		x.limit = limit
		answer.Of = append(answer.Of, x)
	}
	return answer, nil
}
