//go:build unix

package update

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json"

	"outrigger/internal/base/archive"
	"outrigger/internal/base/store"
)

const here = runtime.GOOS + "/" + runtime.GOARCH

func TestOnlyANewerReleaseForThisSystemAndThisDshIsOffered(t *testing.T) {
	built := map[string]Asset{here: {}}
	index := Index{[]Release{
		{"1.10.0", []string{"new"}, built}, {"1.9.0", []string{"old", "new"}, built}, {"1.2.0", []string{"oldest"}, built},
		{"3.0.0", []string{"new"}, map[string]Asset{"plan9/386": {}}}, {"2.0.0-rc.1", []string{"new"}, built}, {"latest", nil, built},
	}}
	for c, want := range map[[2]string]string{
		{"1.2.0", ""}: "1.10.0 ", {"1.2.0", "new"}: "1.10.0 ", {"1.2.0", "old"}: "1.9.0 1.10.0", {"1.2.0", "oldest"}: " 1.10.0",
		{"1.10.0", ""}: " ", {"1.10.0-rc.1", "new"}: "2.0.0-rc.1 ",
	} {
		if o := index.best(c[0], c[1]); o.Version+" "+o.Withheld != want {
			t.Errorf("%v: %+v, want %q", c, o, want)
		}
	}
}

// installed returns the updater of a program whose source offers 1.3.0 as a script. change may spoil its asset.
func installed(t *testing.T, script string, change func(*Asset)) Updater {
	packed, _ := archive.Pack("", map[string][]byte{"outrigger": []byte("#!/bin/sh\n" + script)})
	asset := Asset{URL: "files/new.tar.gz", SHA256: fmt.Sprintf("%x", sha256.Sum256(packed))}
	change(&asset)
	index, _ := json.Marshal(Index{[]Release{{Version: "1.3.0", Assets: map[string]Asset{here: asset}}}})
	source := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write(map[string][]byte{"/at/releases.json": index, "/at/files/new.tar.gz": packed}[r.URL.Path])
	}))
	t.Cleanup(source.Close)
	u := Updater{
		Home: t.TempDir(), Program: filepath.Join(t.TempDir(), "outrigger"), Version: "1.2.0", Source: source.URL + "/at/releases.json", Offline: true,
		Dsh: func(context.Context) (string, error) { return "", nil },
	}
	if err := os.WriteFile(u.Program, []byte("old"), 0o755); err != nil {
		t.Fatal(err)
	}
	return u
}

func (u Updater) update(ctx context.Context) error {
	offer, err := u.Check(ctx)
	if err != nil {
		return err
	}
	return u.Install(ctx, offer)
}

const healthy = "echo outrigger version 1.3.0"

func TestAFailedUpdateLeavesOnlyTheOldProgram(t *testing.T) {
	for want, u := range map[string]Updater{
		"not the file that was expected": installed(t, healthy, func(a *Asset) { a.SHA256 = strings.Repeat("0", 64) }),
		"no SHA-256":                     installed(t, healthy, func(a *Asset) { a.SHA256 = "" }),
		`says that it is "outrigger 9"`:  installed(t, "echo outrigger 9", func(*Asset) {}),
		"`outrigger token` failed":       installed(t, healthy+`; [ "$1" != token ]`, func(*Asset) {}),
	} {
		err := u.update(t.Context())
		left, _ := os.ReadDir(filepath.Dir(u.Program))
		if data, _ := os.ReadFile(u.Program); !strings.Contains(fmt.Sprint(err), want) || string(data) != "old" || len(left) != 1 {
			t.Errorf("got %v, leaving %v; want %q", err, left, want)
		}
	}
}

func TestARollbackRestoresEachStoreAndKeepsTheNewerOne(t *testing.T) {
	u := installed(t, healthy, func(*Asset) {})
	schema := []string{`CREATE TABLE t (a); INSERT INTO t VALUES ('before')`, `UPDATE t SET a = 'after'`, `ALTER TABLE t ADD b`}
	read := func(path string, version int) (text string) {
		db, err := store.Open(path, schema[:version])
		if err == nil {
			defer db.Close()
			err = db.QueryRow(`SELECT a FROM t`).Scan(&text)
		}
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	path, settled := filepath.Join(u.Home, "memory", "one", "memory.db"), filepath.Join(u.Home, "settled.db")
	read(path, 1)
	read(settled, 1)
	read(settled, 2)
	_ = os.Chtimes(settled+".v1.bak", time.Time{}, time.Now().Add(-time.Hour)) // an earlier update migrated that one
	if err := u.update(t.Context()); err != nil || Available(u.Home, "1.2.0") != "1.3.0" {
		t.Fatal(err)
	}
	u.Version = "1.3.0"
	read(path, 2)
	read(path, 3)

	aside, err := u.Rollback()
	if data, _ := os.ReadFile(u.Program); err != nil || string(data) != "old" || len(aside) != 1 {
		t.Fatal(aside, err)
	}
	if got := read(path, 1) + " " + read(aside[0], 3) + " " + read(settled, 2); got != "before after after" {
		t.Error(got)
	}
	if _, err := u.Rollback(); err == nil {
		t.Error("there was a second rollback")
	}
}

func TestTheSourceIsCheckedSoonAndThenDaily(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var looks atomic.Int32
		go Watch(t.Context(), func() Updater { looks.Add(1); return Updater{} }, func(err error) { t.Error(err) })
		if time.Sleep(48*time.Hour + 2*time.Minute); looks.Load() != 3 {
			t.Error(looks.Load())
		}
	})
}
