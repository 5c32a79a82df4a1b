package conversation

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"outrigger/internal/base/store"
)

// sectionBytes is the most that one section may say.
const sectionBytes = 8 << 10

// A Section is one named piece of standing context: what a model should hold for
// the whole of a conversation.
type Section struct {
	Name string
	Text string // empty if it does not apply
	// Unknown means that it could not be worked out, so what was said stands.
	Unknown bool
}

// Tell returns what c must be told to hold exactly these sections, and records it
// as told. An unchanged section costs nothing. One that has changed or gone gets a
// notice, because a model keeps following what it merely stops seeing.
//
// After a resume or a compaction, pass again: the model may hold anything that it
// was ever told, or none of it.
func (s *Store) Tell(ctx context.Context, c Info, sections []Section, again bool) (string, error) {
	var told []string
	err := store.Update(ctx, s.db, func(tx *sql.Tx) error {
		if err := touch(ctx, tx, c); err != nil {
			return err
		}
		held, err := heldSections(ctx, tx, c.ID)
		if err != nil {
			return err
		}
		for _, section := range withRemovals(sections, held) {
			before, was := held[section.Name]
			digest := section.digest()
			if section.Unknown || !was && digest == "" || was && digest == before && !again {
				continue
			}
			told = append(told, section.Render(was))
			if _, err := tx.ExecContext(ctx, `INSERT OR REPLACE INTO sections VALUES (?, ?, ?)`, c.ID, section.Name, digest); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	return strings.Join(told, "\n"), nil
}

// heldSections returns the digest of each section that was told. A removed one's is empty.
func heldSections(ctx context.Context, tx *sql.Tx, id string) (map[string]string, error) {
	held := map[string]string{}
	err := store.Each(ctx, tx, func(rows *sql.Rows) error {
		var name, digest string
		err := rows.Scan(&name, &digest)
		held[name] = digest
		return err
	}, `SELECT name, digest FROM sections WHERE conversation = ?`, id)
	return held, err
}

func withRemovals(sections []Section, held map[string]string) []Section {
	all := slices.Clone(sections)
	for _, name := range slices.Sorted(maps.Keys(held)) {
		if !slices.ContainsFunc(sections, func(s Section) bool { return s.Name == name }) {
			all = append(all, Section{Name: name})
		}
	}
	return all
}

func (s Section) digest() string {
	if s.Text == "" {
		return ""
	}
	return fmt.Sprintf("%x", xxhash.Sum64String(s.Text))
}

// Render returns the section as a model sees it.
func (s Section) Render(replaces bool) string {
	text := strings.NewReplacer("<outrigger-", "&lt;outrigger-", "</outrigger-", "&lt;/outrigger-").Replace(s.Text)
	if len(text) > sectionBytes {
		text = strings.ToValidUTF8(text[:sectionBytes], "") + "\n[Incomplete: the rest of this section did not fit.]"
	}
	switch {
	case text == "":
		text = "This section has been removed. Stop following what it said."
	case replaces:
		text = "This replaces any earlier section of the same name.\n" + text
	}
	return fmt.Sprintf("<outrigger-context section=%q>\n%s\n</outrigger-context>", s.Name, text)
}
