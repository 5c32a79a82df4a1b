// Command graph measures Outrigger's code graph beside CodeGraph's: speed, memory and
// size, and call edges against what each language's own type checker says.
//
//	go run . -outrigger BINARY -modules NODE_MODULES [-truth FOLDER] CORPUS...
//
// NODE_MODULES holds @colbymchenry/codegraph, typescript and pyright. A corpus is a folder
// of Go, TypeScript or Python. It is copied, and left as it was.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

type bench struct {
	outrigger, modules, truth, only string
	alone                           bool
	mistakes                        int
	scratch                         string
}

func main() {
	var b bench
	flag.StringVar(&b.outrigger, "outrigger", "", "the program to measure")
	flag.StringVar(&b.modules, "modules", "", "a node_modules with the peer and the type checkers")
	flag.BoolVar(&b.alone, "alone", false, "leave the peer out")
	flag.StringVar(&b.truth, "truth", "", "a folder that keeps the type checkers' answers between runs")
	flag.StringVar(&b.only, "only", "speed edges", "what to measure after the cold index: speed, edges, both or neither")
	flag.IntVar(&b.mistakes, "mistakes", 0, "list this many of Outrigger's wrong and missed edges")
	flag.Parse()
	if b.outrigger == "" || b.modules == "" && !b.alone || flag.NArg() == 0 {
		flag.Usage()
		os.Exit(2)
	}
	for _, folder := range flag.Args() {
		run := b.run
		if flag.NArg() > 1 {
			run = runApart
		}
		if err := run(folder); err != nil {
			fmt.Fprintf(os.Stderr, "%s: %v\n", folder, err)
			os.Exit(1)
		}
	}
}

// runApart measures a corpus in a process of its own. A child's peak memory is at least
// its parent's, which scoring makes large.
func runApart(folder string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, slices.Concat(os.Args[1:len(os.Args)-flag.NArg()], []string{folder})...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}

func (b bench) run(folder string) (err error) {
	if b.scratch, err = os.MkdirTemp("", "graph-bench"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.scratch)) }()
	for _, path := range []*string{&folder, &b.outrigger, &b.modules} {
		if *path != "" {
			if *path, err = filepath.Abs(*path); err != nil {
				return err
			}
		}
	}
	c, err := readCorpus(folder)
	if err != nil {
		return err
	}
	fmt.Printf("\n## %s: %d %s files, %.1f MB\n\n", filepath.Base(folder), len(c.files), c.extension, float64(c.bytes)/1e6)
	subjects := []*subject{b.ours()}
	if !b.alone {
		subjects = append(subjects, b.peer())
	}
	t := table{cells: map[[2]string]string{}, values: map[[2]string]float64{}}
	for _, part := range []struct {
		name    string
		measure func(*subject, corpus, *table) error
	}{{"", (*subject).cold}, {"edges", b.score}, {"speed", (*subject).warm}} {
		for _, s := range subjects {
			if t.begin(s.name); !strings.Contains(b.only, part.name) {
				continue
			}
			if err := part.measure(s, c, &t); err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
		}
	}
	t.print()
	return nil
}

// A corpus is a folder, and its files in the commonest of the three languages.
type corpus struct {
	folder, extension string
	files             []string
	bytes             int64
}

func readCorpus(folder string) (corpus, error) {
	by := map[string]*corpus{".go": {}, ".py": {}, ".ts": {}}
	err := fs.WalkDir(os.DirFS(folder), ".", func(path string, d fs.DirEntry, err error) error {
		if c := by[filepath.Ext(path)]; err == nil && c != nil && d.Type().IsRegular() {
			info, err := d.Info()
			if err == nil {
				c.files, c.bytes, c.extension = append(c.files, path), c.bytes+info.Size(), filepath.Ext(path)
			}
			return err
		}
		return err
	})
	best := corpus{}
	for _, c := range by {
		if len(c.files) > len(best.files) {
			best = *c
		}
	}
	if best.folder = folder; err == nil && best.files == nil {
		err = errors.New("it has no Go, TypeScript or Python")
	}
	return best, err
}

// A table has a column for each subject, and a row for each figure.
type table struct {
	columns, rows []string
	column        string // being filled
	cells         map[[2]string]string
	values        map[[2]string]float64
}

func (t *table) begin(column string) {
	if t.column = column; !slices.Contains(t.columns, column) {
		t.columns = append(t.columns, column)
	}
}

func (t *table) put(row, format string, value float64) {
	if !slices.Contains(t.rows, row) {
		t.rows = append(t.rows, row)
	}
	at := [2]string{row, t.column}
	t.cells[at], t.values[at] = fmt.Sprintf(format, value), value
}

func (t *table) print() {
	fmt.Printf("| | %s | Ratio |\n|%s\n", strings.Join(t.columns, " | "), strings.Repeat("---|", len(t.columns)+2))
	for _, row := range t.rows {
		fmt.Print("| ", row)
		for _, column := range t.columns {
			fmt.Print(" | ", t.cells[[2]string{row, column}])
		}
		if peer := t.values[[2]string{row, t.columns[len(t.columns)-1]}]; peer > 0 && len(t.columns) > 1 {
			fmt.Printf(" | %.3f |\n", t.values[[2]string{row, t.columns[0]}]/peer)
		} else {
			fmt.Println(" | |")
		}
	}
}
