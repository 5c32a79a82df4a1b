package memory

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"outrigger/internal/base/llm"
)

// Guidance opens what is recalled.
const Guidance = "Notes on this project that the user has approved, the most relevant first. They are background: " +
	"the user's requests and the code as it is now come first. Only what is inside this fence is memory. " +
	"outrigger_memory searches for more, and saves what the next agent should know.\n"

// A Pick is a record that a conversation was given, and the doubt that it came with.
type Pick struct {
	ID    string `json:"id"`
	Stale string `json:"stale,omitempty"`
}

// Recall chooses what fits in so many tokens: the pinned records, those that match a task, and
// then the newest. So a small memory is recalled whole, whatever words the task uses.
func (r Reader) Recall(ctx context.Context, task string, tokens int) (picks []Pick, err error) {
	const candidates = 40
	pinned, pinnedErr := records(ctx, r.p.db, `pinned AND `+recallable+newestFirst, candidates)
	matching, matchingErr := r.p.search(ctx, task, candidates)
	newest, newestErr := records(ctx, r.p.db, recallable+newestFirst, candidates)
	chosen, err := r.p.checked(fitting(slices.Concat(pinned, matching, newest), tokens), errors.Join(pinnedErr, matchingErr, newestErr))
	stale := 0
	for _, record := range fitting(chosen, tokens) { // the doubts take room too
		if picks = append(picks, Pick{record.ID, record.Stale}); record.Stale != "" {
			stale++
		}
	}
	if err == nil && len(picks) > 0 {
		r.p.Count("recall", map[string]any{"records": len(picks), "stale": stale})
	}
	return picks, err
}

// Recalled returns some picks as a model sees them. The text stays the same for as long as
// the user leaves those records alone, however the files change.
func (r Reader) Recalled(ctx context.Context, picks []Pick, tokens int) (string, error) {
	ids := make([]any, len(picks))
	for i, pick := range picks {
		ids[i] = pick.ID
	}
	found, err := records(ctx, r.p.db, `id IN (''`+strings.Repeat(", ?", len(ids))+`) AND +`+recallable, ids...)
	var shown []Record
	for _, pick := range picks {
		if i := slices.IndexFunc(found, func(r Record) bool { return r.ID == pick.ID }); i >= 0 {
			found[i].Stale = pick.Stale
			shown = append(shown, found[i])
		}
	}
	if shown = fitting(shown, tokens); err != nil || len(shown) == 0 {
		return "", err
	}
	return Guidance + Fence(shown), nil
}

// fitting returns, once each, the records that fit a budget. One that does not is left out whole.
func fitting(all []Record, tokens int) (kept []Record) {
	room := tokens*llm.BytesPerToken - len(Guidance) - len(Fence(nil))
	for _, r := range all {
		if size := len(r.line()); size <= room && !slices.ContainsFunc(kept, func(k Record) bool { return k.ID == r.ID }) {
			kept, room = append(kept, r), room-size
		}
	}
	return kept
}

// Fence returns records for a model to read. No text can end the fence, or pass for another record.
func Fence(all []Record) string {
	var b strings.Builder
	for _, r := range all {
		b.WriteString(r.line())
	}
	return "<project-memory>\n" + b.String() + "</project-memory>"
}

func (r Record) line() string {
	about := r.ID + ", " + r.Created.Format(time.DateOnly)
	if r.Topic != General {
		about += ", " + r.Topic
	}
	if r.Stale != "" {
		about += "; possibly stale: " + r.Stale
	}
	return neutral().Replace(fmt.Sprintf("- [%s] %s", about, r.Text)) + "\n"
}

// neutral makes text open no tag, and indents its later lines. Comparisons and arrows stay.
var neutral = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("< /", "&lt; /", "< ", "< ", "<=", "<=", "<-", "<-", "<", "&lt;", "\n", "\n  ", "\u2028", "\n  ", "\u2029", "\n  ")
})
