package handoff

import (
	"context"
	"slices"
	"strconv"

	"outrigger/internal/workspace/checkpoint"
)

// AddFiles saves the project, and adds what has changed since the conversation's first checkpoint.
func (b *Brief) AddFiles(ctx context.Context, p *checkpoint.Project) error {
	all, err := p.List(0)
	if err != nil {
		return err
	}
	now, err := p.Create(ctx, checkpoint.Checkpoint{Label: "hand-off"})
	if err != nil {
		return err
	}
	b.Checkpoint = now.ID
	slices.Reverse(all)
	first := slices.IndexFunc(all, func(c checkpoint.Checkpoint) bool { return c.Conversation == b.Conversation })
	if first < 0 {
		return nil
	}
	b.Start = all[first].ID
	diff, err := p.Diff(ctx, b.Start, now.ID, nil)
	if err != nil {
		return err
	}
	for _, c := range diff.Changes {
		if c.Kind != "folder" {
			b.Changed = append(b.Changed, string(c.Action)+" "+strconv.Quote(c.Path))
		}
	}
	return nil
}
