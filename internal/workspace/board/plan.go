package board

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"outrigger/internal/base/store"
)

// Limits.
const (
	mostDrafts   = 10_000 // in one plan
	longestTitle = 200
	longestText  = 64 << 10
)

// A Draft is a task to be added.
type Draft struct {
	Key    string   `json:"key,omitempty"` // by which others in its plan need it
	Title  string   `json:"title"`
	Detail string   `json:"detail,omitempty"`
	For    string   `json:"for,omitempty"`
	Needs  []string `json:"needs,omitempty" jsonschema:"keys or ids"`
}

// Plan adds all of the tasks or none, and returns their ids.
func (b *Board) Plan(ctx context.Context, who string, drafts ...Draft) (ids []int, err error) {
	keys, err := keysOf(drafts)
	if err != nil {
		return nil, err
	}
	err = store.Update(ctx, b.db, func(tx *sql.Tx) error {
		ids = make([]int, len(drafts))
		for i, d := range drafts {
			err := tx.QueryRow(`INSERT INTO tasks (title, detail, kept_for) VALUES (?, ?, ?) RETURNING id`,
				strings.Join(strings.Fields(d.Title), " "), strings.TrimSpace(d.Detail), fold(d.For)).Scan(&ids[i])
			if err = cmp.Or(err, record(tx, ids[i], who, "planned", "")); err != nil {
				return err
			}
		}
		for i, d := range drafts {
			for _, name := range d.Needs {
				need, err := strconv.Atoi(strings.TrimPrefix(fold(name), "#"))
				if at, planned := keys[fold(name)]; planned {
					need = ids[at]
				} else if err != nil || need >= ids[0] { // a guess at a new id could hide a cycle
					return fmt.Errorf("%q needs %q, which is neither a key of this plan nor the id of an earlier task", d.Title, name)
				}
				if err := link(ctx, tx, ids[i], need); err != nil {
					return err
				}
			}
		}
		return nil
	})
	return ids, err
}

// PlanOnce returns the id of an unfinished task with the draft's title, which it adds if there is none.
func (b *Board) PlanOnce(ctx context.Context, who string, d Draft) (int, error) {
	found, err := tasks(ctx, b.db, `WHERE state IN ('open', 'claimed', 'needs-review') AND kept_for = ? AND title = ?`, d.For, d.Title)
	if err != nil {
		return 0, err
	} else if len(found) > 0 {
		return found[0].ID, nil
	}
	ids, err := b.Plan(ctx, who, d)
	if err != nil {
		return 0, err
	}
	return ids[0], nil
}

func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// keysOf checks a plan by itself, and returns where each key is in it.
func keysOf(drafts []Draft) (map[string]int, error) {
	if len(drafts) == 0 || len(drafts) > mostDrafts {
		return nil, fmt.Errorf("a plan has from 1 to %d tasks", mostDrafts)
	}
	keys := map[string]int{}
	for i, d := range drafts {
		_, taken := keys[fold(d.Key)]
		switch title := strings.TrimSpace(d.Title); {
		case title == "" || len([]rune(title)) > longestTitle || len(d.Detail) > longestText:
			return nil, fmt.Errorf("task %d of the plan needs a title of up to %d characters, and a detail of up to %d KiB", i+1, longestTitle, longestText>>10)
		case taken:
			return nil, fmt.Errorf("two tasks have the key %q", d.Key)
		case fold(d.Key) != "":
			keys[fold(d.Key)] = i
		}
	}
	const unseen, entered, left = 0, 1, 2
	marks := make([]int, len(drafts))
	var path []string
	var visit func(key string) error
	visit = func(key string) error {
		i, planned := keys[key]
		if !planned || marks[i] == left {
			return nil
		} else if path = append(path, key); marks[i] != unseen {
			return errors.New("the plan has a cycle: " + strings.Join(path[slices.Index(path, key):], " needs "))
		}
		marks[i] = entered
		for _, need := range drafts[i].Needs {
			if err := visit(fold(need)); err != nil {
				return err
			}
		}
		marks[i], path = left, path[:len(path)-1]
		return nil
	}
	for _, d := range drafts {
		if err := visit(fold(d.Key)); err != nil {
			return nil, err
		}
	}
	return keys, nil
}

func link(ctx context.Context, tx *sql.Tx, id, need int) error {
	if _, err := get(ctx, tx, need); err != nil {
		return err
	}
	_, err := tx.Exec(`
		INSERT OR IGNORE INTO needs VALUES (?1, ?2);
		UPDATE tasks SET unmet = unmet + changes() WHERE id = ?1 AND (SELECT state FROM tasks WHERE id = ?2) != 'done'`, id, need)
	return err
}

// Require makes an open task wait for another, unless that would close a cycle.
func (b *Board) Require(ctx context.Context, who string, id, need int) (Task, error) {
	return b.change(ctx, id, func(tx *sql.Tx, t Task) error {
		after, err := dependants(tx, id)
		switch {
		case err != nil:
			return err
		case t.State != Open && t.State != Waiting:
			return t.refusal("given more to wait for")
		case need == id || after[need]:
			return fmt.Errorf("that would be a cycle: task %d cannot be done before task %d", need, id)
		}
		return cmp.Or(link(ctx, tx, id, need), record(tx, id, who, "made it wait", fmt.Sprint("for task ", need)))
	})
}
