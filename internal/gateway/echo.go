package gateway

import (
	"bytes"
	"fmt"
	"unicode"
	"unicode/utf8"

	"outrigger/internal/base/llm"
	"outrigger/internal/gateway/wire"
)

const (
	echoCheckEvery = 1 << 10 // bytes
	longestUnit    = 2 << 10
	// Words must repeat exactly, so often and for so long. Rows of a table and lines of
	// generated code differ from each other, and so never count.
	leastRepeats, leastEcho = 10, 4 << 10
	// Data may rightly be all alike, as a block of zeros is.
	leastDataEcho = 32 << 10
)

var errEcho = fmt.Errorf("%w: the model kept repeating itself, so it was stopped", wire.ErrMalformed)

// An echo watches a reply's prose and reasoning for a model that is stuck. What it
// writes into a call is not watched.
type echo struct {
	tail      []byte
	unchecked int
	fences    int // an odd number means that it is writing code
}

func (e *echo) add(text llm.Text) error {
	e.tail = append(e.tail, text...)
	if e.unchecked += len(text); e.unchecked < echoCheckEvery {
		return nil
	}
	fence := []byte("```")
	fresh := len(e.tail) - e.unchecked
	e.fences += bytes.Count(e.tail[max(fresh-len(fence)+1, 0):], fence)
	if e.unchecked = 0; len(e.tail) > 2*leastDataEcho {
		e.tail = append(e.tail[:0], e.tail[len(e.tail)-leastDataEcho:]...)
	}
	for unit, n := 1, len(e.tail); unit <= longestUnit && max(unit*leastRepeats, leastEcho) <= n; unit++ {
		if !e.repeats(unit, max(unit*leastRepeats, leastEcho)) {
			continue
		}
		words := unit >= 8 && wordy(e.tail[n-unit:]) && e.fences%2 == 0
		if words || n >= leastDataEcho && e.repeats(unit, leastDataEcho) {
			return errEcho
		}
		break
	}
	return nil
}

// wordy reports whether an escaped text is mostly letters, as a row of data is not.
func wordy(text []byte) bool {
	letters := len("0000") * bytes.Count(text, []byte(`\u`))
	for _, r := range string(text) {
		if unicode.IsLetter(r) {
			letters += utf8.RuneLen(r)
		}
	}
	return 2*letters > len(text)
}

// repeats reports whether the last so many bytes are one unit over and over.
func (e *echo) repeats(unit, length int) bool {
	end := e.tail[len(e.tail)-length:]
	return end[length-1] == end[length-1-unit] && bytes.Equal(end[unit:], end[:length-unit])
}
