package trim

import "outrigger/internal/base/llm"

// How long things stay in view, in turns.
const (
	youngest    = 4 // nothing newer is touched
	readStay    = 6 // the least for a file that was read or written whole
	editedStay  = 12
	outlineStay = 6 // how much longer its skeleton stays
	longestStay = 200

	// rent is the bytes times turns that having a file at hand is worth. Small files
	// therefore stay long, and a model that edits a large one reads the place first.
	rent = 300_000
)

// A wish is a level to which an item could rise, and about how many bytes that saves.
type wish struct {
	item  int
	level level
	saves int
}

// A use is how a conversation has worked with one file.
type use struct {
	last      int // the turn that last touched or named it
	gap       int // the longest pause after which it was returned to, once edited
	rewritten int // the turn that last wrote all of it
	bytes     int // shown of it
	edited    bool
}

// leaves returns the turn at which the file leaves the working set.
func (u *use) leaves() int {
	stay, worth := readStay, rent/4
	if u.edited {
		stay, worth = editedStay, rent
	}
	return u.last + min(max(stay, 2*u.gap, worth/max(u.bytes, 1)), longestStay)
}

func (th *thread) uses() map[string]*use {
	files := map[string]*use{}
	touch := func(u *use, turn int) {
		if u.edited {
			u.gap = max(u.gap, turn-u.last)
		}
		u.last = turn
	}
	for i := range th.items {
		it := &th.items[i]
		for _, file := range it.mentions {
			if u := files[file]; u != nil {
				u.last = it.turn
			}
		}
		for _, file := range it.files() {
			u := files[file]
			if u == nil {
				u = new(use)
				files[file] = u
			}
			touch(u, it.turn)
			u.bytes += it.shownSize()
			if u.edited = u.edited || it.call.writes && !it.call.whole; it.call.whole {
				u.rewritten = it.turn
			}
		}
	}
	return files
}

// wishes lists what is no longer in use, oldest first.
func (th *thread) wishes() (all []wish) {
	files, now := th.uses(), th.turns()
	for i := range th.items {
		it := &th.items[i]
		age := now - it.turn
		if it.call == nil || it.call.guides || it.call.recalls || it.sealed || it.shownSize() < smallest || age < youngest {
			continue
		}
		idle := outlineStay // for how long it has been out of the working set
		for _, file := range it.files() {
			if u := files[file]; u.rewritten <= it.turn {
				idle = min(idle, now-u.leaves())
			}
		}
		w := wish{item: i}
		switch {
		case idle >= outlineStay:
			w.level, w.saves = cleared, it.shownSize()-smallest/2
		case idle >= 0 || age*it.size > rent:
			w.level, w.saves = outlined, it.shownSize()*2/3
		case it.kind == llm.CallPart && it.call.replaces > 0:
			w.level, w.saves = limited, it.call.replaces
		}
		if w.level > it.level {
			all = append(all, w)
		}
	}
	return all
}

// granting returns the thread as it would be with those wishes.
func (th *thread) granting(wishes []wish) *thread {
	if len(wishes) == 0 {
		return th
	}
	d := th.decisions
	d.Levels = amended(d.Levels)
	for _, w := range wishes {
		d.Levels[th.items[w.item].key] = w.level
	}
	return th.under(d).follow(th.messages)
}
