package calendar

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"outrigger/internal/base/shell"
)

const longestRule = 500

// A unit is what a rule repeats by.
type unit int

const (
	daily unit = iota
	weekly
	monthly
	yearly
)

// Sets of weekdays, with a bit for each from Sunday.
const (
	everyDay uint8 = 0b1111111
	workdays uint8 = 0b0111110
)

// A pick is the nth of a month's days that are among some weekdays: from the end if
// negative, and each of them if zero.
type pick struct {
	nth      int
	weekdays uint8
}

type rule struct {
	unit   unit
	every  int
	picks  []pick
	months []time.Month
	times  []time.Duration
	from   time.Time
}

// complete takes what the words left open from the first day, as "weekly" does its weekday.
func (r *rule) complete(first time.Time) {
	if r.unit == yearly && r.months == nil {
		if r.months = []time.Month{first.Month()}; r.picks != nil {
			r.months[0] = time.January
			if r.picks[0].nth < 0 {
				r.months[0] = time.December
			}
		}
	}
	if r.picks == nil {
		r.picks = []pick{[...]pick{daily: {0, everyDay}, weekly: {0, 1 << first.Weekday()}, monthly: {first.Day(), everyDay}, yearly: {first.Day(), everyDay}}[r.unit]}
	}
	if r.times == nil {
		r.times = []time.Duration{0}
	}
}

// A parser reads a rule word by word. It refuses any word that it does not know, since
// passing over "except" would give the wrong days.
type parser struct {
	rule
	words    []string
	previous string
	ordinals []int // that wait for what they count
	timing   bool  // after "at", where a bare number is an hour
	quarters bool
	said     bool // something about days

	daysAtMonth int  // how many had been named when the last month was
	interleaved bool // more were named between two months
	daysAtTime  int  // likewise for times
	ownTimes    bool
}

func parse(text string) (*rule, error) {
	if len(text) > longestRule {
		return nil, fmt.Errorf("the rule is longer than %d characters", longestRule)
	}
	text = strings.NewReplacer(",", " and ", "a.m.", "am", "p.m.", "pm", "–", "-").Replace(strings.ToLower(text))
	p := &parser{rule: rule{every: 1}, words: strings.Fields(strings.TrimRight(text, ". \t\r\n"))}
	for len(p.words) > 0 {
		word := p.take()
		if err := p.read(word); err != nil {
			return nil, err
		}
		p.previous = word
	}
	p.count(everyDay, false)
	if p.quarters {
		if p.picks == nil {
			p.picks = []pick{{1, everyDay}}
		}
		if p.months = []time.Month{1, 4, 7, 10}; p.picks[0].nth < 0 {
			p.months = []time.Month{3, 6, 9, 12}
		}
	}
	switch {
	case !p.said && p.times == nil:
		return nil, errors.New("the rule names no day or time")
	case (p.quarters || p.unit == yearly && p.months == nil) && slices.ContainsFunc(p.picks, func(k pick) bool { return k.nth*p.picks[0].nth <= 0 }):
		return nil, errors.New("which months are meant is unclear, so name them")
	case p.unit == weekly && slices.ContainsFunc(p.picks, func(k pick) bool { return k.nth != 0 }):
		return nil, errors.New("the days of a week go by their names")
	case slices.ContainsFunc(p.picks, func(k pick) bool { return (k.nth == 0) != (p.picks[0].nth == 0) }):
		return nil, errors.New("a rule goes by days of the week or of the month, not both")
	case p.ownTimes:
		return nil, errors.New("a rule has the same times on each of its days, so make a rule of each")
	case p.interleaved:
		return nil, errors.New("a rule has the same days in each of its months, so make a rule of each date")
	}
	return &p.rule, nil
}

func (p *parser) take() (word string) {
	if word = p.peek(); word != "" {
		p.words = p.words[1:]
	}
	return word
}

func (p *parser) peek() string {
	if len(p.words) == 0 {
		return ""
	}
	return p.words[0]
}

