package checkpoint

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"
)

// Tidy drops the checkpoints that the limits no longer allow, and the content
// that only they held. Unless it is thorough, it does so about once a day.
func (p *Project) Tidy(ctx context.Context, now time.Time, thorough bool) error {
	var tidied int64
	var count int
	if err := p.row(`SELECT tidied, (SELECT count(*) FROM checkpoints WHERE NOT pinned) FROM project`).Scan(&tidied, &count); err != nil {
		return err
	}
	used, _, err := p.size()
	room := int64(p.Limits.StoreMiB) << 20
	due := now.Sub(time.Unix(tidied, 0)) > 24*time.Hour || count > p.Limits.Keep+p.Limits.Keep/4
	if err != nil || !due && (!thorough || used <= room && count <= p.Limits.Keep) {
		return err
	}
	for keep := p.Limits.Keep; ; keep = min(keep, count) / 2 {
		if err := p.atomically(func() error { return p.drop(ctx, now, keep) }); err != nil {
			return err
		}
		used, free, err := p.size()
		switch {
		case err != nil:
			return err
		case used > room && keep > 0:
		case free > used/4:
			return p.exec(`VACUUM`)
		default:
			return nil
		}
	}
}

func (p *Project) size() (used, free int64, err error) {
	err = p.row(`SELECT (page_count - freelist_count) * page_size, freelist_count * page_size
		FROM pragma_page_count, pragma_freelist_count, pragma_page_size`).Scan(&used, &free)
	return used, free, err
}

// drop keeps so many checkpoints, and always the latest turn and the latest state
// before a restore, until they expire. A pin keeps a turn's files, not its journal.
func (p *Project) drop(ctx context.Context, now time.Time, keep int) error {
	err := p.exec(`
		CREATE TEMP TABLE kept AS SELECT id FROM checkpoints WHERE at >= ?1 AND (
			seq >= coalesce((SELECT min(seq) FROM (SELECT seq FROM checkpoints WHERE NOT pinned ORDER BY seq DESC LIMIT max(?2, 1))), 0)
			OR seq IN (SELECT max(seq) FROM checkpoints WHERE cause IN (?3, ?4) GROUP BY cause));
		DELETE FROM checkpoints WHERE NOT pinned AND id NOT IN kept;
		DELETE FROM calls WHERE turn NOT IN kept;
		DELETE FROM steps WHERE seq <= coalesce((SELECT min(began) FROM calls), seq);
		DROP TABLE kept;
		UPDATE project SET tidied = ?5`,
		now.Add(-p.Limits.KeepFor.Duration).Unix(), keep, Turn, Restored, now.Unix())
	if err != nil {
		return err
	}
	return p.collect(ctx)
}

// collect deletes the objects that no tree holds.
func (p *Project) collect(ctx context.Context) error {
	queue, err := all(p, column[id], `
		SELECT tree FROM checkpoints UNION SELECT before FROM steps UNION SELECT after FROM steps
		UNION SELECT head FROM project WHERE head != zeroblob(32)`)
	if err != nil {
		return err
	}
	held, listed := map[id]bool{}, map[id]bool{} // apart, since a file may have the same bytes as a listing
	for len(queue) > 0 {
		next := queue[len(queue)-1]
		if queue = queue[:len(queue)-1]; listed[next] {
			continue
		}
		held[next], listed[next] = true, true
		items, err := p.items(next)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		for _, it := range items {
			if held[it.id] = true; it.kind == folder {
				queue = append(queue, it.id)
			}
		}
	}
	return errors.Join(p.sweep("objects", "id", held), p.sweep("folders", "listing", listed))
}

func (p *Project) sweep(table, hash string, keep map[id]bool) error {
	type row struct {
		number int64
		id     id
	}
	rows, err := all(p, func(r *row) []any { return []any{&r.number, &r.id} }, `SELECT rowid, `+hash+` FROM `+table)
	for _, r := range rows {
		if err == nil && !keep[r.id] {
			err = p.exec(`DELETE FROM `+table+` WHERE rowid = ?`, r.number)
		}
	}
	return err
}

// Sweep tidies every project about once a day, and forgets those of which nothing
// is left, so that one which is never opened again does not stay for ever.
func (s Store) Sweep(ctx context.Context, now time.Time) error {
	mark := filepath.Join(s.folder(), "swept")
	if info, err := os.Stat(mark); err == nil && now.Sub(info.ModTime()) < 24*time.Hour {
		return nil
	}
	if err := os.WriteFile(mark, []byte{'\n'}, 0o600); err != nil {
		return err
	}
	files, err := s.files()
	for _, file := range files {
		err = errors.Join(err, s.visit(ctx, file, func(p *Project) error {
			if err := p.Tidy(ctx, now, true); err != nil {
				return err
			}
			left, err := p.List(1)
			p.forget = err == nil && len(left) == 0
			return err
		}))
	}
	return errors.Join(err, s.sweepNotes(now))
}
