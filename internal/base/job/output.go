package job

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// A Handle is what work has of its own job.
type Handle struct {
	Job
	registry *Registry
	cancel   context.CancelCauseFunc

	// These are under the registry's lock.
	news       chan struct{}
	over       bool
	unsaved    error
	collectors int
}

// Printf adds a line to the job's output. It is safe for concurrent use, until the work returns.
func (h *Handle) Printf(format string, args ...any) {
	r := h.registry
	_ = r.append(h.ID, r.Scrub(strings.TrimRight(fmt.Sprintf(format, args...), "\n"))) // progress is no reason to fail the work
	r.mu.Lock()
	defer r.mu.Unlock()
	if !h.over {
		close(h.news)
		h.news = make(chan struct{})
	}
}

// Hold saves a ticket, such as a provider's id for the work, with which [Options.Resume]
// takes the job up after a restart.
func (h *Handle) Hold(ticket string) error {
	h.Ticket = ticket
	_, err := h.registry.db.Exec(`UPDATE jobs SET ticket = ? WHERE id = ?`, ticket, h.ID)
	return err
}

// A Cursor names a job, and how much of its output has been read.
type Cursor struct {
	ID       string
	After    int64         // the Next of the last read, or zero
	Patience time.Duration // how long to wait for more output, or for the end
}

// An Output is a job as it stands, with its lines since a [Cursor].
type Output struct {
	Job
	Lines []string `json:"lines"`
	Next  int64    `json:"next"`
}

// Read returns a job's new output. If the job has ended, that is all of it.
func (r *Registry) Read(ctx context.Context, c Cursor) (out Output, err error) {
	patience := time.After(c.Patience)
	for {
		news, err := r.news(c.ID)
		if err != nil {
			return out, err
		}
		if out.Job, err = r.Get(ctx, c.ID); err != nil {
			return out, err
		}
		if out.Lines, out.Next, err = r.lines(ctx, c); err != nil || len(out.Lines) > 0 || news == nil {
			return out, err
		}
		select {
		case <-news:
		case <-patience:
			return out, nil
		case <-ctx.Done():
			return out, ctx.Err()
		}
	}
}
