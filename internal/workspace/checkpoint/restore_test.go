package checkpoint

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"outrigger/internal/workspace/tree"
)

// mutate makes random changes. Few names at little depth make kinds collide often.
func mutate(t *rapid.T, r *rig) {
	name := rapid.SampledFrom([]string{"a", "a", "b", "a.b", "A", " -x\n\"", "名\xff", `c\d`})
	for range rapid.IntRange(0, 8).Draw(t, "changes") {
		at := r.root
		for _, part := range rapid.SliceOfN(name, 0, 2).Draw(t, "folder") {
			at = filepath.Join(at, part)
			if info, err := os.Lstat(at); err != nil || !info.IsDir() {
				r.must(errors.Join(os.RemoveAll(at), os.Mkdir(at, 0o755)))
			}
		}
		at = filepath.Join(at, name.Draw(t, "name"))
		info, err := os.Lstat(at)
		what := rapid.SampledFrom([]string{"file", "file", "rewrite", "link", "folder", "mode", "remove"}).Draw(t, "what")
		if inPlace := err == nil && (what == "mode" && info.Mode()&fs.ModeSymlink == 0 || what == "rewrite" && info.Mode().IsRegular()); !inPlace {
			r.must(os.RemoveAll(at))
		} else if what == "mode" {
			r.must(os.Chmod(at, rapid.SampledFrom([]fs.FileMode{0o700, 0o777, 0o750, 0o755 | fs.ModeSticky}).Draw(t, "mode")))
		}
		switch what {
		case "file", "rewrite":
			r.must(os.WriteFile(at, []byte(rapid.SampledFrom([]string{"", "1\n", "2\n", "a", "\x00\xff\r\n"}).Draw(t, "content")), 0o644))
		case "link":
			r.must(os.Symlink(rapid.SampledFrom([]string{"a", ".", "nowhere", r.at("../outside")}).Draw(t, "target"), at))
		case "folder":
			r.must(os.Mkdir(at, 0o750))
		}
	}
}

func eachProject(t *testing.T, test func(*rapid.T, *rig)) {
	t.Parallel()
	rapid.Check(t, func(rt *rapid.T) {
		r := rigIn(rt, t.TempDir()).write("../outside/a", "not ours")
		mutate(rt, r)
		test(rt, r)
		if entries, _ := os.ReadDir(r.at("../outside")); len(entries) != 1 {
			rt.Fatalf("outside the project: %v", entries)
		}
		r.want("../outside/a", "not ours")
	})
}

func TestRestoreGivesBackBytesModesAndLinks(t *testing.T) {
	eachProject(t, func(t *rapid.T, r *rig) {
		r.must(r.in("", func(ctx context.Context, p *Project) error {
			restore := func(name string) *Plan {
				plan, err := p.PlanRestore(ctx, name, Options{})
				r.must(err)
				r.must(p.Apply(ctx, plan))
				r.wantKept(plan)
				return plan
			}
			before := r.state("")
			c, err := p.Create(ctx, Checkpoint{})
			mutate(t, r)
			after := r.state("")
			plan := restore(c.ID)
			if r.wantState("", before); plan.Saved != "" {
				restore(plan.Saved)
			}
			r.wantState("", after)
			return err
		}))
	})
}

func TestUndoGivesBackBytesModesAndLinks(t *testing.T) {
	eachProject(t, func(t *rapid.T, r *rig) {
		before := r.state("")
		r.must(r.in("", func(ctx context.Context, p *Project) error {
			for range 2 {
				number, err := p.Begin(ctx, Call{Turn: Checkpoint{ID: "turn"}})
				mutate(t, r)
				r.must(errors.Join(err, p.End(ctx, number, false)))
			}
			plan, err := p.PlanUndo(ctx, "", Options{})
			if errors.Is(err, ErrNoTurn) {
				return nil
			}
			r.must(err)
			r.wantKept(plan)
			return p.Apply(ctx, plan)
		}))
		r.wantState("", before)
	})
}

