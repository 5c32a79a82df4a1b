package memory

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// TestMain can also be a writer, which saves until it is killed and prints each text that was acknowledged.
func TestMain(m *testing.M) {
	home := os.Getenv("MEMORY_WRITER_HOME")
	if home == "" {
		m.Run()
		return
	}
	for i := 0; ; i++ {
		r, _, err := Library{Home: home}.Save(context.Background(), ".", Record{Text: fmt.Sprintf("w%dx%d", os.Getpid(), i), Source: User})
		if err != nil {
			panic(err)
		}
		fmt.Println(r.Text)
	}
}

func TestKilledWritersLoseNothingAcknowledged(t *testing.T) {
	t.Parallel()
	const writers, lives = 8, 4
	l, folder := Library{Home: t.TempDir()}, t.TempDir()
	var acknowledged sync.Map
	var all sync.WaitGroup
	for range writers {
		all.Go(func() {
			for range lives {
				var problems bytes.Buffer
				cmd := exec.Command(got(os.Executable()))
				cmd.Dir, cmd.Env, cmd.Stderr = folder, []string{"MEMORY_WRITER_HOME=" + l.Home}, &problems
				lines := bufio.NewScanner(got(cmd.StdoutPipe()))
				got(0, cmd.Start())
				for first := true; lines.Scan(); first = false {
					if acknowledged.Store(lines.Text(), true); first {
						time.AfterFunc(rand.N(40*time.Millisecond), func() { _ = cmd.Process.Kill() })
					}
				}
				if _ = cmd.Wait(); problems.Len() > 0 {
					t.Errorf("a writer failed: %s", &problems)
				}
			}
		})
	}
	all.Wait()
	must(t, l.With(folder, func(p *Project) error {
		n := 0
		for text := range acknowledged.Range {
			if n++; len(got(p.search(t.Context(), text.(string), 1))) != 1 {
				t.Errorf("%s is lost", text)
			}
		}
		t.Logf("%d writes were acknowledged across %d kills", n, writers*lives)
		return p.Check(t.Context())
	}))
}

func exported(l Library, folder string) (data []byte) {
	got(0, l.With(folder, func(p *Project) error {
		data = got(Encode(got(p.Export(context.Background(), true))))
		return nil
	}))
	return data
}

func TestBackupAndExportRoundTrip(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	r.write("a.go", "package a\n")
	got(r.Revise(ctx, Revision{Pinned: new(true), Topic: new("构建"), Expires: new(time.Now().Add(time.Hour))}, r.save(User, "a.go 很重要\n\t\"really\"").ID))
	got(r.Revise(ctx, Revision{State: Rejected}, r.save(Agent, "wrong").ID))
	r.save(Agent, "waiting")
	must(t, r.Observe(ctx, Observation{User, "said"}))
	want, backup := exported(r.library, r.Root), filepath.Join(t.TempDir(), "backup")
	must(t, r.Backup(ctx, backup))
	if r.Backup(ctx, backup) == nil {
		t.Error("a backup replaced a file")
	}

	imported, restored := newRig(t), newRig(t)
	for _, want := range []Imported{{Added: 3}, {Known: 3}} {
		saved := "\uFEFF" + strings.ReplaceAll(string(exported(r.library, r.Root)), "\n", "\r\n")
		if done := got(imported.Import(ctx, got(Decode(strings.NewReader(saved))))); done != want {
			t.Errorf("imported %v, want %v", done, want)
		}
	}
	restored.save(User, "replaced")
	before := got(restored.library.Restore(ctx, restored.Root, backup)).Before
	for _, other := range []rig{imported, restored} {
		if diff := cmp.Diff(string(want), string(exported(other.library, other.Root))); diff != "" || len(got(other.Reader().Search(ctx, "重要 replaced", 5))) != 1 {
			t.Errorf("it differs, or is not indexed: %s", diff)
		}
	}
	if got(restored.Status(ctx)).Observations != 1 || got(restored.library.Restore(ctx, restored.Root, before)).Records != 1 {
		t.Error("the observation, or what the restore replaced, is lost")
	}
}

