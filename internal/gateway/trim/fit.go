package trim

import "outrigger/internal/base/llm"

// leastResult is how much of a new result a model needs in order to go on.
const leastResult = 2000

func (it *item) hideable() bool {
	return !it.said && !it.sealed && it.size >= smallest && (it.kind == llm.TextPart || it.kind == llm.CallPart)
}

// spare returns about how many bytes could go, if the request had to fit.
func (th *thread) spare() (bytes int) {
	for i := range th.items {
		switch it := &th.items[i]; {
		case !it.hideable():
		case it.turn < th.turns():
			bytes += max(it.shownSize()-smallest, 0)
		case it.inner >= 0:
			bytes += max(it.shownSize()-leastResult, 0)
		}
	}
	return bytes
}

// squeezed returns the thread within so many bytes, as far as that can be done. It
// aims well below, so that the next turns fit without another rewrite. What is idle
// goes first, then the oldest, then what guides the agent, and last the newest results.
func (th *thread) squeezed(room int) *thread {
	goal := room * 3 / 4
	th = th.granting(th.wishes())
	for _, dear := range []bool{false, true} {
		// Hiding a text shows its next copy again, so each round takes more, to keep them few.
		for round := 0; th.bytes() > goal; round++ {
			wishes := th.oldest(th.bytes()-goal, 1<<round/4, dear)
			if len(wishes) == 0 {
				break
			}
			th = th.granting(wishes)
		}
		goal = room
	}
	var newest []wish
	share := room - th.bytes()
	for i := range th.items {
		if it := &th.items[i]; th.turns() == it.turn && it.inner >= 0 && it.hideable() && it.shownSize() > leastResult {
			newest, share = append(newest, wish{item: i, level: limited}), share+it.shownSize()
		}
	}
	if th.bytes() <= room || len(newest) == 0 {
		return th
	}
	d := th.decisions
	d.Limits = amended(d.Limits)
	for _, w := range newest {
		d.Limits[th.items[w.item].key] = max(share/len(newest)*3/4, leastResult/2) // escaping makes it longer
	}
	return th.under(d).follow(th.messages).granting(newest)
}

// oldest wishes the oldest items away, until they add up to so many bytes and items.
func (th *thread) oldest(bytes, items int, dear bool) (wishes []wish) {
	for i := 0; i < len(th.items) && (bytes > 0 || len(wishes) < items) && th.items[i].turn < th.turns(); i++ {
		if it := &th.items[i]; it.hideable() && it.level < cleared && (dear || it.call != nil && !it.call.guides) {
			wishes, bytes = append(wishes, wish{item: i, level: cleared}), bytes-max(it.shownSize()-smallest, 0)
		}
	}
	return wishes
}
