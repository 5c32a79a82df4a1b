package graph

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"outrigger/internal/base/llm"
	"outrigger/internal/base/prose"
	"outrigger/internal/base/syntax"
)

// An Exploration is the source that bears on a question.
type Exploration struct {
	Excerpts []Excerpt `json:"excerpts"`
	Related  []Symbol  `json:"related"` // further matches, by their signatures
}

// An Excerpt is a symbol with as much of its source as fitted, and its nearest neighbours.
type Excerpt struct {
	Symbol
	Source  []string `json:"source"`            // lines, from Start on
	Members []Symbol `json:"members,omitempty"` // of a type or a file, where the source does not show them
	Callers []Link   `json:"callers"`
	Callees []Link   `json:"callees"`
	// Omitted counts the callers and callees that are not listed.
	Omitted int `json:"omitted"`
}

// Explore returns the source that best fits a question or some names, whose text takes
// no more than about that many tokens.
func (g *Graph) Explore(ctx context.Context, query string, tokens int) (Exploration, error) {
	r := g.reader(ctx)
	hits, err := r.search(query)
	hits = g.connect(hits[:min(len(hits), 40)])
	var x Exploration
	left := tokens*llm.BytesPerToken - len(relatedHeading)
	reserve := left / 8 // for the related
	var rest []int32
	for _, h := range hits {
		if slices.ContainsFunc(x.Excerpts, func(e Excerpt) bool { return e.shows(g.symbol(h.node)) }) {
			continue
		}
		const smallest = 300
		room := left - reserve
		if h.score < hits[0].score/3 || room < smallest {
			rest = append(rest, h.node)
			continue
		}
		if len(hits) > 1 && hits[1].score >= hits[0].score/3 { // leave some for the next
			room = min(room, max(smallest, tokens*llm.BytesPerToken*2/5))
		}
		if e := r.excerpt(h.node, room); len(e.String()) < room {
			x.Excerpts, left = append(x.Excerpts, e), left-len(e.String())-1
		} else {
			rest = append(rest, h.node)
		}
	}
	for _, n := range rest[:min(len(rest), 12)] {
		if s := r.described(n); len(s.listed()) <= left {
			x.Related, left = append(x.Related, s), left-len(s.listed())
		}
	}
	return x, errors.Join(err, r.err)
}

// connect favours the hits that use, or are used by, other good hits.
func (g *Graph) connect(hits []hit) []hit {
	scores := map[int32]float64{}
	for _, h := range hits {
		scores[h.node] = h.score
	}
	best := map[int32]float64{}
	for _, h := range hits {
		for _, e := range g.out.of(h.node) {
			if to := g.edges[e].to; scores[to] > 0 && to != h.node && !g.fileOf(h.node).test {
				best[to], best[h.node] = max(best[to], h.score), max(best[h.node], scores[to])
			}
		}
	}
	for i, h := range hits {
		hits[i].score += min(h.score, best[h.node]) / 4
	}
	sortHits(hits)
	return hits
}

func (e *Excerpt) shows(s Symbol) bool {
	return e.Path == s.Path && e.Start <= s.Line && s.End < e.Start+len(e.Source)
}

// excerpt fills about room bytes.
func (r *reader) excerpt(n int32, room int) Excerpt {
	e := Excerpt{Symbol: r.described(n)}
	neighbours := min(6, room/400)
	callers, callees := r.Callers(e.Symbol, 1), r.Callees(e.Symbol, 1)
	e.Callers, e.Callees = callers[:min(len(callers), neighbours)], callees[:min(len(callees), neighbours)]
	e.Omitted = len(callers) + len(callees) - len(e.Callers) - len(e.Callees)
	left := room - len(e.String()) - 1

	lines := r.lines(e.Symbol)
	members := r.members.of(n)
	share := left
	if !e.Kind.Callable() && len(members) > 0 && (len(strings.Join(lines, "numbered")) > left || isGo(e.Path)) {
		share = left / 3 // an outline says more than the first few members do
	}
	for _, line := range lines {
		size := len(numbered(e.Start+len(e.Source), line))
		if share -= size; share < 0 {
			break
		}
		e.Source, left = append(e.Source, line), left-size
	}
	for _, m := range members {
		if s := r.symbol(m); !e.Kind.Callable() && !e.shows(s) && s.Kind != syntax.Field {
			if s = r.described(m); len(s.listed()) > left {
				break
			}
			e.Members, left = append(e.Members, s), left-len(s.listed())
		}
	}
	return e
}

// lines returns a symbol's source, with very long lines cut.
func (r *reader) lines(s Symbol) (lines []string) {
	const longest = 400
	content, err := r.index.Read(s.Path)
	if err != nil || s.Kind == syntax.Package { // it has just gone, and is shown without source
		return nil
	}
	number := 0
	for line := range strings.Lines(string(syntax.Text(content))) {
		if number++; number > s.End {
			break
		} else if number >= s.Start {
			lines = append(lines, prose.Clip(strings.TrimRight(line, "\r\n"), longest))
		}
	}
	return lines
}

func numbered(number int, line string) string { return fmt.Sprintf("%d\t%s\n", number, line) }
