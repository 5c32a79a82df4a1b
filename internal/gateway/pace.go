package gateway

import "time"

const (
	// frame is how long a fast stream's events may gather: one frame of a terminal's interface.
	frame = time.Second / 30
	// fastGap is the mean time between events below which a stream is fast.
	fastGap = 8 * time.Millisecond
	// paceAfter leaves alone the start of a reply, and all of a short one.
	paceAfter = 100 * time.Millisecond
	// backlog is the size of a read that suggests more is already waiting.
	backlog = 3 << 10
)

// A pacer reads a fast stream once a frame. Waking for an event costs far more
// than translating it, here and again in the client, and nobody can see text
// that comes faster. A slower stream is passed on as it arrives.
type pacer struct {
	events   int           // since the last read
	read     int           // bytes in the last read
	lastRest time.Duration // when rest was last called
}

// rest returns how long to wait before reading again, so long after the first output.
func (p *pacer) rest(now time.Duration) time.Duration {
	fast := now-p.lastRest < time.Duration(p.events)*fastGap
	p.events, p.lastRest = 0, now
	if fast && now > paceAfter && p.read < backlog {
		return frame - time.Duration(time.Now().UnixNano())%frame // all streams wake together
	}
	return 0
}
