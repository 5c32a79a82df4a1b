// Package advisor is a second model that reads what an agent does, and speaks up. Hooks
// write a transcript, and never wait for the model: the server reads it behind them.
//
// The transcript holds prompts, calls that act, their results and last words. Hooks carry
// no hidden reasoning, and credentials are removed before anything is stored.
package advisor

import (
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"outrigger/internal/agent/aside"
	"outrigger/internal/base/store"
)

const (
	kept        = 14 * 24 * time.Hour // since a conversation was last heard of
	mostEntries = 200                 // of one conversation, besides its prompts
)

// A cursor is the last entry that a reader has had. The one for action review counts only
// within its generation, which a compaction or a resume ends.
var migrations = []string{`
	CREATE TABLE conversations (
		id TEXT PRIMARY KEY, folder TEXT NOT NULL, heard INTEGER NOT NULL, generation INTEGER NOT NULL DEFAULT 0,
		cursor INTEGER NOT NULL DEFAULT 0, looking INTEGER NOT NULL DEFAULT 0, steered INTEGER NOT NULL DEFAULT 0, problem TEXT NOT NULL DEFAULT '',
		action_cursor INTEGER NOT NULL DEFAULT 0, action_generation INTEGER NOT NULL DEFAULT 0, actions INTEGER NOT NULL DEFAULT 0
	);
	CREATE TABLE entries (
		seq INTEGER PRIMARY KEY AUTOINCREMENT, conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
		kind TEXT NOT NULL, text TEXT NOT NULL, result TEXT NOT NULL
	);
	CREATE INDEX entries_in_order ON entries (conversation, seq);
	CREATE TABLE notes (
		seq INTEGER PRIMARY KEY, conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
		at INTEGER NOT NULL, severity TEXT NOT NULL, text TEXT NOT NULL, delivery TEXT NOT NULL, route TEXT NOT NULL
	);
	CREATE INDEX notes_in_order ON notes (conversation, seq);
	CREATE TABLE spending (day TEXT PRIMARY KEY, calls INTEGER NOT NULL, input INTEGER NOT NULL, output INTEGER NOT NULL, dollars REAL NOT NULL);
`}

// A Store holds transcripts, notes and spending. Any process may open it.
type Store struct {
	db   *sql.DB
	path string
	// brief is set in a process that is about to exit.
	brief bool

	mu        sync.Mutex
	allowance *aside.Meter // what is left of the day's cap, shared by the calls under way
	allowed   string       // the day and the cap that it was made for
}

// Path returns where the store of a home is.
func Path(home string) string { return filepath.Join(home, "advisor.db") }

// Open opens the store in Outrigger's home.
func Open(home string, brief bool) (*Store, error) {
	db, err := store.Open(Path(home), migrations)
	return &Store{db: db, path: Path(home), brief: brief}, err
}

// Close closes the store.
func (s *Store) Close() error {
	if s.brief {
		return store.Leave(s.db, s.path)
	}
	return s.db.Close()
}

// The severities of a note. Those of action review are its verdicts.
const (
	Blocker   = "blocker"
	Concern   = "concern"
	Nit       = "nit"
	Permitted = "permitted"
	Referred  = "referred" // to the user
)

// How a note reached the agent.
const (
	Steered  = "steered" // at its next step, and it could not stop before
	Queued   = "queued"  // at its next step, if there is one
	Answered = "answered"
	Recorded = "recorded" // it did not
)

// A Note is one thing that the Advisor said.
type Note struct {
	Conversation string    `json:"conversation"`
	Folder       string    `json:"folder"`
	Time         time.Time `json:"time"`
	Severity     string    `json:"severity"`
	Text         string    `json:"text"`
	Delivery     string    `json:"delivery"`
	Route        string    `json:"route"`
}

func (n Note) String() string { return "[" + n.Severity + "]\n" + aside.Quote(n.Text) }