// Whatever the rules were and have become, a file that a restore replaces or deletes is in the store.
func TestNoIgnoreRulesMakeARestoreLoseAFile(t *testing.T) {
	rules := rapid.SampledFrom([]string{"", "a", "/a", "b/", "a/*", "*.b\nA", "*\n!a", "**/a/b"})
	eachProject(t, func(t *rapid.T, r *rig) {
		r.must(r.in("", func(ctx context.Context, p *Project) error {
			r.write(".gitignore", rules.Draw(t, "then"))
			before := r.state("")
			c, err := p.Create(ctx, Checkpoint{})
			mutate(t, r.write(".gitignore", rules.Draw(t, "now")))
			after := r.state("")
			plan, other := p.PlanRestore(ctx, c.ID, Options{})
			r.must(errors.Join(err, other, p.Apply(ctx, plan)))
			saved, _ := p.Find(plan.Saved) // there is none if nothing changed
			restored := r.state("")
			for path, was := range after {
				if restored[path] == was || was[0] == 'd' {
					continue
				}
				e, err := p.lookup(saved.tree, path)
				content, other := p.content(e.id)
				if _, text, _ := strings.Cut(was, " "); err != nil || other != nil || string(content) != text {
					t.Fatalf("%q was lost: %v, %v", path, err, other)
				}
				if e, _ := p.lookup(c.tree, path); e.kind.unsaved() {
					t.Fatalf("%q was touched, though the checkpoint knows nothing of it", path)
				}
			}
			for path, now := range restored {
				if now != after[path] && now != before[path] {
					t.Fatalf("%q is %q, which it never was", path, now)
				}
			}
			return nil
		}))
	})
}

func TestWhatARestoreDeletesIsPreviewedAndSaved(t *testing.T) {
	r := newRig(t, "a", "1")
	c := r.create("")
	r.write("results.csv", "hours of work")
	plan, err := r.plan("", (*Project).PlanRestore, strings.ToUpper(c.ID[:6])+" ", Options{})
	if r.must(err); len(plan.Changes) != 1 || plan.Changes[0].Action != Deleted {
		t.Fatalf("planned %+v", plan.Changes)
	}
	r.want("results.csv", "hours of work")
	r.must(r.apply(plan))
	r.want("results.csv", gone)
	r.restore(plan.Saved)
	r.want("results.csv", "hours of work")
}

func TestWhatChangesAfterThePreviewIsLeftAlone(t *testing.T) {
	r := newRig(t, "a", "1", "b", "1")
	c := r.create("")
	r.write("a", "2", "b", "2", "new/x", "")
	plan, err := r.plan("", (*Project).PlanRestore, c.ID, Options{})
	r.must(err)
	r.write("a", "3", "new/y", "unseen")
	r.must(r.apply(plan))
	r.want("a", "3", "b", "1", "new/x", gone, "new/y", "unseen")
	r.wantKept(plan, "a", changedMeanwhile)

	// The same holds for the moment between saving and writing.
	plan, err = r.plan("", (*Project).PlanRestore, c.ID, Options{})
	r.must(errors.Join(err, r.in("", func(ctx context.Context, p *Project) error {
		r.must(p.saveFor(ctx, plan))
		r.write("a", "4", "new/y", "later")
		return p.write(plan)
	})))
	r.want("a", "4", "new/y", "later")
}

func TestChangedIgnoreRulesLoseNothing(t *testing.T) {
	r := newRig(t, ".gitignore", "data/\n*.key\n", "data/set", "old", "my.key", "old", "notes/a", "1", "b.txt", "1")
	c := r.create("")
	r.write(".gitignore", "notes/\n*.txt\n", "data/new", "new", "my.key", "new", "notes/a", "2", "notes/new", "new", "b.txt", "2", "c.txt", "new")
	plan := r.restore(c.ID)
	r.want("data/set", "old", "data/new", "new", "my.key", "new", "notes/new", "new", "c.txt", "new", "notes/a", "1", "b.txt", "1")
	r.restore(plan.Saved)
	r.want("notes/a", "2", "b.txt", "2", "notes/new", "new", "c.txt", "new")
}

