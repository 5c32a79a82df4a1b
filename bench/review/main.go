// Review measures code review, through the built program.
//
//	go run ./bench/review [flags] agree REPO    selection against git, on 200 commits
//	go run ./bench/review [flags] preview REPO  the time to preview a change of 1,000 of its files
//	go run ./bench/review [flags] cost REPO     calls and prompt tokens, on 20 commits
//	go run ./bench/review [flags] aacr DATASET  precision and recall, on a real model
//
// The first three use a scratch home and no model. The last uses your own settings.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"
)

var (
	program = flag.String("outrigger", "outrigger", "the `program` to measure")
	peer    = flag.String("ocr", "", "open-code-review's `program`, to measure beside it")
	commits = flag.Int("n", 0, "how many commits or pull requests, in place of the usual")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	measure := map[string]func(scratch, string) error{"agree": agree, "preview": preview, "cost": cost, "aacr": aacr}[flag.Arg(0)]
	if measure == nil || flag.NArg() != 2 {
		log.Fatal("usage: review [flags] agree|preview|cost REPO, or review [flags] aacr DATASET")
	}
	home, err := os.MkdirTemp("", "review")
	if err == nil {
		s := scratch{home, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "OUTRIGGER_OFFLINE=1"}}
		err = errors.Join(measure(s, flag.Arg(1)), os.RemoveAll(home))
	}
	if err != nil {
		log.Fatal(err)
	}
}

// A scratch is where programs run. Without an environment it is the user's own.
type scratch struct {
	home string
	env  []string
}

func (s scratch) command(folder, name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = folder, s.env
	return cmd
}

func (s scratch) run(folder, name string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := s.command(folder, name, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w: %s", name, strings.Join(args, " "), err, &stderr)
	}
	return out, err
}

func (s scratch) latest(repo string, n int, flags ...string) ([]string, error) {
	out, err := s.run(repo, "git", append([]string{"rev-list", fmt.Sprint("--max-count=", n), "HEAD"}, flags...)...)
	return strings.Fields(string(out)), err
}
