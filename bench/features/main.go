// Command features times each feature through each interface, on a project and on one ten times its size.
//
//	go run ./bench/features [-only REGEXP] OUTRIGGER FOLDER
//
// The projects are made from the first 100 and 1,000 Go files under FOLDER, such as Go's own src/cmd.
// Models and vendors are a mock that answers at once, so the times are Outrigger's own.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"strings"
	"time"

	"outrigger/bench/rig"
)

func main() {
	only := flag.String("only", "", "time only the rows that match")
	if flag.Parse(); flag.NArg() != 2 {
		log.Fatal("give the path of an outrigger program, and a folder of Go source")
	}
	if !measure(regexp.MustCompile(*only), flag.Arg(0), flag.Arg(1)) {
		os.Exit(1)
	}
}

func measure(only *regexp.Regexp, program, corpus string) (worked bool) {
	var projects []*project
	for _, scale := range []int{1, 10} {
		p := lay(program, corpus, scale)
		defer p.remove()
		projects = append(projects, p)
	}
	fmt.Printf("%-72s %8s %8s\n", "Median ms", "small", "large")
	worked = true
	for _, use := range uses {
		for call := range strings.Lines(use.calls) {
			if call = strings.TrimSpace(call); !only.MatchString(use.way + " " + call) {
				continue
			}
			name, input, _ := strings.Cut(call, " ")
			fmt.Printf("%-72.72s", use.way+" "+call)
			for _, p := range projects {
				input := p.fill.Replace(input)
				if took, err := median(func() error { return use.do(p, name, input) }); err != nil {
					fmt.Print(" failed: ", err)
					worked = false
				} else {
					fmt.Printf(" %8.1f", took.Seconds()*1000)
				}
			}
			fmt.Println()
		}
	}
	return worked
}

func median(do func() error) (time.Duration, error) {
	times := make([]time.Duration, 7)
	for i := range times {
		began := time.Now()
		if err := do(); err != nil {
			return 0, err
		}
		times[i] = time.Since(began)
	}
	return rig.Median(times), nil
}
