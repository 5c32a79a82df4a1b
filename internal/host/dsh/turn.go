package dsh

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"outrigger/internal/agent/run"
	"outrigger/internal/base/hook"
	"outrigger/internal/base/store"
	"outrigger/internal/workspace/relay"
)

const (
	tiesVersion = 1
	// longestRecap bounds what an engine is told of the turns that it took no part in.
	longestRecap = 24 << 10
)

// A Turn is one of a dsh conversation's, for which the user has picked an engine.
type Turn struct {
	Conversation string       `json:"conversation"`
	Folder       string       `json:"folder"`
	Engine       string       `json:"engine"`
	Model        string       `json:"model"` // empty is the engine's own sign-in
	ReadOnly     bool         `json:"read_only"`
	CanAsk       bool         `json:"can_ask"`
	Messages     []Message    `json:"messages"`
	Tools        []relay.Tool `json:"tools"` // those of other plugins, which dsh lends
}

// A Message is one of dsh's.
type Message struct {
	ID   string `json:"id"`
	From string `json:"from"` // user, model, or something of dsh's own
	Text string `json:"text"`
}

// A Tie is a run that carries a dsh conversation.
type Tie struct {
	Run  string `json:"run"`
	Seen string `json:"seen"` // the last message that it was told of
}

// Ties are those of one conversation, by [Turn.Key].
type Ties map[string]Tie

// Key is the same for the turns that one run can carry.
func (t Turn) Key() string {
	return fmt.Sprintf("%s own-login=%t read-only=%t", t.Engine, t.Model == "", t.ReadOnly)
}

// Request returns the turn for the run of a tie, or for a new one, and the last message in it.
func (t Turn) Request(tie Tie) (r run.Request, seen string) {
	r = run.Request{ID: tie.Run, KeepOpen: true, Plan: run.Plan{Engine: t.Engine, Model: t.Model, OwnLogin: t.Model == "", Folder: t.Folder}}
	if t.ReadOnly {
		r.Fence.Reach = hook.Reading
	}
	if t.CanAsk {
		r.Approvals = run.Asking
	}
	news := t.Messages
	if i := slices.IndexFunc(news, func(m Message) bool { return m.ID == tie.Seen }); i >= 0 && i+1 < len(news) {
		if news = news[i+1:]; news[0].From == "model" { // its own reply
			news = news[1:]
		}
	}
	last := len(news)
	for last > 0 && news[last-1].From != "model" {
		last--
	}
	var typed, added []string
	for _, m := range news[last:] {
		if seen = m.ID; m.From == "user" {
			typed = append(typed, m.Text)
		} else {
			added = append(added, m.Text) // the engine has context of its own, unless this is all that there is
		}
	}
	said := cmp.Or(strings.Join(typed, "\n\n"), strings.Join(added, "\n\n"))
	if r.Prompt = recap(news[:last]) + said; r.Prompt != said {
		r.Title = fmt.Sprintf("%.60s", strings.Join(strings.Fields(said), " "))
	}
	return r, seen
}

func recap(messages []Message) string {
	var lines []string
	room := longestRecap
	for _, m := range slices.Backward(messages) {
		speaker := map[string]string{"user": "User", "model": "Assistant"}[m.From]
		if line := fmt.Sprintf("%s: %.4000s", speaker, m.Text); speaker != "" && m.Text != "" && room > 0 {
			lines, room = append(lines, line), room-len(line)
		}
	}
	if slices.Reverse(lines); lines == nil {
		return ""
	}
	return "Turns of this conversation that you have not seen:\n" + strings.Join(lines, "\n") + "\n\nThe user now says:\n"
}

func tiesPath(home, conversation string) string {
	return filepath.Join(home, "engines", "dsh.ties", fmt.Sprintf("%x.json", sha256.Sum256([]byte(conversation))))
}

// LoadTies returns those of a conversation.
func LoadTies(home, conversation string) (Ties, error) {
	ties := Ties{}
	_, err := store.ReadJSON(tiesPath(home, conversation), tiesVersion, &ties)
	return ties, err
}

// Save keeps them. With none, nothing is kept of the conversation.
func (t Ties) Save(home, conversation string) error {
	if len(t) > 0 {
		return store.WriteJSON(tiesPath(home, conversation), tiesVersion, t)
	} else if err := os.Remove(tiesPath(home, conversation)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