func (p *parser) read(word string) (err error) {
	one := strings.TrimSuffix(word, "s")
	if p.readTime(word) {
		return nil
	}
	if p.timing && isNumeral(word) {
		return fmt.Errorf("%q is no hour", word)
	}
	p.timing = word == "at" || p.timing && word == "and"
	n, isNumber := number(word)
	switch u := slices.Index([]string{"day", "week", "month", "year", "daily", "weekly", "monthly", "yearly"}, one); {
	case shell.Among(word, "every each on the and in at"):
	case word == "of":
		p.count(everyDay, false)
	case shell.Among(word, "from starting") && weekday(p.peek()) < 0:
		if p.peek() == "on" || p.peek() == "from" {
			p.take()
		}
		if p.from, err = time.Parse(time.DateOnly, p.take()); err != nil {
			return fmt.Errorf("%q needs a date such as 2027-03-01", word)
		}
	case word == "from":
	case word == "other":
		if p.every = 2; weekday(p.peek()) >= 0 {
			p.unit = weekly
		} else if !shell.Among(p.peek(), "day week month year") {
			return fmt.Errorf("%q is not understood", "other "+p.peek())
		}
	case isNumber && p.previous == "every" && shell.Among(p.peek(), "days weeks months years") && n <= 100:
		p.every = n
	case isNumber && p.isAmount(word):
		return fmt.Errorf("%q is not understood", strings.TrimSpace(p.previous+" "+word+" "+p.peek()))
	case isNumber && n <= 31:
		if p.previous == "every" && !slices.Contains(p.words, "of") {
			return fmt.Errorf("%q could mean two things, so say \"of the month\", or \"every N days\" or weeks", "every "+word+" "+p.peek())
		}
		p.ordinals = append(p.ordinals, n)
	case word == "last" && len(p.ordinals) > 0 && p.previous != "and" && p.previous != "the": // second last, second to last
		p.ordinals[len(p.ordinals)-1] *= -1
	case word == "last":
		p.ordinals = append(p.ordinals, -1)
	case word == "to" && p.peek() == "last":
	case one == "day" && p.ordinals != nil:
		p.count(everyDay, false)
	case u >= 0 && p.ordinals != nil && u < 4 && p.previous != "every" && p.previous != "each":
		return fmt.Errorf("%q is not understood", p.previous+" "+word)
	case word == "day" && p.previous != "every" && p.previous != "other" && isNumeral(p.peek()): // on day 15
	case u >= 0 && p.every > 1 && p.unit != unit(u%4) && p.previous != "other" && !isCardinal(p.previous):
		return fmt.Errorf("it is unclear what the interval counts, so leave out %q", word)
	case u >= 0:
		p.unit, p.said = unit(u%4), true
	case shell.Among(one, "quarter quarterly"):
		p.quarters, p.said = true, true
	case shell.Among(one, "weekday workday"), shell.Among(word, "business working") && strings.HasPrefix(p.take(), "day"):
		p.count(workdays, true)
	case one == "weekend" && p.ordinals == nil:
		p.count(everyDay&^workdays, true)
	default:
		return p.readName(word)
	}
	return nil
}

// isAmount reports whether a number is no day of the month, as in "last 3 days", "in 3 days" or "daily 9".
func (p *parser) isAmount(word string) bool {
	plural := shell.Among(p.peek(), "business working") || strings.HasSuffix(p.peek(), "days")
	return isCardinal(word) && (plural || shell.Among(p.previous, "first last daily") || p.previous == "day" && p.said && p.unit == daily)
}

func isCardinal(word string) bool {
	return isNumeral(word) || shell.Among(word, "one two three four five six")
}

func isNumeral(word string) bool { return word != "" && strings.Trim(word, "0123456789") == "" }

// readName reads a month, a weekday, or a range of weekdays.
func (p *parser) readName(word string) error {
	for m := time.January; m <= time.December; m++ {
		if len(word) >= 3 && strings.HasPrefix(strings.ToLower(m.String()), word) {
			days := len(p.picks) + len(p.ordinals)
			p.interleaved = p.interleaved || p.months != nil && days > p.daysAtMonth
			p.months, p.said, p.daysAtMonth = append(p.months, m), true, days
			return nil
		}
	}
	first, last, isRange := strings.Cut(word, "-")
	if shell.Among(p.peek(), "to through -") {
		_, last = p.take(), p.take()
	} else if !isRange {
		last = first
	}
	from, to := weekday(first), weekday(last)
	if from < 0 || to < 0 {
		return fmt.Errorf("%q is not understood", word)
	}
	days := uint8(1) << to
	for d := from; d != to; d = (d + 1) % 7 {
		days |= 1 << d
	}
	p.count(days, true)
	return nil
}

// count gives the waiting ordinals their weekdays. With none waiting, orEach picks all of those.
func (p *parser) count(weekdays uint8, orEach bool) {
	if p.ordinals == nil && orEach {
		p.ordinals = []int{0}
	}
	for _, nth := range p.ordinals {
		p.picks, p.said = append(p.picks, pick{nth, weekdays}), true
	}
	p.ordinals = nil
}

func (p *parser) readTime(word string) bool {
	if shell.Among(p.peek(), "am pm") {
		word += p.take()
	}
	layouts := []string{"15:04", "3:04pm", "3pm"}
	if p.timing {
		layouts = append(layouts, "15")
	}
	for _, layout := range layouts {
		if t, err := time.Parse(layout, cmp.Or(map[string]string{"noon": "12:00", "midnight": "00:00"}[word], word)); err == nil {
			days := len(p.picks) + len(p.ordinals)
			p.ownTimes, p.daysAtTime = p.ownTimes || p.times != nil && days > p.daysAtTime, days
			p.times = append(p.times, time.Duration(t.Hour())*time.Hour+time.Duration(t.Minute())*time.Minute)
			return true
		}
	}
	return false
}

func number(word string) (int, bool) {
	if i := slices.Index(strings.Fields("first second third fourth fifth one two three four five six"), word); i >= 0 {
		return []int{1, 2, 3, 4, 5, 1, 2, 3, 4, 5, 6}[i], true
	}
	digits := strings.TrimRight(word, "stndrh")
	n, err := strconv.Atoi(digits)
	return n, err == nil && n > 0 && slices.Contains([]string{"", "st", "nd", "rd", "th"}, word[len(digits):])
}

func weekday(word string) int {
	for d := time.Sunday; d <= time.Saturday; d++ {
		if len(word) >= 3 && strings.HasPrefix(strings.ToLower(d.String())+"s", word) {
			return int(d)
		}
	}
	return -1
}
