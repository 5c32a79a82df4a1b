package team

import (
	"fmt"
	"slices"
	"strings"

	"outrigger/internal/base/job"
	"outrigger/internal/workspace/board"
)

// A Status is a member, with what is now true of it.
type Status struct {
	board.Member
	Live    bool      `json:"live"`
	Job     string    `json:"job,omitempty"` // its latest
	Ended   job.State `json:"ended,omitempty"`
	Problem string    `json:"problem,omitempty"`
	Task    int       `json:"task,omitzero"`   // that it holds
	Parked  bool      `json:"parked,omitzero"` // that task waits for the user's answer
}

// Muster says how each member is, from the tasks that are held and the members' jobs, which
// bear their names. Of several jobs, the first counts.
func Muster(members []board.Member, held []board.Task, jobs []job.Job) []Status {
	all := make([]Status, len(members))
	for n, m := range members {
		s := Status{Member: m}
		if i := slices.IndexFunc(jobs, func(j job.Job) bool { return j.Title == m.Name }); i >= 0 {
			if s.Job, s.Live = jobs[i].ID, jobs[i].State == job.Running; !s.Live {
				s.Ended, s.Problem = jobs[i].State, jobs[i].Problem
			}
		}
		if i := slices.IndexFunc(held, func(t board.Task) bool { return t.Owner == Owner(m.Name) }); i >= 0 {
			s.Task, s.Parked = held[i].ID, held[i].State == board.NeedsReview
		}
		all[n] = s
	}
	return all
}

// Standing says in a few words how a member is.
func (s Status) Standing() string {
	switch {
	case s.Live && s.Parked:
		return fmt.Sprint("waiting for the user's answer on task ", s.Task)
	case s.Live && s.Task != 0:
		return fmt.Sprint("working on task ", s.Task)
	case s.Live:
		return "waiting for a task"
	case s.Task != 0:
		return fmt.Sprintf("%s, and holds task %d", s.Ended, s.Task)
	case s.Ended == job.Done:
		return "has no task left"
	}
	return strings.TrimSuffix(string(s.Ended)+": "+s.Problem, ": ")
}
