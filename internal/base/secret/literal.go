package secret

import (
	"hash/maphash"
	"slices"
	"strings"
)

const (
	// shortestLiteral keeps dummy keys such as "none" from being masked as words.
	shortestLiteral = 8
	// These bound the work that secrets found in a prompt can cause.
	maxLearned     = 1024
	maxLearnedSize = 4096
	maxAlike       = 8 // with the same beginning
)

// literals finds any of a set of strings in one pass, by their first eight bytes.
type literals struct {
	filter  [1 << 10]uint8 // a bit for each hash of a beginning
	byStart map[uint64][]string
	count   int
	sum     uint64 // identifies the set
}

func beginning(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

func filterBit(start uint64) (index uint64, bit uint8) {
	const golden = 0x9e3779b97f4a7c15
	h := start * golden >> (64 - 13)
	return h >> 3, 1 << (h & 7)
}

func (l *literals) add(s string, seed maphash.Seed) {
	if len(s) < shortestLiteral {
		return
	}
	start := beginning(s)
	if slices.Contains(l.byStart[start], s) {
		return
	}
	if l.byStart == nil {
		l.byStart = map[uint64][]string{}
	}
	index, bit := filterBit(start)
	l.filter[index] |= bit
	l.byStart[start] = append(l.byStart[start], s)
	l.count++
	l.sum += maphash.String(seed, s)
}

// learn adds a secret that came from a prompt, within the bounds. One made only of
// letters may be an ordinary word, which would then be masked everywhere.
func (l *literals) learn(s string, seed maphash.Seed) {
	if len(s) >= shortestLiteral && len(s) <= maxLearnedSize && l.count < maxLearned && len(l.byStart[beginning(s)]) < maxAlike &&
		(len(s) >= longWord || strings.ContainsFunc(s, func(r rune) bool { return r < 'A' })) {
		l.add(s, seed)
	}
}

// find appends the occurrences in text to found.
func (l *literals) find(text string, found []Finding) []Finding {
	if l == nil || l.count == 0 {
		return found
	}
	for i := 0; i+shortestLiteral <= len(text); i++ {
		start := beginning(text[i:])
		if index, bit := filterBit(start); l.filter[index]&bit == 0 {
			continue
		}
		longest := 0
		for _, s := range l.byStart[start] {
			if len(s) > longest && strings.HasPrefix(text[i:], s) {
				longest = len(s)
			}
		}
		if longest > 0 {
			found = append(found, Finding{i, i + longest, Known})
			i += longest - 1
		}
	}
	return found
}
