package memory

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"maps"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"outrigger/internal/base/store"
)

// The index holds, for each word, the approved records that have it and its BM25 weight in
// each. They are packed, so that a word in every one of 100,000 records is a dozen rows:
// SQLite's own full-text index scores row by row, and a task is many common words.
const (
	blockSize   = 1 << 13 // records to a row, which bounds what one write costs
	postingSize = 3       // two bytes of place in the block, and one of weight
)

// A shelf is one row of the index.
type shelf struct {
	word  string
	block int64
}

// An edit is what a change does to a shelf: it takes records off, and then puts some on.
type edit struct {
	gone  map[int]bool
	added []byte
}

func placeOf(posting []byte) int { return int(posting[0])<<8 | int(posting[1]) }

// weights returns BM25's term weights, scaled to a byte. The usual length is fixed, so that
// no record's weights depend on the others.
func weights(text string) map[string]byte {
	const saturation, lengthBias, usualLength = 1.2, 0.6, 24
	all := words(text)
	counts := make(map[string]byte, len(all))
	for _, word := range all {
		counts[word] = min(counts[word], 100) + 1
	}
	damping := saturation * (1 - lengthBias + lengthBias*float64(len(all))/usualLength)
	for word, n := range counts {
		counts[word] = byte(math.Ceil(255 * float64(n) / (float64(n) + damping)))
	}
	return counts
}

// index notes that a record has come or gone. In one change a record may go and come, but not come and go.
func (c *change) index(r *Record, comes bool) {
	if r.State != Approved {
		return
	}
	c.topics[r.Topic] = true
	text, place := r.Text, int(r.number%blockSize)
	if r.Topic != General {
		text += " " + r.Topic
	}
	for word, weight := range weights(text) {
		at := shelf{word, r.number / blockSize}
		e := c.postings[at]
		if e == nil {
			e = &edit{}
			c.postings[at] = e
		}
		switch {
		case comes:
			e.added = append(e.added, byte(place>>8), byte(place), weight)
		case e.gone == nil:
			e.gone = map[int]bool{place: true}
		default:
			e.gone[place] = true
		}
	}
}

func (c *change) writePostings() error {
	read, err := c.prepared(`SELECT postings FROM words WHERE word = ? AND block = ?`)
	if err != nil {
		return err
	}
	inOrder := func(a, b shelf) int { return cmp.Or(cmp.Compare(a.word, b.word), cmp.Compare(a.block, b.block)) }
	for _, at := range slices.SortedFunc(maps.Keys(c.postings), inOrder) {
		var before, after []byte
		if err := read.QueryRow(at.word, at.block).Scan(&before); store.OrNone(err) != nil {
			return err
		}
		e := c.postings[at]
		for ; len(before) >= postingSize; before = before[postingSize:] {
			if !e.gone[placeOf(before)] {
				after = append(after, before[:postingSize]...)
			}
		}
		if after = append(after, e.added...); len(after) == 0 {
			_, err = c.exec(`DELETE FROM words WHERE word = ? AND block = ?`, at.word, at.block)
		} else {
			_, err = c.exec(`INSERT OR REPLACE INTO words VALUES (?, ?, ?)`, at.word, at.block, after)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// What is searched for in a long task.
const (
	queryBytes = 8 << 10
	queryWords = 96
)

// rank returns the rows that have any word of a query, the best first, and at most so many.
func rank(ctx context.Context, q store.Querier, query string, most int) ([]int64, error) {
	var asked []string
	for _, word := range words(query[:min(len(query), queryBytes)]) {
		if len(asked) < queryWords && !slices.Contains(asked, word) {
			asked = append(asked, word)
		}
	}
	list, err := json.Marshal(asked)
	if err != nil {
		return nil, err
	}
	type row struct {
		shelf
		postings []byte
	}
	var found []row
	var rows int64 // it stands for the number of records, which would take a scan
	holders := map[string]int{}
	err = store.Each(ctx, q, func(from *sql.Rows) error {
		var r row
		err := from.Scan(&r.word, &r.block, &r.postings, &rows)
		found, holders[r.word] = append(found, r), holders[r.word]+len(r.postings)/postingSize
		return err
	}, `SELECT word, block, postings, (SELECT coalesce(max(number), 0) FROM records) FROM words WHERE word IN (SELECT value FROM json_each(?))`, string(list))
	if err != nil {
		return nil, err
	}
	scores := make([]float32, rows+1)
	for _, r := range found {
		n := float64(holders[r.word])
		rarity := float32(math.Log(1 + (float64(rows)-n+0.5)/(n+0.5)))
		if first, size := utf8.DecodeRuneInString(r.word); size == len(r.word) && unspaced(first) {
			rarity /= 2 // a lone character is seldom the word that was meant
		}
		for p := r.postings; len(p) >= postingSize; p = p[postingSize:] {
			number := r.block*blockSize + int64(placeOf(p))
			if number < 0 || number > rows {
				return nil, errMalformed
			}
			scores[number] += rarity * float32(p[2])
		}
	}
	return best(scores, most), nil
}

// best returns the places of the highest scores above zero. Of equal ones, the later wins.
func best(scores []float32, most int) (top []int64) {
	var floor float32
	trim := func() {
		slices.SortFunc(top, func(a, b int64) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(b, a)) })
		if len(top) > most {
			top, floor = top[:most], scores[top[most-1]]
		}
	}
	for i, score := range slices.Backward(scores) {
		if score > floor {
			if top = append(top, int64(i)); len(top)/2 > most {
				trim()
			}
		}
	}
	trim()
	return top
}

// Reindex builds the search index, the topic files and MEMORY.md anew from the records.
func (p *Project) Reindex(ctx context.Context) (indexed int, err error) {
	err = p.update(ctx, func(c *change) error {
		all, err := records(ctx, c, `state = 'approved'`)
		for i := range all {
			c.index(&all[i], true)
		}
		indexed = len(all)
		return errors.Join(err, c.clear())
	})
	return indexed, err
}
