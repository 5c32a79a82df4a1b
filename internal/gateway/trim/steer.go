package trim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"outrigger/internal/base/llm"
)

// An Order is a model's use of the context tool. A turn is one of its messages with
// the results of that message's calls, so no range can part a call from its result.
type Order struct {
	Action  string `json:"action" jsonschema:"budget, prompt, snip or compact"`
	From    int    `json:"from,omitempty" jsonschema:"First turn to hide, as prompt numbers them"`
	To      int    `json:"to,omitempty" jsonschema:"Last turn to hide"`
	Summary string `json:"summary,omitempty" jsonschema:"For compact: what those turns found and changed"`
	Force   bool   `json:"force,omitempty" jsonschema:"Compact even if it does not pay"`
}

// Steer carries out an order on a conversation's last request.
func (tr *Trimmer) Steer(ctx context.Context, id string, o Order) (string, error) {
	c := tr.conversation(id)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.thread == nil || c.last.tokens == 0 {
		return "", errors.New("no request of this conversation has passed through Outrigger's gateway lately")
	}
	switch action := strings.ToLower(o.Action); action {
	case "budget":
		return c.budget(), nil
	case "prompt":
		return c.budget() + c.composition(), nil
	case "snip", "compact":
		said, err := c.hide(o, action == "compact")
		if err == nil {
			err = tr.save(ctx, c)
		}
		return said, err
	}
	return "", fmt.Errorf("the action is budget, prompt, snip or compact, not %.40q", o.Action)
}

func (c *conversation) hide(o Order, compact bool) (string, error) {
	th := c.thread
	if o.From < 1 || o.To < o.From || o.To > th.turns() {
		return "", fmt.Errorf("give from and to between 1 and %d: a later call has no result yet, and would be parted from it", th.turns())
	}
	var wishes []wish
	for i := range th.items {
		it := &th.items[i]
		if it.turn >= o.From && it.turn <= o.To && it.hideable() && it.level < cleared && (it.call == nil && compact || it.call != nil && !it.call.guides) {
			wishes = append(wishes, wish{item: i, level: cleared})
		}
	}
	next := th.granting(wishes)
	saves, p := th.bytes()-next.bytes()-len(o.Summary), c.last.Prices
	if saves <= 0 {
		return "", errors.New("hiding those turns would save nothing")
	}
	suffix := th.cachedFrom(p)[wishes[0].item]
	price := fmt.Sprintf("saves about %d tokens a request, and repays its cache miss in %.0f requests",
		llm.Tokens(saves), math.Ceil(max(p.miss(suffix, saves), 0)/(p.Read*float64(saves))))
	if compact {
		if err := th.checkSummary(o); err != nil {
			return "", err
		}
		if crowded := bandOf(c.last.tokens, c.last.Window) >= 3; th.gain(p, suffix, saves) <= 0 && !crowded && !o.Force {
			return "", errors.New("nothing was hidden: it " + price + ", which is too long. Give force if you need the room")
		}
	}
	c.thread, c.Decisions, c.asked = next, next.decisions, true
	return fmt.Sprintf("Turns %d-%d are hidden from now on, and can be recalled. That %s.", o.From, o.To, price), nil
}

// checkSummary holds a summary to the turns that it replaces: it must name each file
// that they changed, and no file or quoted name that the history lacks.
func (th *thread) checkSummary(o Order) error {
	if strings.TrimSpace(o.Summary) == "" {
		return errors.New("compact needs a summary; snip needs none")
	}
	var missing []string
	claims := fileName().FindAllString(o.Summary, -1)
	for _, quoted := range regexp.MustCompile("`([\\w.]+)").FindAllStringSubmatch(o.Summary, -1) {
		claims = append(claims, quoted[1])
	}
	claims = slices.DeleteFunc(claims, func(claim string) bool { return len(claim) < 4 }) // such as "e.g"
	for i := range th.items {
		it := &th.items[i]
		if it.turn > o.To {
			break
		}
		claims = slices.DeleteFunc(claims, func(claim string) bool { return strings.Contains(string(th.part(it).Text), claim) })
		for _, file := range it.files() {
			if it.turn >= o.From && it.call.writes && !strings.Contains(o.Summary, file) {
				missing = append(missing, file)
			}
		}
	}
	if len(missing)+len(claims) == 0 {
		return nil
	}
	list := func(names []string) string {
		slices.Sort(names)
		return cmp.Or(strings.Join(slices.Compact(names), ", "), "none")
	}
	return fmt.Errorf("nothing was hidden, since the summary does not fit those turns. Changed files that it leaves out: %s. Names that the history lacks: %s",
		list(missing), list(claims))
}
