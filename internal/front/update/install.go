package update

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"outrigger/internal/base/archive"
	"outrigger/internal/base/config"
	"outrigger/internal/base/download"
	"outrigger/internal/base/process"
	"outrigger/internal/base/store"
)

// Limits bound a release's archive.
var Limits = archive.Limits{Bytes: 512 << 20, Entries: 1000}

// A promotion is the record of the last update, which a rollback needs.
type promotion struct {
	From, To string
	At       time.Time
	Program  string
}

func (u Updater) recordPath() string { return filepath.Join(u.Home, "update", "promotion.json") }

// previous is beside the program, so that either takes the other's place in one rename.
func (u Updater) previous() string { return u.Program + ".previous" }

// Install downloads an offer, tries it, and puts it in place. A failure changes nothing. The
// program that it replaces is kept for [Updater.Rollback], and no process is restarted.
func (u Updater) Install(ctx context.Context, o Offer) error {
	if slices.Contains(strings.Split(filepath.ToSlash(u.Program), "/"), "node_modules") {
		return errors.New("this copy of Outrigger belongs to a package: update it the way that you added it")
	}
	digest, err := hex.DecodeString(o.Asset.SHA256)
	if err != nil || len(digest) != sha256.Size {
		return fmt.Errorf("the source gives no SHA-256 for %s, so it is not installed", o.Version)
	}
	unlock, err := store.Lock(u.recordPath())
	if err != nil {
		return err
	}
	defer unlock()
	stage, err := os.MkdirTemp(filepath.Dir(u.Program), ".outrigger-update")
	if err != nil {
		return fmt.Errorf("the program's folder cannot be written, so update it as whoever installed it: %w", err)
	}
	defer os.RemoveAll(stage) //nolint:errcheck // it is scratch
	packed, staged := filepath.Join(stage, "archive"), filepath.Join(stage, "new", "outrigger")
	if runtime.GOOS == "windows" {
		staged += ".exe"
	}
	if err := (download.File{URL: o.Asset.URL, Digest: digest, Most: Limits.Bytes}).To(ctx, u.client(), packed); err != nil {
		return err
	} else if err := archive.Unpack(packed, filepath.Dir(staged), Limits); err != nil {
		return err
	}
	old, err := os.Stat(u.Program)
	if err == nil {
		err = cmp.Or(os.Chmod(staged, old.Mode().Perm()), u.try(ctx, staged, o.Version))
	}
	if err != nil {
		return fmt.Errorf("%s is not healthy here, so nothing was changed: %w", o.Version, err)
	} else if err := store.WriteJSON(u.recordPath(), 1, promotion{u.Version, o.Version, time.Now(), u.Program}); err != nil {
		return err
	}
	return promote(staged, u.Program, u.previous())
}

// try has a program give its version, accept the user's settings, and serve in a scratch home.
func (u Updater) try(ctx context.Context, program, version string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	scratch := filepath.Join(filepath.Dir(program), "home")
	if err := store.WriteFile(config.Path(scratch), []byte(`listen = "127.0.0.1:0"`)); err != nil {
		return err
	}
	run := func(home string, args ...string) (string, error) {
		out, err := process.Command(ctx, append(os.Environ(), "OUTRIGGER_HOME="+home, "OUTRIGGER_OFFLINE=1", "OUTRIGGER_TOKEN="), program, args...).CombinedOutput()
		if err != nil {
			err = fmt.Errorf("`outrigger %s` failed (%w): %.500s", strings.Join(args, " "), err, out)
		}
		return strings.TrimSpace(string(out)), err
	}
	if said, err := run(scratch, "--version"); err != nil || said != "outrigger version "+version {
		return cmp.Or(err, fmt.Errorf("it says that it is %.100q", said))
	} else if _, err := run(u.Home, "config", "check"); err != nil {
		return err
	}
	_, err := run(scratch, "token") // which starts its server
	_, stopErr := run(scratch, "stop")
	return cmp.Or(err, stopErr)
}

// promote puts fresh at path, and what was there at kept. Where a running program can be
// replaced, there is no moment without one at path.
func promote(fresh, path, kept string) error {
	if err := os.Remove(kept); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	} else if runtime.GOOS != "windows" && os.Link(path, kept) == nil {
		return os.Rename(fresh, path)
	} else if err := os.Rename(path, kept); err != nil {
		return err
	} else if err := os.Rename(fresh, path); err != nil {
		return errors.Join(err, os.Rename(kept, path))
	}
	return nil
}

// Previous returns the version that a rollback would bring back.
func (u Updater) Previous() (string, error) {
	p, err := u.promotion()
	return p.From, err
}

func (u Updater) promotion() (p promotion, err error) {
	_, err = store.ReadJSON(u.recordPath(), 1, &p)
	if _, gone := os.Stat(u.previous()); err == nil && (gone != nil || p.Program != u.Program || p.To != u.Version) {
		err = errors.New("this program was not put here by `outrigger update`, so there is nothing to go back to")
	}
	return p, err
}

// Rollback brings back the previous program, and each store as it was before the newer one
// migrated it. It returns where the migrated ones are kept. The server must have stopped.
func (u Updater) Rollback() (aside []string, err error) {
	unlock, err := store.Lock(u.recordPath())
	if err != nil {
		return nil, err
	}
	defer unlock()
	p, err := u.promotion()
	if err != nil {
		return nil, err
	}
	if aside, err = store.Unmigrate(u.Home, p.At, p.To); err != nil {
		return aside, err
	} else if err := promote(u.previous(), u.Program, u.Program+".undone"); err != nil {
		return aside, err
	}
	_ = os.Remove(u.Program + ".undone") // Windows keeps it while it runs
	return aside, os.Remove(u.recordPath())
}
