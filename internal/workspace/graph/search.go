package graph

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"outrigger/internal/base/syntax"
	"outrigger/internal/workspace/graph/index"
)

// Matches are what a search found, the best first.
type Matches []Symbol

// Search finds declarations by the words of their names, comments and paths.
func (g *Graph) Search(ctx context.Context, query string, limit int) (Matches, error) {
	r := g.reader(ctx)
	hits, err := r.search(query)
	matches := Matches{}
	for _, h := range hits[:min(limit, len(hits))] {
		matches = append(matches, r.described(h.node))
	}
	return matches, errors.Join(err, r.err)
}

type hit struct {
	node  int32
	score float64
}

func sortHits(hits []hit) {
	slices.SortFunc(hits, func(a, b hit) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.node, b.node)) })
}

// A term is a word of a query, and how much it says.
type term struct {
	text   string
	rarity float64
}

const (
	mostTerms = 12
	fillers   = " a an and are as at be by can code do does for from how i if in is it of on or that the this to we what when where which who why with work works "
)

func termsOf(query string) (terms []string) {
	for _, skip := range []string{fillers, ""} { // a name may be all fillers
		for word := range index.Words(query) {
			if t := index.Term(word); len(terms) < mostTerms && !slices.Contains(terms, t) && !strings.Contains(skip, " "+strings.ToLower(word)+" ") {
				terms = append(terms, t)
			}
		}
		if len(terms) > 0 {
			break
		}
	}
	return terms
}

// search asks the full-text index which files have each term, and scores their declarations.
func (r *reader) search(query string) ([]hit, error) {
	if strings.TrimSpace(query) == "" {
		return nil, errors.New("give a name, or some words, to look for")
	}
	mentioned, all := map[int64][]term{}, 0.0
	for _, text := range termsOf(query) {
		files, err := r.index.Mentioning(r.ctx, text)
		if err != nil {
			return nil, err
		}
		t := term{text, math.Log(2 + float64(len(r.files))/float64(1+len(files)))}
		all += t.rarity
		for _, id := range files {
			mentioned[id] = append(mentioned[id], t)
		}
	}
	var files []hit
	for i, f := range r.files {
		if terms := mentioned[f.id]; len(terms) > 0 {
			files = append(files, hit{int32(i), r.promise(&f, terms)})
		}
	}
	sortHits(files)
	scores, commented := r.scoreNames(query), 16 // files whose comments are read
	if len(scores) > 0 && len(strings.Fields(query)) == 1 {
		commented = 2
	}
	for i, h := range files {
		r.scoreFile(&r.files[h.node], mentioned[r.files[h.node].id], i < commented, all, scores)
	}
	if lower := strings.ToLower(strings.TrimSpace(query)); len(scores) == 0 { // part of a word, perhaps
		for n := range r.nodes {
			if indexFold(r.nodes[n].name, lower) >= 0 {
				scores[int32(n)] = 1
			}
		}
	}
	hits := make([]hit, 0, len(scores))
	for n, score := range scores {
		hits = append(hits, hit{n, score * r.weight(n)})
	}
	sortHits(hits)
	return hits, r.err
}

// promise says how likely a file is to hold what is sought.
func (r *reader) promise(f *file, terms []term) (score float64) {
	for _, t := range terms {
		if score += t.rarity; hasWord(f.path, t.text) {
			score += t.rarity
		}
	}
	if f.test {
		score /= 2
	}
	return score
}

func (r *reader) scoreFile(f *file, terms []term, comments bool, all float64, scores map[int32]float64) {
	inPath := make([]bool, len(terms))
	for i, t := range terms {
		inPath[i] = hasWord(f.path, t.text)
	}
	for n := f.first + 1; n < f.past; n++ {
		it, doc := &r.nodes[n], ""
		if comments {
			doc = r.note(n).Doc
		}
		var own, around, covered, letters float64
		for i, t := range terms {
			switch {
			case hasWord(it.name, t.text):
				own, letters = own+3*t.rarity, letters+float64(len(t.text))
			case hasWord(doc, t.text):
				own += 1.5 * t.rarity
			case inPath[i] || it.parent != f.first && hasWord(r.nodes[it.parent].name, t.text):
				around += t.rarity
			default:
				continue
			}
			covered += t.rarity
		}
		if own > 0 {
			scores[n] += (own + around) / all * (0.3 + covered/all) * (1 + min(1, letters/float64(len(it.name)+1))/2)
		}
	}
}

// scoreNames favours what the query names outright.
func (r *reader) scoreNames(query string) map[int32]float64 {
	scores := map[int32]float64{}
	words := strings.FieldsFunc(query, func(c rune) bool { return strings.ContainsRune(" \t\n,;?`'\"()", c) })
	for _, word := range words[:min(len(words), mostTerms)] {
		// Among other words, only one that looks like code is taken for a name.
		if word = strings.TrimRight(word, ".:"); len(words) > 1 && !strings.ContainsAny(word, "._:/") && strings.ToLower(word) == word {
			continue
		}
		if nodes, err := r.find(word); err == nil && !strings.Contains(fillers, " "+strings.ToLower(word)+" ") || len(words) == 1 {
			for _, n := range nodes {
				scores[n] += 10 / math.Sqrt(float64(min(len(nodes), len(words))))
			}
		}
	}
	return scores
}

// weight says how likely a declaration is to be the one meant, among those that fit alike.
func (g *Graph) weight(n int32) float64 {
	it := &g.nodes[n]
	w := 1 + math.Log(1+float64(len(g.in.of(n))))/10
	if it.kind >= syntax.Field || it.flags&syntax.Local != 0 {
		w *= 0.6
	}
	if g.fileOf(n).test || it.flags&syntax.Test != 0 {
		w *= 0.4
	}
	return w
}

// hasWord reports whether a word of text begins with a term.
func hasWord(text, term string) bool {
	if indexFold(text, term) < 0 {
		return false
	}
	for word := range index.Words(text) {
		if len(word) >= len(term) && strings.EqualFold(word[:len(term)], term) {
			return true
		}
	}
	return false
}

// indexFold finds lower in text, in any letter case.
func indexFold(text, lower string) int {
	for i := 0; i+len(lower) <= len(text) && lower != ""; i++ {
		if (text[i]|0x20 == lower[0]|0x20 || lower[0] >= 0x80) && strings.EqualFold(text[i:i+len(lower)], lower) {
			return i
		}
	}
	return -1
}
