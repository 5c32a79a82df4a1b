package media

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"

	"outrigger/internal/base/config"
	"outrigger/internal/base/job"
)

// Make is the work of a job whose kind is the request's product. Its result
// is the files that it saved on its folder's shelf, one on each line.
func (s Studio) Make(ctx context.Context, h *job.Handle, r Request) (string, error) {
	switch r.Product {
	case config.Video:
		t, err := s.Order(ctx, r)
		if err != nil {
			return "", err
		}
		h.Printf("%s has begun the task %s.", t.Route, t.ID)
		ticket, err := json.Marshal(t)
		if err = cmp.Or(err, h.Hold(string(ticket))); err != nil { // it is paid for, so go on
			h.Printf("A restart would lose it: %v", err)
		}
		return s.collect(ctx, h, t)
	case config.Speech:
		audio, route, err := s.Speak(ctx, r)
		if err != nil {
			return "", err
		}
		return keep(ctx, h, route, "."+cmp.Or(r.Format, "mp3"), audio)
	default:
		images, route, err := s.Images(ctx, r)
		if err != nil {
			return "", err
		}
		return keep(ctx, h, route, ".png", images...)
	}
}

// Resume takes up a video's job after a restart.
func (s Studio) Resume(ctx context.Context, h *job.Handle) (string, error) {
	var t Ticket
	if err := json.Unmarshal([]byte(h.Ticket), &t); err != nil {
		return "", fmt.Errorf("reading the ticket: %w", err)
	}
	return s.collect(ctx, h, t)
}

func (s Studio) collect(ctx context.Context, h *job.Handle, t Ticket) (string, error) {
	video, err := s.Await(ctx, t, func(state string) { h.Printf("%s", state) })
	if err != nil {
		return "", err
	}
	return keep(ctx, h, t.Route, ".mp4", video)
}

// keep saves every piece that it can.
func keep(ctx context.Context, h *job.Handle, route, usual string, pieces ...Piece) (_ string, failures error) {
	h.Printf("Made by %s.", route)
	var paths []string
	for _, p := range pieces {
		path, err := ShelfOf(h.Folder).Save(ctx, p, h.ID, h.Started.Format("20060102-150405")+slug(h.Title), usual)
		if failures = errors.Join(failures, err); err == nil {
			paths = append(paths, path)
		}
	}
	return strings.Join(paths, "\n"), failures
}

// slug returns a title's first words, for a file's name.
func slug(title string) (s string) {
	words := strings.FieldsFunc(strings.ToLower(title), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for _, word := range words[:min(len(words), 4)] {
		s += fmt.Sprintf("-%.12s", word)
	}
	return s
}
