package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"outrigger/bench/rig"
	"outrigger/internal/agent/review/selection"
)

// agree compares each ledger with `git show`: the same files, with the same statuses and
// old names, and for those that were read the same growth in lines.
func agree(s rig.Scratch, repo string) error {
	s = s.In(repo)
	all := latest(s, cmp.Or(*commits, 200))
	files, differing, reasons := 0, 0, map[selection.Reason]int{}
	for _, commit := range all {
		var ledger selection.Ledger
		rig.Check(json.Unmarshal(rig.Must(rig.Output(s.Outrigger("review", "--preview", "--json", "--commit", commit))), &ledger))
		want, growth := shown(s, commit)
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
	return nil
}

func shown(s rig.Scratch, commit string) (statuses map[string]string, growth map[string]int) {
	show := func(form string) []string {
		out := rig.Must(rig.Output(s.Command("git", "show", "--first-parent", "--format=", "-M", "-z", form, commit)))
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
	return statuses, growth
}

// preview changes 1,000 copies of a repository's Go files, and times a preview of the work
// tree and then of the commit. `git diff --numstat` is the floor.
func preview(s rig.Scratch, repo string) error {
	sources := strings.Fields(string(rig.Must(rig.Output(s.In(repo).Command("git", "ls-files", "*.go")))))
	if len(sources) == 0 {
		return errors.New("the repository has no Go files")
	}
	write := func(changed bool) {
		for i := range 1000 {
			text := fmt.Sprintf("// %d\n%s", i, rig.Must(os.ReadFile(filepath.Join(repo, sources[i%len(sources)]))))
			if changed {
				text = strings.Replace(text, "\n\n", "\n\n// changed\n", 3) + "// and more\n"
			}
			rig.Write(filepath.Join(s.Folder, fmt.Sprintf("p%d/f%d.go", i/20, i)), text)
		}
	}
	git := func(args ...string) { rig.Must(rig.Output(s.Command("git", args...))) }
	write(false)
	git("init", "-q")
	git("add", "-A")
	git("commit", "-qm", "Before")
	write(true)
	fmt.Printf("%-12s%-20s%10s%10s\n", "change", "program", "wall ms", "CPU ms")
	err := race(s, "work tree", nil, "HEAD")
	git("commit", "-qam", "After")
	return errors.Join(err, race(s, "commit", []string{"--commit", "HEAD"}, "HEAD^!"))
}

// race runs the programs in turn, and prints their medians.
func race(s rig.Scratch, name string, target []string, forGit string) error {
	const rounds = 9
	args := append([]string{"review", "--preview", "--format", "json"}, target...)
	runners := [][]string{{"git", "diff", "--numstat", forGit}, append([]string{s.Program}, args...)}
	if *peer != "" {
		runners = append(runners, append([]string{*peer}, args...))
	}
	wall, cpu := make([][]time.Duration, len(runners)), make([][]time.Duration, len(runners))
	for range rounds {
		for i, r := range runners {
			cmd, start := s.Command(r[0], r[1:]...), time.Now()
			if out, err := cmd.Output(); err != nil || strings.Count(string(out), ".go") < 1000 {
				return fmt.Errorf("%s did not list 1,000 files: %w", r[0], err)
			}
			wall[i], cpu[i] = append(wall[i], time.Since(start)), append(cpu[i], cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
		}
	}
	for i, r := range runners {
		fmt.Printf("%-12s%-20s%10d%10d\n", name, filepath.Base(r[0]), rig.Median(wall[i]).Milliseconds(), rig.Median(cpu[i]).Milliseconds())
	}
	return nil
}
