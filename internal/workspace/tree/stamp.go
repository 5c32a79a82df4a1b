package tree

import (
	"math/bits"
	"time"
)

// A Stamp differs between two walks whenever the file may have changed between
// them. It may be stored.
type Stamp int64

// A file system's clock moves in steps, so a file can change twice and keep its
// times. These are the longest steps, where times have fractions and where not.
const (
	fineStep   = 25 * time.Millisecond
	coarseStep = 2*time.Second + fineStep
)

// stampOf takes times in nanoseconds. A file that changed so shortly before the
// walk began that it could change again unseen gets a stamp that never recurs.
func stampOf(e *Entry, modified, changed int64, inode uint64, began int64) Stamp {
	s := Stamp(0).with(uint64(e.Size)).with(uint64(e.Mode)).with(uint64(modified)).with(uint64(changed)).with(inode)
	step := fineStep
	if changed%int64(time.Second) == 0 {
		step = coarseStep
	}
	if changed > began-int64(step) {
		return s.with(uint64(began))
	}
	return s
}

// with mixes a value in, by a multiplication folded onto itself.
func (s Stamp) with(value uint64) Stamp {
	high, low := bits.Mul64(uint64(s)^value^0xa0761d6478bd642f, 0x9e3779b97f4a7c15)
	return Stamp(high ^ low)
}
