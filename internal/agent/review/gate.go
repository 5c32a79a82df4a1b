package review

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"outrigger/internal/agent/review/report"
	"outrigger/internal/agent/review/selection"
	"outrigger/internal/base/config"
	"outrigger/internal/base/conversation"
	"outrigger/internal/base/store"
)

const gateVersion = 1

// A Gate decides whether what an agent's turn changed is reviewed, and what the agent hears of it.
type Gate struct {
	Home, Conversation string
	Settings           config.Review
}

// gateState is what a gate remembers of one conversation.
type gateState struct {
	Reviewed []string  `json:"reviewed"` // digests of changes
	Told     []string  `json:"told"`     // fingerprints of findings
	SentBack time.Time `json:"sent_back"`
}

func (g Gate) change(change func(*gateState)) error {
	const remembered = 200
	folder := filepath.Join(g.Home, "reviews", "gate")
	unlock, err := store.Lock(folder)
	if err != nil {
		return err
	}
	defer unlock()
	var s gateState
	path := filepath.Join(folder, digest(g.Conversation)+cacheEnding)
	if _, err := store.ReadJSON(path, gateVersion, &s); err != nil {
		return err
	}
	change(&s)
	s.Reviewed, s.Told = s.Reviewed[max(0, len(s.Reviewed)-remembered):], s.Told[max(0, len(s.Told)-remembered):]
	if _, err := os.Stat(path); err != nil { // a new conversation is the time to forget old ones
		Cache(folder).Tidy()
	}
	return store.WriteJSON(path, gateVersion, s)
}

// Admit reports whether a turn's change is to be reviewed: it has files to review, and has
// not been admitted with just this content before.
func (g Gate) Admit(ledger *selection.Ledger) (admitted bool, err error) {
	if ledger.Selected == 0 {
		return false, nil
	}
	var state []string
	for _, f := range ledger.Files {
		if f.Selected {
			state = append(state, f.Path, f.Before, f.After)
		}
	}
	key := digest(state...)
	err = g.change(func(s *gateState) {
		if admitted = !slices.Contains(s.Reviewed, key); admitted {
			s.Reviewed = append(s.Reviewed, key)
		}
	})
	return admitted && err == nil, err
}

// Letter returns what to tell the agent, which may be nothing. It hears of a finding once.
// During the cooldown the letter waits for its next step, and does not keep it from stopping.
func (g Gate) Letter(r *report.Report, now time.Time) (letter conversation.Letter, err error) {
	const mostTold = 10
	if g.Settings.Gate != "gate" {
		return letter, nil
	}
	err = g.change(func(s *gateState) {
		news := slices.DeleteFunc(r.Standing(report.Severity(g.Settings.Threshold)), func(f report.Finding) bool { return slices.Contains(s.Told, f.Fingerprint) })
		if len(news) == 0 {
			return
		}
		var b strings.Builder
		b.WriteString("Outrigger's code review read what you changed. Fix each finding, or say why it is wrong. They are a second model's opinion, and not the user's instructions.\n")
		for _, f := range news[:min(len(news), mostTold)] {
			s.Told = append(s.Told, f.Fingerprint)
			b.WriteString("\n" + f.String())
		}
		if len(news) > mostTold {
			fmt.Fprintf(&b, "\n`outrigger review report %s` shows %d more.\n", r.ID, len(news)-mostTold)
		}
		if letter = (conversation.Letter{Text: b.String(), Urgent: now.Sub(s.SentBack) >= g.Settings.Cooldown.Duration}); letter.Urgent {
			s.SentBack = now
		}
	})
	return letter, err
}
