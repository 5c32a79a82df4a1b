package trim

import (
	"fmt"
	"strings"

	"outrigger/internal/base/llm"
)

// A band is a stretch of the window. The model hears when it enters another, and not
// on every turn, which would cost more than it tells.
type band struct {
	from   int // per cent
	remedy string
}

var bands = [...]band{
	{0, ""},
	{30, ""},
	{50, " Prefer searches and ranges to whole files."},
	{70, " If earlier turns are finished with, outrigger_context (find it with outrigger_tool_search) can snip or compact them."},
	{85, " The history may soon be summarised: put what must not be lost into your notes or todo list."},
}

const (
	// unknownBand stands for a long prompt in a window whose size nobody has told us.
	unknownBand   = len(bands)
	longInUnknown = 64_000
)

// BudgetGuidance is all the fixed words of the notices, for the surface report.
func BudgetGuidance() (text string) {
	for i := range unknownBand + 1 {
		text += notice(i) + "\n"
	}
	return text
}

func bandOf(tokens, window int) (n int) {
	if window == 0 && tokens >= longInUnknown {
		return unknownBand
	}
	for window > 0 && n+1 < len(bands) && 100*tokens >= bands[n+1].from*window {
		n++
	}
	return n
}

func notice(n int) string {
	switch n {
	case unknownBand:
		return fmt.Sprintf("[Outrigger: the context holds an estimated %d tokens or more. This model's window is unknown.]", longInUnknown)
	case 0:
		return fmt.Sprintf("[Outrigger: the context is under %d%% full, by estimate.]", bands[1].from)
	}
	return fmt.Sprintf("[Outrigger: the context is over %d%% full, by estimate.%s]", bands[n].from, bands[n].remedy)
}

// noticing returns the thread with words after its last result, which must be one that
// no provider has cached. They stay there in later requests.
func (th *thread) noticing(band int, circling bool) *thread {
	var words []string
	if band != th.Band {
		words = append(words, notice(band))
	}
	if circling {
		words = append(words, LoopGuidance)
	}
	for i := len(th.items) - 1; len(words) > 0 && i >= 0 && th.items[i].turn == th.turns(); i-- {
		if it := &th.items[i]; it.inner >= 0 && it.kind == llm.TextPart && (circling || !it.call.recalls) {
			d := th.decisions
			d.Band, d.Notices = band, amended(d.Notices)
			d.Notices[it.key] = strings.Join(words, "\n")
			return th.under(d).follow(th.messages)
		}
	}
	return th
}
