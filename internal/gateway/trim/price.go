package trim

// Prices are what a route charges for a byte of prompt, as a share of its plain price.
type Prices struct {
	Write, Read float64 // for one that is not in the cache, and one that is
	// Marked is set if the cache is looked up only near a request's end, so that
	// any rewrite loses the whole history.
	Marked bool
}

// Usual are the prices assumed of a route whose own are unknown, or nothing.
var Usual = Prices{Write: 1.25, Read: 0.1}

// miss returns how much more the next request costs if the last so many bytes of
// what is cached are rewritten to save some. It may be less than nothing.
func (p Prices) miss(suffix, saves int) float64 {
	return p.Write*float64(suffix-saves) - p.Read*float64(suffix)
}

// gain returns what a rewrite is expected to save. A conversation that has been long
// is likely to go on, and the miss counts double, since that is only a guess.
func (th *thread) gain(p Prices, suffix, saves int) float64 {
	const longestHorizon = 40
	return p.Read*float64(saves*min(th.turns()/2, longestHorizon)) - 2*p.miss(suffix, saves)
}

// cachedFrom returns, for each item, the cached bytes that changing it would lose.
func (th *thread) cachedFrom(p Prices) []int {
	suffixes := make([]int, len(th.items)+1)
	for i := len(th.items) - 1; i >= 0; i-- {
		if suffixes[i] = suffixes[i+1]; th.items[i].turn < th.turns() && th.items[i].turn > 0 {
			suffixes[i] += th.items[i].shownSize()
		}
	}
	for i := 0; p.Marked && i < len(suffixes); i++ {
		suffixes[i] = suffixes[0]
	}
	return suffixes
}

// priced returns the thread after the rewrite that gains most, and what that costs
// now. If none repays its miss, at a cost that can be risked, it returns th.
func (th *thread) priced(p Prices, risk float64) (next *thread, cost float64) {
	const least = 4096 // bytes worth the trouble
	wishes := th.wishes()
	if len(wishes) == 0 {
		return th, 0
	}
	suffixes := th.cachedFrom(p)
	gain := func(from, saves int) float64 {
		if suffix := suffixes[wishes[from].item]; saves >= least && p.miss(suffix, saves) <= risk {
			return th.gain(p, suffix, saves)
		}
		return 0
	}
	best, from, saves := 0.0, 0, 0
	for i := len(wishes) - 1; i >= 0; i-- {
		if saves += wishes[i].saves; gain(i, saves) > best {
			best, from = gain(i, saves), i
		}
	}
	if best == 0 {
		return th, 0
	}
	// The estimate may be too high, since what pointed to a cleared item is shown again.
	next = th.granting(wishes[from:])
	if saves = th.bytes() - next.bytes(); gain(from, saves) <= 0 {
		return th, 0
	}
	return next, p.miss(suffixes[wishes[from].item], saves) + p.Read*float64(saves)
}

// An account is what a conversation's prompts have cost, and what they would have
// cost more if left alone, in the unit of [Prices].
type account struct{ Spent, Saved float64 }

// risk is the most that a rewrite may cost now. Should the conversation end at once,
// its prompts have then cost at most a tenth more than they would have.
func (a account) risk() float64 { return a.Saved + a.Spent/10 }

func (a *account) add(th *thread, p Prices) {
	for i := range th.items {
		it, price := &th.items[i], p.Read
		if it.turn == th.turns() {
			price = p.Write
		}
		a.Spent += price * float64(it.shownSize())
		a.Saved += price * float64(it.size-it.shownSize())
	}
}