// Notes returns so many of the latest notes, the latest first: a conversation's, or with
// none those of a folder, or with neither all.
func (s *Store) Notes(ctx context.Context, conversation, folder string, most int) ([]Note, error) {
	return store.Rows(ctx, s.db, func(rows *sql.Rows) (n Note, err error) {
		var at int64
		err = rows.Scan(&n.Conversation, &n.Folder, &at, &n.Severity, &n.Text, &n.Delivery, &n.Route)
		n.Time = time.Unix(at, 0)
		return n, err
	}, `SELECT id, folder, at, severity, text, delivery, route FROM notes JOIN conversations ON id = conversation
		WHERE id = ?1 OR ?1 = '' AND ?2 IN ('', folder) ORDER BY seq DESC LIMIT ?3`, conversation, folder, most)
}

func (s *Store) addNote(ctx context.Context, n Note) error {
	_, err := s.db.ExecContext(ctx, `
		INSERT INTO conversations (id, folder, heard) VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING;
		INSERT INTO notes (conversation, at, severity, text, delivery, route) VALUES (?1, ?3, ?4, ?5, ?6, ?7)`,
		n.Conversation, n.Folder, n.Time.Unix(), n.Severity, n.Text, n.Delivery, n.Route)
	return err
}

// Latest returns the conversation that was last heard of in a folder, or "".
func (s *Store) Latest(ctx context.Context, folder string) (id string, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT id FROM conversations WHERE folder = ? AND id != '' ORDER BY heard DESC, rowid DESC`, folder).Scan(&id)
	return id, store.OrNone(err)
}

// A Status says how the Advisor is set, and what it has spent.
type Status struct {
	Enabled      bool        `json:"enabled"`
	Steer        bool        `json:"steer"`
	ActionReview bool        `json:"action_review"`
	Model        string      `json:"model"`
	Today        aside.Spent `json:"today"`
	DailyTokens  int         `json:"daily_tokens"`
	Problem      string      `json:"problem,omitempty"` // of the latest look
}

func (s Status) String() string {
	word := map[bool]string{true: "on", false: "off"}
	var b strings.Builder
	fmt.Fprintf(&b, "The Advisor is %s. Model: %s. Steering: %s. Action review: %s.\n", word[s.Enabled], s.Model, word[s.Steer], word[s.ActionReview])
	fmt.Fprintf(&b, "Today: %d of %d tokens, in %d calls.\n", s.Today.Tokens(), s.DailyTokens, s.Today.Calls)
	if s.Problem != "" {
		fmt.Fprintln(&b, "Its latest look failed:", aside.Line(s.Problem))
	}
	return b.String()
}

// Fill adds to a status what the store knows.
func (s *Store) Fill(ctx context.Context, status *Status, now time.Time) (err error) {
	if status.Today, err = s.spent(ctx, now); err != nil {
		return err
	}
	return store.OrNone(s.db.QueryRowContext(ctx, `SELECT problem FROM conversations WHERE cursor > 0 ORDER BY cursor DESC`).Scan(&status.Problem))
}

func (s *Store) spent(ctx context.Context, now time.Time) (t aside.Spent, err error) {
	row := s.db.QueryRowContext(ctx, `SELECT calls, input, output, dollars FROM spending WHERE day = ?`, now.Format(time.DateOnly))
	err = row.Scan(&t.Calls, &t.Input, &t.Output, &t.Dollars)
	return t, store.OrNone(err)
}

func (s *Store) spend(ctx context.Context, now time.Time, t aside.Spent) error {
	_, err := s.db.ExecContext(ctx, `INSERT INTO spending VALUES (?1, ?2, ?3, ?4, ?5)
		ON CONFLICT DO UPDATE SET calls = calls + ?2, input = input + ?3, output = output + ?4, dollars = dollars + ?5`,
		now.Format(time.DateOnly), t.Calls, t.Input, t.Output, t.Dollars)
	return err
}

// left returns the meter that holds calls to a day's cap.
func (s *Store) left(ctx context.Context, now time.Time, daily int) (*aside.Meter, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if key := fmt.Sprint(now.Format(time.DateOnly), " ", daily); key != s.allowed {
		spent, err := s.spent(ctx, now)
		if err != nil {
			return nil, err
		}
		s.allowance, s.allowed = &aside.Meter{Budget: max(1, daily-spent.Tokens())}, key
	}
	return s.allowance, nil
}
