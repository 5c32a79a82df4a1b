package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"outrigger/internal/workspace/hunk"
)

// The refusals to revert a hunk.
var (
	ErrSuperseded = errors.New("superseded")
	ErrDrifted    = errors.New("drifted")
)

// A Hunk is one run of lines that a call changed. A file that was added or
// deleted, or is not text, is one hunk as a whole.
type Hunk struct {
	ID           string    `json:"id"` // the step, the path's place in it, and the hunk's in the file
	Path         string    `json:"path"`
	Action       Action    `json:"action"`
	Line         int       `json:"line"` // where it began just after the call; zero for a whole file
	Removed      int       `json:"removed"`
	Added        int       `json:"added"`
	Call         string    `json:"call"`
	Tool         string    `json:"tool"`
	Failed       bool      `json:"failed"`
	Turn         string    `json:"turn"`
	Conversation string    `json:"conversation"`
	Time         time.Time `json:"time"`
	Doubt        string    `json:"doubt,omitempty"` // why it may not be that call's work
	Patch        string    `json:"patch,omitempty"`

	step   int64
	edit   edit
	region hunk.Region
	after  string // the text that region is in
}

// A Filter chooses hunks. Its zero value takes all, without their lines.
type Filter struct {
	Call, Turn string
	Paths      []string // from the root
	Most       int
	// Show says whose lines to put in Patch. It is given absolute paths.
	Show func(path string) bool
}

// Hunks returns the hunks of the latest calls first.
func (p *Project) Hunks(ctx context.Context, f Filter) ([]Hunk, error) {
	if _, err := p.observe(ctx, false); err != nil {
		return nil, err
	}
	steps, err := p.steps(`WHERE seq IN (
		SELECT steps.seq FROM calls JOIN steps ON steps.seq > began AND steps.seq <= ended WHERE ?1 IN ('', id) AND ?2 IN ('', turn)
	) ORDER BY seq DESC`, f.Call, f.Turn)
	if err != nil {
		return nil, err
	}
	found := []Hunk{}
	for _, s := range steps {
		edits, err := p.edits(s, f.Turn)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		for i, e := range edits {
			if e.by == nil || !among(f.Paths, e.path) || cmp.Or(f.Call, e.by.id) != e.by.id || cmp.Or(f.Turn, e.by.turn) != e.by.turn {
				continue
			}
			hunks, err := p.hunksOf(s, i, e)
			if err != nil {
				return nil, err
			}
			for _, h := range hunks {
				if f.Show != nil && f.Show(p.onDisk(h.Path)) {
					h.Patch = regionText(h.region)
				}
				h.region, h.after = hunk.Region{}, ""
				if found = append(found, h); len(found) == f.Most {
					return found, nil
				}
			}
		}
	}
	return found, nil
}

// hunksOf splits the edit at that place in a step.
func (p *Project) hunksOf(s step, place int, e edit) (hunks []Hunk, err error) {
	if _, unsaved := e.unsaved(); unsaved || e.from.kind != file && e.from.kind != link && e.to.kind != file && e.to.kind != link {
		return nil, nil
	}
	c := newChange(e.path, e.from, e.to)
	before, after, err := p.sides(c)
	if err != nil {
		return nil, err
	}
	h := Hunk{Path: e.path, Action: c.Action, Doubt: cmp.Or(e.doubt, e.note), step: s.seq, edit: e, after: string(after)}
	if by := e.by; by != nil {
		h.Call, h.Tool, h.Failed, h.Turn, h.Conversation, h.Time = by.id, by.tool, by.failed, by.turn, by.conversation, time.Unix(by.at, 0)
	}
	add := func(r hunk.Region, line int) {
		h.ID = fmt.Sprintf("%d.%d.%d", s.seq, place+1, len(hunks)+1)
		h.region, h.Line, h.Removed, h.Added = r, line, len(r.Old), len(r.New)
		hunks = append(hunks, h)
	}
	switch text := allText(before, after); {
	case text && e.from.kind == file && e.to.kind == file && e.from.id != e.to.id:
		for _, r := range hunk.Between(string(before), h.after) {
			add(r, r.NewStart+1)
		}
	case text && e.from.id != e.to.id:
		add(hunk.Whole(string(before), h.after), 0)
	default:
		add(hunk.Region{}, 0)
	}
	return hunks, nil
}

func (p *Project) findHunk(name string) (Hunk, error) {
	var seq int64
	var place, number int
	_, _ = fmt.Sscanf(name, "%d.%d.%d", &seq, &place, &number) // the id is compared below
	steps, err := p.steps(`WHERE seq = ?`, seq)
	var edits []edit
	if len(steps) > 0 {
		edits, err = p.edits(steps[0], "")
	}
	var hunks []Hunk
	if place > 0 && place <= len(edits) && edits[place-1].by != nil {
		hunks, err = p.hunksOf(steps[0], place-1, edits[place-1])
	}
	if number > 0 && number <= len(hunks) && hunks[number-1].ID == strings.TrimSpace(name) {
		return hunks[number-1], nil
	}
	return Hunk{}, cmp.Or(err, fmt.Errorf("%s has no hunk %q: `outrigger hunk list` shows them", p.Root, name))
}
