// Package memory keeps what has been learnt about a project, for every agent that works in it.
//
// Each project has one database under Outrigger's home, and nothing in the project. Agents
// and consolidation write drafts. Only what the user has approved enters the search index,
// and all that an agent can read comes through a [Reader], which sees nothing else.
package memory

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"outrigger/internal/base/process"
	"outrigger/internal/base/secret"
)

// The limits.
const (
	LongestText  = 4000 // bytes
	MostDrafts   = 500  // beyond which agents can save no more
	longestTopic = 48
)

// General is the topic of what was given none.
const General = "general"

// A State says what the user has made of a record.
type State string

// The states.
const (
	Draft    State = "draft"
	Approved State = "approved"
	Rejected State = "rejected" // kept, so that the same words do not come back as a draft
)

// A Source is who wrote a record.
type Source string

// The sources.
const (
	User          Source = "user"
	Agent         Source = "agent"
	Consolidation Source = "consolidation"
)

// A Record is one thing worth knowing.
type Record struct {
	ID      string    `json:"id"`
	Text    string    `json:"text"`
	Hash    string    `json:"sha256"` // of Text
	Topic   string    `json:"topic"`
	State   State     `json:"state"`
	Pinned  bool      `json:"pinned,omitzero"` // recalled whatever the task
	Source  Source    `json:"source"`
	Host    string    `json:"host,omitempty"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires,omitzero"`
	Anchors []Anchor  `json:"anchors,omitempty"`
	Stale   string    `json:"stale,omitempty"` // why it may no longer hold; worked out when it is read

	number int64 // its row
}

// Expired reports whether its time is over.
func (r Record) Expired() bool { return !r.Expires.IsZero() && !r.Expires.After(time.Now()) }

// Hash returns the SHA-256 of a text, in hexadecimal.
func Hash(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

const idBytes = 5

func newID() string {
	var id [idBytes]byte
	_, _ = rand.Read(id[:]) // it never fails
	return hex.EncodeToString(id[:])
}

// screen returns text as it may be kept. It loses what a reviewer could not see and a model
// could, and only then is searched for credentials, which such characters could hide.
func screen(text string) (string, error) {
	var last rune
	text = strings.Map(func(r rune) rune {
		// Emoji and some scripts are not spelt without these. One at a time, outside ASCII, they hide nothing.
		joins := (r == '\u200c' || r == '\u200d' || r == '\ufe0f') && last > unicode.MaxLatin1 && (!invisible(last) || last == '\ufe0f' && r == '\u200d')
		if invisible(r) && !joins {
			return -1
		}
		last = r
		return r
	}, norm.NFC.String(process.Plain(text)))
	return secret.Screen(norm.NFC.String(strings.TrimSpace(text)), "[redacted]")
}

func invisible(r rune) bool {
	return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// admit is the one way into the store. It checks a record, and completes it.
func (r *Record) admit() (err error) {
	if r.Text, err = screen(r.Text); err != nil {
		return err
	}
	if _, err := screen(r.Topic); err != nil {
		return err
	}
	_, notHex := hex.DecodeString(r.ID)
	switch {
	case r.Text == "":
		return errors.New("it has no text")
	case len(r.Text) > LongestText:
		return fmt.Errorf("it has %d bytes, and a memory holds at most %d: split it into separate facts", len(r.Text), LongestText)
	case r.State != Draft && r.State != Approved && r.State != Rejected:
		return fmt.Errorf("its state is %.20q, and must be draft, approved or rejected", r.State)
	case r.Source != User && r.Source != Agent && r.Source != Consolidation:
		return fmt.Errorf("its source is %.20q, and must be user, agent or consolidation", r.Source)
	case notHex != nil || len(r.ID) != 2*idBytes:
		r.ID = newID()
	}
	if r.Created.IsZero() {
		r.Created = time.Now()
	}
	r.Created, r.Expires = r.Created.UTC().Truncate(time.Second), r.Expires.UTC().Truncate(time.Second)
	r.ID, r.Hash, r.Topic, r.Host, r.Stale = strings.ToLower(r.ID), Hash(r.Text), TopicOf(r.Topic), slug(r.Host), ""
	r.Anchors = namedIn(r.Text, r.Anchors)
	return nil
}

// TopicOf returns a name as a topic's, which is safe as a file's too.
func TopicOf(name string) string {
	if name = slug(name); name == "" {
		return General
	}
	return name
}

func slug(name string) string {
	parts := strings.FieldsFunc(strings.ToLower(secret.Redact(name, " ")), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return strings.TrimRight(fmt.Sprintf("%.*s", longestTopic, strings.Join(parts, "-")), "-")
}
