package media

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"outrigger/internal/base/config"
	"outrigger/internal/gateway/errand"
	"outrigger/internal/gateway/provider"
	"outrigger/internal/gateway/wire"
)

const (
	largestVideo = 2 << 30
	longestVideo = 2 * time.Hour // to make
	// assumedSeconds is charged for a video whose length is left to the vendor. None defaults to more.
	assumedSeconds = 8
	mostRefusals   = 3 // of polls in a row
)

// A Ticket is all that it takes to ask after a video, also from a later process. It holds no secret.
type Ticket struct {
	Route, Provider, Contract string
	Origin, Key               string // digests
	ID, Poll                  string
	Deadline                  time.Time
}

// Order has a video begun. The request is never sent again once it may have arrived.
func (s Studio) Order(ctx context.Context, r Request) (t Ticket, err error) {
	r.Product = config.Video
	_, err = s.run(ctx, r, cmp.Or(r.Seconds, assumedSeconds), func(ctx context.Context, c *errand.Call, r Request) error {
		v := reelFor(c.Contract)
		if r.fromVideo() && !v.edits {
			return c.Cannot("edit or extend a video")
		} else if len(r.Sources) > v.sources {
			return c.Cannot("start a video from more than %d images", v.sources)
		}
		created, body := v.create(c, r)
		answer, err := c.JSON(ctx, created, body)
		id := answer.Get(v.id).String()
		if err != nil || id == "" {
			return cmp.Or(err, errand.Lacking(answer, "id for the video"))
		}
		t = Ticket{
			Route: c.Model.Route(), Provider: c.Name, Contract: c.Contract, Origin: provider.KeyID(c.BaseURL), Key: c.Key.ID,
			ID: id, Poll: v.poll(c, created, id), Deadline: time.Now().Add(longestVideo),
		}
		return nil
	})
	return t, err
}

// errOver marks what further polls would not mend.
var errOver = errors.New("it gave no video")

// Await polls until a video is ready, and tells of each change in its state.
func (s Studio) Await(ctx context.Context, t Ticket, tell func(state string)) (Piece, error) {
	var told string
	for pause, refusals := time.Duration(0), 0; ; {
		c, err := s.line(t)
		if err != nil {
			return Piece{}, err
		}
		link, state, err := poll(ctx, c, t)
		if link != "" {
			return Piece{link: link, client: c.Links(), most: largestVideo}, nil
		}
		if refusals++; !firm(err) {
			refusals = 0
		}
		if err != nil {
			state = fmt.Sprintf("%.300s", s.Providers.Scrub(err.Error()))
		}
		switch {
		case errors.Is(err, errOver) || refusals == mostRefusals:
			return Piece{}, fmt.Errorf("%s, task %s: %s", t.Route, t.ID, state)
		case time.Now().After(t.Deadline):
			return Piece{}, fmt.Errorf("%s has not finished the task %s in %v (%s): look for it on the provider's site", t.Route, t.ID, longestVideo, state)
		case state != told && ctx.Err() == nil:
			told = state
			tell(state)
		}
		least := 2 * time.Second
		if c.Loopback() { // asking this machine costs nothing
			least = 20 * time.Millisecond
		}
		pause = min(max(pause+pause/4, least), 15*time.Second)
		select {
		case <-ctx.Done():
			return Piece{}, ctx.Err()
		case <-time.After(pause):
		}
	}
}

// firm reports whether a poll was refused for something other than the provider's load.
func firm(err error) bool {
	refusal, is := errors.AsType[*wire.Refusal](err)
	return is && refusal.Status < http.StatusInternalServerError && refusal.Status != http.StatusTooManyRequests
}

// line finds a ticket's account under the present settings.
func (s Studio) line(t Ticket) (*errand.Call, error) {
	p := s.Providers.Get(t.Provider)
	switch {
	case p == nil || provider.KeyID(p.BaseURL) != t.Origin:
		return nil, fmt.Errorf("the provider %s has been changed or removed: look for the task %s on its site", t.Provider, t.ID)
	case p.Blocked != "":
		return nil, fmt.Errorf("the task %s cannot be asked after: %s", t.ID, p.Blocked)
	}
	same := slices.IndexFunc(p.Keys, func(k provider.Key) bool { return k.ID == t.Key })
	return s.Call(p, p.Keys[max(same, 0)]), nil
}

// poll returns the video's address, or else its state.
func poll(ctx context.Context, c *errand.Call, t Ticket) (link, state string, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	answer, err := c.JSON(ctx, t.Poll, nil)
	if err != nil {
		return "", "", err
	}
	v := reelFor(t.Contract)
	switch state = strings.ToLower(answer.Get(v.state).String()); {
	case slices.Contains(v.failed, state):
		return "", "", fmt.Errorf("%w: %s", errOver, cmp.Or(errand.First(answer, v.why...), state))
	case !slices.Contains(v.done, state):
		if state == "" || state == "false" {
			state = "pending"
		}
		if percent := answer.Get("progress").Int(); percent > 0 {
			state += fmt.Sprintf(", %d%%", percent)
		}
		return "", state, errand.Trouble(answer)
	case v.link == nil:
		return c.Address(t.Poll + "/content"), state, nil
	case answer.Get("video.respect_moderation").Type == gjson.False:
		return "", "", fmt.Errorf("%w: moderation withheld it", errOver)
	case t.Contract == "minimax":
		if answer, err = c.JSON(ctx, "/v1/files/retrieve?file_id="+url.QueryEscape(answer.Get("file_id").String()), nil); cmp.Or(err, errand.Trouble(answer)) != nil {
			return "", "", cmp.Or(err, errand.Trouble(answer))
		}
	}
	if link = errand.First(answer, v.link...); link == "" {
		err = fmt.Errorf("%w: %s", errOver, cmp.Or(errand.First(answer, v.why...), "its answer holds no link"))
	}
	return link, state, err
}
