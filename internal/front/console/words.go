package console

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"outrigger/internal/base/llm"
)

// t returns words in the visitor's language. With args, both are formats.
func t(ctx context.Context, en, zh string, args ...any) string {
	if visitOf(ctx).language == "zh" {
		en = zh
	}
	if len(args) == 0 {
		return en
	}
	return fmt.Sprintf(en, args...)
}

// count writes a number in at most four digits or so: 950, 12.3K, 4.56M.
func count[N int | int64](n N) string {
	value := float64(n)
	for _, unit := range []string{"", "K", "M", "B"} {
		if value < 999.5 {
			return strconv.FormatFloat(value, 'g', 3, 64) + unit
		}
		value /= 1000
	}
	return fmt.Sprintf("%.0fT", value)
}

// money writes US dollars, with more places for what would round to nothing.
func money(dollars float64) string {
	if dollars > 0 && dollars < 0.01 {
		return fmt.Sprintf("$%.4f", max(dollars, 0.0001))
	}
	return fmt.Sprintf("$%.2f", dollars)
}

// rate writes a price with the places that tell it from another: $3.00, $0.075.
func rate(dollars float64) string {
	return strings.TrimSuffix(strings.TrimSuffix(fmt.Sprintf("$%.4f", dollars), "0"), "0")
}

func percent(part, whole int64) string {
	if whole == 0 {
		return "–"
	}
	return fmt.Sprintf("%d%%", 100*part/whole)
}

// lapse writes how long something took.
func lapse(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%d ms", d.Milliseconds())
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

// span writes a length of time roughly, in its largest unit.
func span(ctx context.Context, d time.Duration) string {
	switch d = max(d, 0); {
	case d < 90*time.Second:
		return t(ctx, "%.0f s", "%.0f 秒", d.Seconds())
	case d < 90*time.Minute:
		return t(ctx, "%.0f min", "%.0f 分钟", d.Minutes())
	case d < 48*time.Hour:
		return t(ctx, "%.0f h", "%.0f 小时", d.Hours())
	}
	return t(ctx, "%.0f days", "%.0f 天", d.Hours()/24)
}

func ago(ctx context.Context, at time.Time) string {
	return t(ctx, "%s ago", "%s前", span(ctx, time.Since(at)))
}

func within(ctx context.Context, at time.Time) string { return span(ctx, time.Until(at)) }

// until says when something ends. The zero time is for what lasts until the user acts.
func until(ctx context.Context, at time.Time) string {
	if at.IsZero() {
		return t(ctx, "until you test it again", "重新测试后恢复")
	}
	return t(ctx, "back in %s", "%s后恢复", within(ctx, at))
}

// quoted splits a message at its backticks, so that the odd pieces are code.
func quoted(message string) []string {
	if strings.Count(message, "`")%2 != 0 {
		return []string{message}
	}
	return strings.Split(message, "`")
}

// A gloss is a stored word, in words for people.
type gloss map[string][2]string

func (g gloss) of(ctx context.Context, word string) string {
	if words, ok := g[word]; ok {
		return t(ctx, words[0], words[1])
	}
	return word
}

// labelled gives each word its label, for [options] and [choices].
func labelled(ctx context.Context, label func(context.Context, string) string, words ...string) (pairs []string) {
	for _, word := range words {
		pairs = append(pairs, word, label(ctx, word))
	}
	return pairs
}

func orDash(known bool, text string) string {
	if !known {
		return "–"
	}
	return text
}

func tokens(ctx context.Context, u llm.Usage) string {
	text := t(ctx, "%s in, %s out", "输入 %s，输出 %s", count(u.Input), count(u.Output))
	if u.Estimated {
		return "≈ " + text
	}
	return text
}