func TestAnIgnoredFileInTheWayIsKept(t *testing.T) {
	r := newRig(t, ".gitignore", "*.log\n", "x", "a file", "lost.log", "")
	c := r.create("")
	r.sh("rm x lost.log; mkdir x y; echo 1 > x/a.log; echo 1 > y/a.log; touch y/b")
	r.wantKept(r.restore(c.ID), "lost.log", "ignored", "x", "a folder now")
	r.want("x/a.log", "1\n", "y/a.log", "1\n", "y/b", gone)
}

func TestLargeFilesAreListedAndNeverTouched(t *testing.T) {
	r := newRig(t, "grows", "small", "deep/shrinks", "", "fits", "")
	resize := func(path string, size int64) { r.must(os.Truncate(r.write(path, "").at(path), size)) }
	resize("deep/shrinks", LargestFile+1)
	r.create("")
	c := r.create("")
	r.must(r.in("", func(_ context.Context, p *Project) error {
		skips, err := p.Skipped(c)
		r.wantKept(&Plan{Kept: skips}, "deep/shrinks", "larger than 32 MiB")
		return err
	}))
	resize("grows", LargestFile+1)
	resize("new", LargestFile+1)
	resize("fits", LargestFile)
	r.write("deep/shrinks", "small")
	r.wantKept(r.restore(c.ID), "deep/shrinks", "was not saved", "grows", "cannot be saved", "new", "cannot be saved")
	if r.want("deep/shrinks", "small", "fits", ""); r.sh("find . -size +32768k | sort") != "./grows\n./new\n" {
		t.Error("a large file was touched")
	}
}

func TestGitsOwnStateIsNeverTouched(t *testing.T) {
	r := newRig(t, "a", "1", "in/b", "1", ".gitignore", "*.gen\n", "tracked.gen", "1")
	r.sh("git -C in init -q; git init -q; git add -f a tracked.gen; git commit -qm first")
	c := r.create("")
	r.sh("echo 2 | tee a in/b tracked.gen; git commit -qam second; echo 3 > a; git add a; git branch other; git -C in add b")
	outer, inner := r.state(".git"), r.state("in/.git")
	r.restore(c.ID)
	r.want("a", "1", "in/b", "1", "tracked.gen", "1")
	r.wantState(".git", outer)
	r.wantState("in/.git", inner)
}

func TestRestoreKeepsToItsScope(t *testing.T) {
	r := newRig(t, "a/f", "1", "b/f", "1", "ab", "1")
	r.sh("git init -q")
	c := r.create("a")
	r.write("a/f", "2", "b/f", "2", "ab", "2")
	r.wantKept(r.restore(c.ID), "ab", "outside a", "b/f", "outside a")
	r.want("a/f", "1", "b/f", "2", "ab", "2")
	r.do("", (*Project).PlanRestore, c.ID, Options{Paths: []string{"b"}})
	r.want("b/f", "1", "ab", "2")
	r.do("", (*Project).PlanRestore, c.ID, Options{Force: true})
	r.want("ab", "1")
}

func TestNothingIsWrittenThroughALink(t *testing.T) {
	r := newRig(t, "d/f", "ours", "hard", "1", "../outside/f", "theirs")
	c := r.create("")
	r.sh("rm -r d hard; ln -s ../outside d; ln ../outside/f hard")
	r.wantKept(r.do("", (*Project).PlanRestore, c.ID, Options{Paths: []string{"d/f"}}), "d/f", "d is not a folder")
	r.restore(c.ID)
	r.want("d/f", "ours", "hard", "1", "../outside/f", "theirs")
}

func TestReadOnlyFilesAndFoldersComeBack(t *testing.T) {
	r := newRig(t, "d/f", "1", "e/f", "1")
	r.sh("chmod 444 d/f; chmod 555 d e")
	t.Cleanup(func() { r.sh("chmod -R u+w .") })
	before, c := r.state(""), r.create("")
	r.sh("chmod -R u+w .; echo 2 > d/f; touch d/g; rm -r e; chmod 555 d")
	r.restore(c.ID)
	r.wantState("", before)
}

