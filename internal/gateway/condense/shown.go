package condense

import (
	"math/bits"

	"github.com/cespare/xxhash/v2"
)

// A run is looked up by its first lines.
const keyLines = 3

// shortestRepeat keeps a text readable: many small pointers cost more attention
// than they save tokens.
const shortestRepeat = 120

// Shown holds the lines that a model can see in a conversation. Its zero value is empty.
type Shown struct {
	lines  []uint64 // their hashes, with a zero between runs
	starts map[uint64]int32
}

// Bytes returns about how much memory it takes.
func (s *Shown) Bytes() int { return 8*len(s.lines) + 24*len(s.starts) }

func (t *Text) hashes() []uint64 {
	sums := make([]uint64, len(t.lines))
	for i := range t.lines {
		sums[i] = xxhash.Sum64String(t.lines[i].body) | 1
	}
	return sums
}

func key(sums []uint64) uint64 {
	return sums[0] ^ bits.RotateLeft64(sums[1], 21) + bits.RotateLeft64(sums[2], 42)
}

// intact is false of a tidied line, which may speak for others, as the first match in a file does.
func (l *line) intact() bool { return l.fate == kept && (l.tidied == nil || l.quotes) }

// Add takes in the lines of t that are left as they were.
func (s *Shown) Add(t *Text) {
	if len(t.lines) < keyLines {
		return
	}
	if s.starts == nil {
		s.starts = map[uint64]int32{}
	}
	run := 0
	for i, sum := range t.hashes() {
		if l := &t.lines[i]; l.intact() {
			s.lines, run = append(s.lines, sum), run+1
		} else if run > 0 {
			s.lines, run = append(s.lines, 0), 0
		}
		if at := len(s.lines) - keyLines; run >= keyLines {
			s.starts[key(s.lines[at:])] = int32(at)
		}
	}
	s.lines = append(s.lines, 0)
}

// Point hides the runs of lines that are shown elsewhere, in the same order and to
// the byte. Each keeps its first line, by which a model can find the rest.
func (t *Text) Point(s *Shown) {
	sums := t.hashes()
	for from := 0; from+keyLines <= len(sums); from++ {
		at, found := s.starts[key(sums[from:])]
		to := from
		for found && to < len(sums) && s.lines[int(at)+to-from] == sums[to] && t.lines[to].sign == t.lines[from].sign &&
			t.lines[to].intact() && (to == from || !t.lines[to].vital()) {
			to++
		}
		if t.bytes(from+1, to) >= shortestRepeat {
			t.decide(from+1, to, repeated)
			from = to - 1
		}
	}
}
