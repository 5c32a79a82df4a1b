package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"outrigger/internal/agent/review/selection"
)

// agree compares each ledger with `git show`: the same files, with the same statuses and
// old names, and for those that were read the same growth in lines.
func agree(s scratch, repo string) error {
	all, err := s.latest(repo, cmp.Or(*commits, 200))
	files, differing, reasons := 0, 0, map[selection.Reason]int{}
	for _, commit := range all {
		var ledger selection.Ledger
		out, err := s.run(repo, *program, "review", "--preview", "--json", "--commit", commit)
		if err == nil {
			err = json.Unmarshal(out, &ledger)
		}
		want, growth, unshown := s.shown(repo, commit)
		if err = errors.Join(err, unshown); err != nil {
			return err
		}
		got := map[string]string{}
		for _, f := range ledger.Files {
			got[f.Path] = strings.ToUpper(f.Status[:1]) + f.OldPath
			if reasons[f.Reason]++; f.Selected && f.Insertions-f.Deletions != growth[f.Path] {
				got[f.Path] += fmt.Sprintf(" +%d -%d", f.Insertions, f.Deletions)
			}
		}
		if files += len(want); !maps.Equal(got, want) {
			differing++
			fmt.Printf("%s\n  ours %v\n  git  %v\n", commit, got, want)
		}
	}
	fmt.Printf("%d commits, %d files: %d commits differ from git.\nSelected %d; ", len(all), files, differing, reasons[""])
	delete(reasons, "")
	if fmt.Println("skipped", reasons); differing > 0 {
		return errors.New("the selection disagrees with git")
	}
	return err
}

func (s scratch) shown(repo, commit string) (statuses map[string]string, growth map[string]int, err error) {
	show := func(form string) []string {
		out, failure := s.run(repo, "git", "show", "--first-parent", "--format=", "-M", "-z", form, commit)
		err = errors.Join(err, failure)
		return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
	}
	statuses, growth = map[string]string{}, map[string]int{}
	for rest := show("--name-status"); len(rest) > 1; rest = rest[2:] {
		status := strings.Replace(rest[0][:1], "T", "M", 1)
		if status == "R" {
			status, rest = status+rest[1], rest[1:]
		}
		statuses[rest[1]] = status
	}
	for rest := show("--numstat"); len(rest) > 0; rest = rest[1:] {
		var added, removed int
		_, _ = fmt.Sscan(rest[0], &added, &removed) // a binary file has dashes
		path := strings.SplitN(rest[0], "\t", 3)[2]
		if path == "" { // a rename's two paths follow
			path, rest = rest[2], rest[2:]
		}
		growth[path] = added - removed
	}
	return statuses, growth, err
}

// preview changes 1,000 copies of a repository's Go files, and times a preview of the work
// tree and then of the commit. `git diff --numstat` is the floor.
func preview(s scratch, repo string) error {
	listed, err := s.run(repo, "git", "ls-files", "*.go")
	sources := strings.Fields(string(listed))
	if len(sources) == 0 {
		return cmp.Or(err, errors.New("the repository has no Go files"))
	}
	work := filepath.Join(s.home, "work")
	write := func(changed bool) {
		for i := range 1000 {
			content, unread := os.ReadFile(filepath.Join(repo, sources[i%len(sources)]))
			text := fmt.Sprintf("// %d\n%s", i, content)
			if changed {
				text = strings.Replace(text, "\n\n", "\n\n// changed\n", 3) + "// and more\n"
			}
			folder := filepath.Join(work, fmt.Sprint("p", i/20))
			err = errors.Join(err, unread, os.MkdirAll(folder, 0o700), os.WriteFile(filepath.Join(folder, fmt.Sprintf("f%d.go", i)), []byte(text), 0o600))
		}
	}
	git := func(args ...string) {
		_, failure := s.run(work, "git", append([]string{"-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"}, args...)...)
		err = errors.Join(err, failure)
	}
	write(false)
	git("init", "-q")
	git("add", "-A")
	git("commit", "-qm", "Before")
	write(true)
	fmt.Printf("%-12s%-20s%10s%10s\n", "change", "program", "wall ms", "CPU ms")
	err = errors.Join(err, s.race(work, "work tree", nil, "HEAD"))
	git("commit", "-qam", "After")
	return errors.Join(err, s.race(work, "commit", []string{"--commit", "HEAD"}, "HEAD^!"))
}

// race runs the programs in turn, and prints their medians.
func (s scratch) race(work, name string, target []string, forGit string) error {
	const rounds = 9
	args := append([]string{"review", "--preview", "--format", "json"}, target...)
	runners := [][]string{{"git", "diff", "--numstat", forGit}, append([]string{*program}, args...)}
	if *peer != "" {
		runners = append(runners, append([]string{*peer}, args...))
	}
	wall, cpu := make([][]time.Duration, len(runners)), make([][]time.Duration, len(runners))
	for range rounds {
		for i, r := range runners {
			cmd, start := s.command(work, r[0], r[1:]...), time.Now()
			if out, err := cmd.Output(); err != nil || strings.Count(string(out), ".go") < 1000 {
				return fmt.Errorf("%s did not list 1,000 files: %w", r[0], err)
			}
			wall[i], cpu[i] = append(wall[i], time.Since(start)), append(cpu[i], cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
		}
	}
	for i, r := range runners {
		slices.Sort(wall[i])
		slices.Sort(cpu[i])
		fmt.Printf("%-12s%-20s%10d%10d\n", name, filepath.Base(r[0]), wall[i][rounds/2].Milliseconds(), cpu[i][rounds/2].Milliseconds())
	}
	return nil
}
