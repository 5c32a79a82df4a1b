package advisor

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strings"
	"time"

	"outrigger/internal/agent/aside"
	"outrigger/internal/base/hook"
	"outrigger/internal/base/llm"
	"outrigger/internal/base/store"
)

// The kinds of entry, as a prompt heads them.
const (
	prompted = "USER"
	acted    = "ACTION" // a call that may have changed something
	looked   = "LOOK"
	ended    = "END OF TURN"
)

// What one entry keeps, in tokens.
const longestText, longestResult = 1000, 300

type entry struct {
	seq                int64
	kind, text, result string
}

// A Sighting is an event, with what the guard makes of its call.
type Sighting struct {
	*hook.Event
	OnlyLooks bool
	Secret    bool // it touches a credential file, so neither its input nor its result is kept
}

// Owner returns the conversation whose transcript an event joins. A subagent's work is its parent's.
func Owner(e *hook.Event) string { return cmp.Or(e.Parent, e.Conversation) }

func (s Sighting) entry() (e entry) {
	switch c := &s.Call; {
	case s.Kind == hook.Prompt && s.Parent == "":
		e = entry{kind: prompted, text: s.Text}
	case s.Kind == hook.Stop && s.Parent == "":
		e = entry{kind: ended, text: s.Text}
	case s.Kind != hook.AfterTool:
	case s.Secret:
		e = entry{kind: acted, text: c.Tool + ", which may touch credentials, and so is not shown"}
	default:
		if e = (entry{kind: acted, text: cmp.Or(c.Command, c.Tool+" "+string(c.Input)), result: s.Text}); s.OnlyLooks {
			e.kind = looked
		}
		if c.Failed {
			e.result = "It failed.\n" + e.result
		}
	}
	e.text, e.result = aside.Cap(aside.Redact(e.text), longestText), aside.Cap(aside.Redact(e.result), longestResult)
	return e
}

// Record adds to a transcript.
func (s *Store) Record(ctx context.Context, seen Sighting) error {
	id, e, now := Owner(seen.Event), seen.entry(), time.Now()
	anew := seen.Parent == "" && (seen.Kind == hook.Start || seen.Kind == hook.Compacted)
	return store.Update(ctx, s.db, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `
			INSERT INTO conversations (id, folder, heard) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET heard = ?3, generation = generation + ?4;
			INSERT INTO entries (conversation, kind, text, result) SELECT ?1, ?5, ?6, ?7 WHERE ?5 != '';
			DELETE FROM entries WHERE seq IN (
				SELECT seq FROM entries WHERE conversation = ?1 AND (kind = ?8) = (?5 = ?8) ORDER BY seq DESC LIMIT -1 OFFSET ?9);
			DELETE FROM conversations WHERE ?4 AND heard < ?10`,
			id, seen.Folder, now.Unix(), anew, e.kind, e.text, e.result, prompted, mostEntries, now.Add(-kept).Unix())
		return err
	})
}

// Claim reports whether a look is due, and if so makes it the caller's to begin. One is due
// after so many actions, and when a turn has ended with any. A turn that only reads costs nothing.
func (s *Store) Claim(ctx context.Context, conversation string, every int) (bool, error) {
	now := time.Now()
	result, err := s.db.ExecContext(ctx, `
		WITH fresh AS (SELECT seq, kind FROM entries JOIN conversations ON id = conversation WHERE id = ?1 AND seq > cursor)
		UPDATE conversations SET looking = ?2 WHERE id = ?1 AND looking < ?3 AND (
			(SELECT count(*) FROM fresh WHERE kind = ?4) >= ?6 OR
			(SELECT min(seq) FROM fresh WHERE kind = ?4) < (SELECT max(seq) FROM fresh WHERE kind = ?5))`,
		conversation, now.Unix(), now.Add(-longestLook-time.Minute).Unix(), acted, ended, every)
	if err != nil {
		return false, err
	}
	n, err := result.RowsAffected()
	return n > 0, err
}

func (s *Store) entries(ctx context.Context, conversation string) ([]entry, error) {
	return store.Rows(ctx, s.db, func(rows *sql.Rows) (e entry, err error) {
		err = rows.Scan(&e.seq, &e.kind, &e.text, &e.result)
		return e, err
	}, `SELECT seq, kind, text, result FROM entries WHERE conversation = ? ORDER BY seq`, conversation)
}

func lastOf(entries []entry) int64 {
	if len(entries) == 0 {
		return 0
	}
	return entries[len(entries)-1].seq
}

// section renders the latest of the entries that pass, within so many tokens. The notice of
// those that are left out counts too.
func section(entries []entry, tokens int, pass func(*entry) bool) string {
	const notice = "(Earlier entries are left out.)\n"
	var texts []string
	room := tokens*llm.BytesPerToken - len(notice)
	for _, e := range slices.Backward(entries) {
		if !pass(&e) {
			continue
		}
		text := e.kind + "\n" + aside.Quote(e.text)
		if e.result != "" {
			text += "RESULT\n" + aside.Quote(e.result)
		}
		if room -= len(text); room < 0 {
			texts = append(texts, notice)
			break
		}
		texts = append(texts, text)
	}
	slices.Reverse(texts)
	return strings.Join(texts, "")
}
