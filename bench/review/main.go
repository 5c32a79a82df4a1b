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
	"flag"
	"fmt"
	"log"
	"strings"

	"outrigger/bench/rig"
)

var (
	program = flag.String("outrigger", "outrigger", "the `program` to measure")
	peer    = flag.String("ocr", "", "open-code-review's `program`, to measure beside it")
	commits = flag.Int("n", 0, "how many commits or pull requests, in place of the usual")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	measure := map[string]func(rig.Scratch, string) error{"agree": agree, "preview": preview, "cost": cost, "aacr": aacr}[flag.Arg(0)]
	if measure == nil || flag.NArg() != 2 {
		log.Fatal("usage: review [flags] agree|preview|cost REPO, or review [flags] aacr DATASET")
	}
	s := rig.New(*program, "")
	err := measure(s, flag.Arg(1))
	if s.Remove(); err != nil {
		log.Fatal(err)
	}
}

// latest returns the ids of a repository's last n commits.
func latest(repo rig.Scratch, n int, flags ...string) []string {
	return strings.Fields(string(rig.Must(rig.Output(repo.Command("git", append([]string{"rev-list", fmt.Sprint("--max-count=", n), "HEAD"}, flags...)...)))))
}
