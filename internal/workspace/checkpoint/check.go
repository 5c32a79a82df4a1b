package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"outrigger/internal/base/store"
)

// Check looks for what would make a checkpoint fail. It returns how many projects
// there are, and an error for each whose store cannot be used.
func (s Store) Check(ctx context.Context) (projects int, problems []error) {
	files, err := s.files()
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err == nil {
		err = store.Room(s.folder())
	}
	if err != nil {
		return 0, []error{err}
	}
	for _, file := range files {
		err := store.Check(ctx, file) // which is slow, and so holds no lock
		if err == nil {
			err = s.visit(ctx, file, (*Project).checkFolders)
		}
		if err != nil && !errors.Is(err, context.DeadlineExceeded) { // one that is in use is in order
			problems = append(problems, err)
		}
	}
	return len(files), problems
}

// checkFolders reads the listings on which the next capture would build.
func (p *Project) checkFolders() error {
	listings, err := all(p, column[id], `SELECT listing FROM folders`)
	for i := 0; err == nil && i < len(listings); i++ {
		_, err = p.items(listings[i])
	}
	if err != nil {
		return fmt.Errorf("checking the checkpoints of %s: %w", p.Root, err)
	}
	return nil
}

// files returns each project's database.
func (s Store) files() (files []string, err error) {
	found, err := os.ReadDir(s.folder())
	for _, f := range found {
		if filepath.Ext(f.Name()) == ".db" {
			files = append(files, filepath.Join(s.folder(), f.Name()))
		}
	}
	return files, err
}

// visit waits only briefly for a project that is in use.
func (s Store) visit(ctx context.Context, file string, use func(*Project) error) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	p, err := s.open(ctx, file)
	if err != nil {
		return err
	}
	return errors.Join(use(p), p.close())
}
