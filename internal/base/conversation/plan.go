package conversation

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"outrigger/internal/base/store"
)

const (
	planVersion = 1
	// mostParents bounds the walk from a subagent to the conversation that it serves.
	mostParents = 16
)

// A Plan is what is known of one conversation's plan mode. The zero value is a
// conversation that is not in it.
type Plan struct {
	Conversation string    `json:"conversation"`
	Host         string    `json:"host"`
	Folder       string    `json:"folder"`
	Parent       string    `json:"parent,omitempty"` // whose mode it is in as well
	Since        time.Time `json:"since"`
	Held         bool      `json:"held"`               // by us, until the user approves
	ByHost       bool      `json:"by_host"`            // the host is in a plan mode of its own
	Proposal     string    `json:"proposal,omitempty"` // the plan that waits for the user
	// Asked means that the host has put the conversation's latest call, which would
	// leave plan mode, to the user. If that call runs, they said yes.
	Asked bool `json:"asked,omitzero"`
}

// On reports whether the conversation is in plan mode in its own right.
func (p Plan) On() bool { return p.Held || p.ByHost }

// ID is a short name for the conversation.
func (p Plan) ID() string { return fileName(p.Conversation)[:8] }

// ProposalID names the plan that waits. A revised plan has another, so that the user
// approves only what they read.
func (p Plan) ProposalID() string { return fileName(p.Conversation + "\n" + p.Proposal)[:8] }

func fileName(conversation string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(conversation)))
}

// Plans keeps a file for each conversation in plan mode, and none for any other. So
// an ordinary tool call learns its mode from one failed open.
type Plans struct{ Home string }

func (ps Plans) folder() string { return filepath.Join(ps.Home, "plans") }

func (ps Plans) path(conversation string) string {
	return filepath.Join(ps.folder(), fileName(conversation)+".json")
}

// Get returns a conversation's own record.
func (ps Plans) Get(conversation string) (p Plan, err error) {
	_, err = store.ReadJSON(ps.path(conversation), planVersion, &p)
	return p, err
}

// InForce returns the record that puts a conversation in plan mode: its own, or that
// of the nearest conversation above it. If there is none, it is not [Plan.On].
func (ps Plans) InForce(conversation string) (p Plan, err error) {
	for range mostParents {
		if p, err = ps.Get(conversation); err != nil || p.On() || p.Parent == "" {
			break
		}
		conversation = p.Parent
	}
	return p, err
}

// Change applies change to a conversation's record as it is now.
func (ps Plans) Change(conversation string, change func(*Plan)) error {
	unlock, err := store.Lock(ps.folder())
	if err != nil {
		return err
	}
	defer unlock()
	before, err := ps.Get(conversation)
	if err != nil {
		return err
	}
	p := before
	if change(&p); p == before {
		return nil
	}
	if !p.Held {
		p.Proposal, p.Asked = "", false
	}
	if p.Conversation = conversation; !before.On() {
		p.Since = time.Now().Truncate(time.Second)
	}
	if p.On() || p.Parent != "" {
		return store.WriteJSON(ps.path(conversation), planVersion, p)
	}
	if err := os.Remove(ps.path(conversation)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// List returns the conversations that are in plan mode in their own right, the latest
// first. It forgets old records that the next hook would write again.
func (ps Plans) List() ([]Plan, error) {
	files, err := os.ReadDir(ps.folder())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	plans := []Plan{}
	for _, file := range files {
		var p Plan
		path := filepath.Join(ps.folder(), file.Name())
		if filepath.Ext(path) != ".json" {
			continue
		} else if _, err := store.ReadJSON(path, planVersion, &p); err != nil {
			return nil, err
		}
		switch {
		case !p.Held && time.Since(p.Since) > 7*24*time.Hour:
			_ = os.Remove(path) // it is only clutter
		case p.Held || p.ByHost && p.Parent == "":
			plans = append(plans, p)
		}
	}
	slices.SortFunc(plans, func(a, b Plan) int { return b.Since.Compare(a.Since) })
	return plans, nil
}
