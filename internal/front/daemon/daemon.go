// Package daemon is how commands and the one server of a home find each other.
//
// The server holds a lock, and writes its address to a record. A record can
// outlive its server, and another program can then take the port. So a command
// sends no token until whatever answers there has proved that it already knows it.
package daemon

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"

	"outrigger/internal/base/store"
)

// Files in the home.
const (
	recordFile    = "server.json"
	lockFile      = "server.lock"
	startLockFile = "start.lock"
	outputFile    = "server.out" // what a detached server prints: why it could not start, or crashed
)

const (
	recordVersion = 1
	pollInterval  = 4 * time.Millisecond
)

type record struct {
	Version int    `json:"version"`
	Address string `json:"address"`
	PID     int    `json:"pid"`
}

func readRecord(home string) (record, error) {
	path := filepath.Join(home, recordFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return record{}, ErrNotRunning
	} else if err != nil {
		return record{}, err
	}
	var r record
	if json.Unmarshal(data, &r) != nil {
		return record{}, ErrNotRunning // the next server writes a good one
	}
	if r.Version > recordVersion {
		return record{}, fmt.Errorf("%s was written by a newer Outrigger: update this one", path)
	}
	return r, nil
}

// Health is the answer to GET /healthz.
type Health struct {
	Status  string `json:"status"`
	Version string `json:"version"`
	Proof   string `json:"proof,omitzero"` // the answer to ?challenge=
}

// Prove answers a challenge. It covers the server's own address, so that a
// program on another port cannot pass the challenge on to the real server.
func Prove(personToken, address, challenge string) string {
	mac := hmac.New(sha256.New, []byte(personToken))
	mac.Write([]byte("outrigger health\n" + address + "\n" + challenge))
	return hex.EncodeToString(mac.Sum(nil))
}

// A Claim is the right to be a home's server.
type Claim struct {
	First bool // no server has run in this home before

	home string
	lock *flock.Flock
	file fs.FileInfo // the one that is locked
}

// Acquire claims a home, or says which server has it.
func Acquire(ctx context.Context, home string) (*Claim, error) {
	_, err := os.Stat(filepath.Join(home, lockFile))
	first := errors.Is(err, fs.ErrNotExist)

	// A command that waits for a server to end holds the lock for a moment.
	held, err := lock(ctx, home, lockFile, 250*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("a server is already running for %s%s: use it, or end it with `outrigger stop`", home, whereabouts(home))
	} else if err != nil {
		return nil, err
	}
	file, err := held.Stat()
	if err != nil {
		return nil, errors.Join(err, held.Unlock())
	}
	return &Claim{First: first, home: home, lock: held, file: file}, nil
}

func whereabouts(home string) string {
	r, err := readRecord(home)
	if err != nil {
		return ""
	}
	return fmt.Sprintf(" (process %d, at %s)", r.PID, r.Address)
}

// Publish tells commands where the server listens.
func (c *Claim) Publish(address string) error {
	data, err := json.Marshal(record{Version: recordVersion, Address: address, PID: os.Getpid()})
	if err != nil {
		return err
	}
	return store.WriteFile(filepath.Join(c.home, recordFile), data)
}

// Watch returns when ctx ends or the claim is lost. Deleting the home loses it, and
// leaves a server that no command could find or stop.
func (c *Claim) Watch(ctx context.Context) {
	for c.held() {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
	}
}

func (c *Claim) held() bool {
	now, err := os.Stat(c.lock.Path())
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	return os.SameFile(c.file, now)
}

// Release gives the home up. Call it last: `outrigger stop` waits for it.
func (c *Claim) Release() error {
	if c.held() {
		_ = os.Remove(filepath.Join(c.home, recordFile)) // a stale record misleads nobody
	}
	return c.lock.Unlock()
}

func lock(ctx context.Context, home, name string, patience time.Duration) (*flock.Flock, error) {
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, fmt.Errorf("creating Outrigger's home (set OUTRIGGER_HOME to use another folder): %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	held := flock.New(filepath.Join(home, name))
	if _, err := held.TryLockContext(ctx, pollInterval); err != nil {
		return nil, err
	}
	return held, nil
}
