package memory

import (
	"context"
	"fmt"
	"strings"
)

// Answer replies to a model's search, timeline, get or topics. Only a get shows a long text whole.
func (r Reader) Answer(ctx context.Context, action, text, topic string) (_ string, err error) {
	const matches, around, listed, preview = 8, 3, 30, 400
	var found []Record
	switch {
	case action == "get":
		record, err := r.Get(ctx, text)
		if err != nil {
			return "", err
		}
		return Fence([]Record{record}), nil
	case action == "search":
		found, err = r.Search(ctx, text, matches)
	case action == "timeline":
		found, err = r.Timeline(ctx, text, around)
	case topic != "":
		found, err = r.Topic(ctx, topic, listed)
	default:
		return r.index(ctx)
	}
	if err != nil {
		return "", err
	} else if len(found) == 0 {
		return "No approved memory matches. Try other words, or list the topics.", nil
	}
	for i, record := range found {
		if start := fmt.Sprintf("%.*s", preview, record.Text); start != record.Text {
			found[i].Text = start + "… (get shows the rest)"
		}
	}
	return Fence(found), nil
}

// index is MEMORY.md for agents, which may not read the home.
func (r Reader) index(ctx context.Context) (string, error) {
	all, err := r.Topics(ctx)
	var out strings.Builder
	fmt.Fprintf(&out, "Topics: %d\n", len(all))
	for _, t := range all[:min(len(all), indexLines)] {
		fmt.Fprintf(&out, "- %s: %d\n", t.Name, t.Records)
	}
	if more := len(all) - indexLines; more > 0 {
		fmt.Fprintf(&out, "and %d more\n", more)
	}
	return out.String(), err
}
