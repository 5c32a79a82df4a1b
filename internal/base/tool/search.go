package tool

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
)

// A search's answer is paid for like any other output.
const mostSchemas, mostNames = 5, 100

func search(all []Listing, query string) (string, error) {
	form, rest, _ := strings.Cut(strings.ToLower(strings.TrimSpace(query)), ":")
	short := func(name string) string { return strings.TrimPrefix(strings.ToLower(strings.TrimSpace(name)), Prefix) }
	switch form {
	case "list", "":
		prefix := short(rest)
		return names(slices.DeleteFunc(all, func(l Listing) bool {
			return prefix != "all" && !strings.HasPrefix(short(l.Name), prefix) && !strings.HasPrefix(short(l.Name), OutsidePrefix+prefix)
		})), nil
	case "select":
		var chosen []Listing
		for name := range strings.SplitSeq(rest, ",") {
			i := slices.IndexFunc(all, func(l Listing) bool { return short(l.Name) == short(name) })
			if i < 0 {
				return "", fmt.Errorf("there is no withheld tool %.80q. %s", name, names(all))
			}
			chosen = append(chosen, all[i])
		}
		return schemas(chosen, len(chosen))
	}
	if found := rank(all, query); len(found) > 0 {
		return schemas(found, mostSchemas)
	}
	return "Nothing matches. " + names(all), nil
}

func names(all []Listing) string {
	var b strings.Builder
	fmt.Fprintf(&b, "Withheld tools: %d\n", len(all))
	for _, l := range all[:min(len(all), mostNames)] {
		fmt.Fprintln(&b, l.Name)
	}
	if len(all) > mostNames {
		fmt.Fprintf(&b, "(%d more: give a longer prefix)\n", len(all)-mostNames)
	}
	return b.String()
}

func schemas(found []Listing, most int) (string, error) {
	var b strings.Builder
	for _, l := range found[:min(len(found), most)] {
		schema, err := json.Marshal(l.Schema)
		if err != nil {
			return "", err
		} else if l.Raw != nil {
			schema = l.Raw
		}
		fmt.Fprintf(&b, "%s (%s): %s\n%s\n\n", l.Name, l.Effect, l.Description, schema)
	}
	if len(found) > most {
		fmt.Fprintf(&b, "(%d more match less well.)\n", len(found)-most)
	}
	return b.String() + "Call one with " + Prefix + CallName + ".", nil
}

// terms splits text into words, and a name at its capitals too. A final s is dropped.
func terms(text string) (all []string) {
	var spaced strings.Builder
	previous := ' '
	for _, r := range text {
		if unicode.IsUpper(r) && unicode.IsLower(previous) || unicode.Is(unicode.Han, r) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	for word := range strings.FieldsFuncSeq(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		all = append(all, strings.TrimSuffix(word, "s"))
	}
	return all
}

// rank orders the tools that match by BM25F, over their names and descriptions.
func rank(all []Listing, query string) (found []Listing) {
	const nameWeight, saturation, lengthWeight = 3, 1.2, 0.75
	described, average := make([][]string, len(all)), 0.0
	for i, l := range all {
		described[i] = terms(l.Description)
		average += float64(len(described[i])) / float64(len(all))
	}
	scores := map[string]float64{}
	for _, term := range terms(query) {
		frequencies := map[string]float64{}
		for i, l := range all {
			length := 1 - lengthWeight + lengthWeight*float64(len(described[i]))/max(average, 1)
			if f := nameWeight*count(terms(strings.TrimPrefix(l.Name, Prefix)), term) + count(described[i], term)/length; f > 0 {
				frequencies[l.Name] = f
			}
		}
		rarity := math.Log(1 + (float64(len(all)-len(frequencies))+0.5)/(float64(len(frequencies))+0.5))
		for name, f := range frequencies {
			scores[name] += rarity * f / (saturation + f)
		}
	}
	for _, l := range all {
		fits := scores[l.Name] > 0
		for word := range strings.FieldsSeq(strings.ToLower(query)) {
			if required, is := strings.CutPrefix(word, "+"); is {
				if fits = strings.Contains(strings.ToLower(l.Name), required); !fits {
					break
				}
			}
		}
		if fits {
			found = append(found, l)
		}
	}
	slices.SortStableFunc(found, func(a, b Listing) int { return cmp.Compare(scores[b.Name], scores[a.Name]) })
	return found
}

func count(words []string, word string) (n float64) {
	for _, w := range words {
		if w == word {
			n++
		}
	}
	return n
}
