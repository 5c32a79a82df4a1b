package chain

import (
	"fmt"
	"maps"
	"path/filepath"
	"time"

	"outrigger/internal/base/store"
)

const (
	logVersion  = 1
	mostFirings = 100
	// quiet is how long nothing must have matched a chain before its firings no longer count as in a row.
	quiet = 10 * time.Minute
)

// An Outcome is what came of a firing.
type Outcome string

// The outcomes.
const (
	Told    Outcome = "told"
	Ran     Outcome = "ran"
	Failed  Outcome = "failed"
	Refused Outcome = "refused"
	Stopped Outcome = "stopped"
)

// A Firing is one answer of a chain.
type Firing struct {
	Time         time.Time `json:"time"`
	Chain        string    `json:"chain"`
	Folder       string    `json:"folder"`
	Conversation string    `json:"conversation"`
	Outcome      Outcome   `json:"outcome"`
	Detail       string    `json:"detail,omitempty"`
}

// A Log is what the hooks of a home share, each being a process of its own.
type Log struct{ Home string }

type state struct {
	Firings []Firing             `json:"firings"`
	Cooling map[string]time.Time `json:"cooling"` // until when
	Streaks map[string]streak    `json:"streaks"`
}

type streak struct {
	Count   int       `json:"count"`
	Matched time.Time `json:"matched"`
	Stopped bool      `json:"stopped"`
}

func (l Log) path() string { return filepath.Join(l.Home, "chains.json") }

// Firings returns the latest, the oldest first.
func (l Log) Firings() ([]Firing, error) {
	var s state
	_, err := store.ReadJSON(l.path(), logVersion, &s)
	return s.Firings, err
}

func (l Log) edit(change func(*state)) error {
	unlock, err := store.Lock(l.path())
	if err != nil {
		return err
	}
	defer unlock()
	s := state{Cooling: map[string]time.Time{}, Streaks: map[string]streak{}}
	if _, err := store.ReadJSON(l.path(), logVersion, &s); err != nil {
		return err
	}
	maps.DeleteFunc(s.Cooling, func(_ string, until time.Time) bool { return !time.Now().Before(until) })
	maps.DeleteFunc(s.Streaks, func(_ string, run streak) bool { return time.Since(run.Matched) > quiet })
	change(&s)
	s.Firings = s.Firings[max(0, len(s.Firings)-mostFirings):]
	return store.WriteJSON(l.path(), logVersion, s)
}

// record keeps a firing. One that told the agent nothing, and did not fail, can set nothing off,
// so it ends the chain's streak.
func (l Log) record(f Firing, silent bool) error {
	return l.edit(func(s *state) {
		if s.Firings = append(s.Firings, f); f.Outcome == Ran && silent {
			delete(s.Streaks, f.streak())
		}
	})
}

func (f Firing) streak() string { return fmt.Sprintf("%q %q %q", f.Chain, f.Folder, f.Conversation) }

type admission int

const (
	held admission = iota
	justStopped
	admitted
)

// admit decides under the lock, so of several hooks at once only one fires.
func (r Runner) admit(rule Rule, f Firing, depth int) (verdict admission, err error) {
	cooling := f.streak()
	if rule.Run != "" { // a command acts on the folder, whoever set it off
		cooling = fmt.Sprintf("%q %q", f.Chain, f.Folder)
	}
	err = r.Log.edit(func(s *state) {
		run := s.Streaks[f.streak()]
		switch _, cools := s.Cooling[cooling]; {
		case cools, run.Stopped:
		case run.Count >= r.Depth || depth > r.Depth:
			verdict, run.Stopped, f.Outcome = justStopped, true, Stopped
			s.Firings = append(s.Firings, f)
		default:
			verdict, s.Cooling[cooling] = admitted, f.Time.Add(r.Cooldown)
			run.Count++
		}
		run.Matched = f.Time
		s.Streaks[f.streak()] = run
	})
	return verdict, err
}