func TestDamageIsReportedAndKept(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"emptied":     func([]byte) []byte { return nil },
		"cut short":   func(data []byte) []byte { return data[:len(data)/2] },
		"overwritten": func(data []byte) []byte { return bytes.Repeat([]byte("x"), len(data)) },
		"one letter":  func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("is precious"), []byte("is previous")) },
	} {
		t.Run(name, func(t *testing.T) {
			r, ctx := newRig(t), t.Context()
			r.save(User, "this is precious")
			backup, bad := filepath.Join(t.TempDir(), "good"), filepath.Join(t.TempDir(), "bad")
			must(t, errors.Join(r.Backup(ctx, backup), r.db.Close()))
			damaged := damage(got(os.ReadFile(r.path())))
			must(t, errors.Join(os.WriteFile(r.path(), damaged, 0o600), os.WriteFile(bad, damaged, 0o600)))

			_, _, saving := r.library.Save(ctx, r.Root, Record{Text: "this is precious", Source: Agent})
			reading := r.library.With(r.Root, func(p *Project) error { _, err := p.Reader().Search(ctx, "precious", 1); return err })
			_, restoring := r.library.Restore(ctx, r.Root, bad)
			if !errors.Is(saving, ErrDamaged) || !errors.Is(reading, ErrDamaged) || restoring == nil || !bytes.Equal(got(os.ReadFile(r.path())), damaged) {
				t.Fatalf("saving: %v\nreading: %v\nrestoring: %v", saving, reading, restoring)
			}
			got(r.library.Restore(ctx, r.Root, backup))
			aside := got(filepath.Glob(r.path() + ".damaged-??????????"))
			if len(aside) != 1 || !bytes.Equal(got(os.ReadFile(aside[0])), damaged) || !bytes.Contains(exported(r.library, r.Root), []byte("precious")) {
				t.Errorf("after a restore, these are kept: %v", aside)
			}
		})
	}
}

func TestWhoseMemoryAFolderGets(t *testing.T) {
	l, top := Library{Home: t.TempDir()}, t.TempDir()
	at := func(name string) string { return filepath.Join(top, name) }
	git := func(args ...string) {
		cmd := exec.Command("git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.invalid"}, args...)...)
		cmd.Dir, cmd.Env = top, []string{"HOME=" + top, "GIT_CONFIG_NOSYSTEM=1"}
		got(cmd.CombinedOutput())
	}
	look := func(name string) error { return l.With(at(name), func(*Project) error { return nil }) }
	want := func(name string, want error) {
		t.Helper()
		if err := look(name); !errors.Is(err, want) {
			t.Errorf("%s: %v, want %v", name, err, want)
		}
	}
	git("init", "-q", "repo")
	git("-C", "repo", "commit", "-q", "--allow-empty", "-m", "first")
	git("-C", "repo", "worktree", "add", "-q", "../branch")
	git("clone", "-q", "repo", "clone")
	for _, name := range []string{"plain", "repo/sub", "pointer", "linked", "claimant/.git"} {
		must(t, os.MkdirAll(at(name), 0o700))
	}
	must(t, errors.Join(
		os.WriteFile(at("pointer/.git"), got(os.ReadFile(at("branch/.git"))), 0o600),
		os.Symlink(at("repo/.git"), at("linked/.git")),
		os.WriteFile(at("claimant/.git/HEAD"), nil, 0o600),
		os.WriteFile(at("claimant/.git/commondir"), []byte(at("repo/.git")), 0o600),
		os.WriteFile(at("claimant/.git/gitdir"), []byte(at("claimant/.git")), 0o600)))
	if want("repo", ErrNone); len(got(os.ReadDir(l.Home))) > 0 {
		t.Error("looking made a file")
	}
	for _, name := range []string{"branch", "plain"} {
		_, _, err := l.Save(t.Context(), at(name), Record{Text: name, Source: User})
		must(t, err)
	}
	want("repo/sub", nil)
	for _, name := range []string{"clone", "pointer", "linked", "claimant"} {
		want(name, ErrNone)
	}
	if got(l.Entries())[0].Born == 0 {
		t.Skip("this file system does not say when a folder was made")
	}
	must(t, errors.Join(os.Rename(at("repo"), at("moved")), os.Rename(at("plain"), at("renamed")), os.Rename(at("clone"), at("repo"))))
	want("repo", ErrNone)
	want("moved", nil)
	git("init", "-q", "renamed")
	want("renamed", nil)

	must(t, errors.Join(os.RemoveAll(at("moved")), os.Mkdir(at("moved"), 0o700)))
	displaced, ok := errors.AsType[Displaced](look("moved"))
	if !ok || got(l.Adopt(t.Context(), at("moved"), displaced.Earlier.ID)).Added != 1 {
		t.Errorf("a new folder in an old one's place: %v", look("moved"))
	}
}