func TestWhatCannotBeReadIsListedAndNeverTouched(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root reads everything")
	}
	r := newRig(t, "f", "1", "d/f", "1")
	c := r.create("")
	r.write("f", "2", "d/f", "2", "new", "2").sh("chmod 0 f d new")
	plan := r.restore(c.ID)
	r.sh("chmod 700 f d new")
	r.wantKept(plan, "d", "unreadable", "d/f", "unreadable", "f", "unreadable", "new", "unreadable")
	r.want("f", "2", "d/f", "2", "new", "2")
	r.restore(c.ID)
	r.want("f", "1", "d/f", "1", "new", gone)
}

func TestAPatchIsOneThatGitApplies(t *testing.T) {
	r := newRig(t, "a b", "1\n2\n3\n4\n5\n6\n7\n8\n9", "crlf", "1\r\n2\r\n", "old", "1\n", "名\"\t", "1\n")
	before, c := r.state(""), r.create("")
	r.write("a b", "0\n1\n2\n3\n4\n5\n6\n7\n8\n9\n", "crlf", "1\r\n3", "new", "1", "名\"\t", "2\n").sh("rm old")
	r.must(r.in("", func(ctx context.Context, p *Project) error {
		diff, err := p.Diff(ctx, c.ID, "", nil)
		r.must(errors.Join(err, p.Patch(diff.Changes, func(string) bool { return true }, 0)))
		for _, c := range diff.Changes {
			r.write("../patch", c.Patch).sh("umask 022; git apply -R ../patch")
		}
		return nil
	}))
	r.wantState("", before)
}

func TestAQuickEditOfTheSameSizeAndTimeIsSeen(t *testing.T) {
	r := newRig(t, "f", "0")
	info, err := os.Stat(r.at("f"))
	r.must(errors.Join(err, r.in("", func(ctx context.Context, p *Project) error {
		seen := map[id]bool{}
		for i := range 60 {
			r.must(os.Chtimes(r.write("f", string([]byte{byte(i)})).at("f"), info.ModTime(), info.ModTime()))
			present, err := p.capture(ctx, tree.Options{})
			if r.must(err); seen[present] {
				t.Fatalf("edit %d went unseen", i)
			}
			seen[present] = true
		}
		return nil
	})))
}

func TestADamagedStoreChangesNothing(t *testing.T) {
	for _, damaged := range []string{"old", "new"} {
		r := newRig(t, "a", "old", "b", "1")
		c := r.create("")
		r.write("a", "new", "b", "2")
		plan, err := r.plan("", (*Project).PlanRestore, c.ID, Options{})
		r.must(errors.Join(err, r.in("", func(_ context.Context, p *Project) error {
			return p.exec(`UPDATE objects SET data = x'0000' WHERE instr(data, CAST(? AS BLOB)) AND length(data) < 9`, damaged)
		})))
		if err := r.apply(plan); err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("got %v", err)
		}
		r.want("a", "new", "b", "2")
	}
}

func TestAHomeInTheProjectIsLeftOutAndPrivate(t *testing.T) {
	r := newRig(t, "a", "1", "state/credentials", "1")
	r.home = r.at("state")
	c := r.create("")
	r.write("state/credentials", "2")
	if plan := r.restore(c.ID); len(plan.Changes) > 0 {
		t.Errorf("changed %+v", plan.Changes)
	}
	if open := r.sh("find state/checkpoints -perm /077"); open != "" {
		t.Errorf("others can read %s", open)
	}
}

func FuzzListing(f *testing.F) {
	f.Add(encode([]item{{"a", entry{kind: file, mode: 0o644, size: 3}}, {"b", entry{kind: large, size: 1 << 40}}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		items, err := decode(data)
		if again, other := decode(encode(items)); err == nil && (other != nil || len(again) != len(items)) {
			t.Errorf("%+v came back as %+v, %v", items, again, other)
		}
	})
}
