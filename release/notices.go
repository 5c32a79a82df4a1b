package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const noticesFile = "THIRD_PARTY_NOTICES.txt"

// notices gathers the licence of every module that is linked in. One that has none fails the release.
func notices() ([]byte, error) {
	listed, err := output("go", "list", "-deps", "-f", `{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}{{"\t"}}{{.Dir}}{{end}}{{end}}`, "./cmd/outrigger")
	if err != nil {
		return nil, err
	}
	root, err := output("go", "env", "GOROOT")
	if err != nil {
		return nil, err
	}
	modules := strings.FieldsFunc(string(listed)+"Go\t"+string(root), func(r rune) bool { return r == '\n' || r == '\r' })
	text := []byte("Outrigger includes the software below. The console includes htmx, under the Zero-Clause BSD licence.\n")
	licence := regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|unlicense)`)
	for _, module := range slices.Compact(slices.Sorted(slices.Values(modules))) {
		name, dir, _ := strings.Cut(module, "\t")
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		if entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return e.IsDir() || !licence.MatchString(e.Name()) }); len(entries) == 0 {
			return nil, fmt.Errorf("%s has no licence file", name)
		}
		for _, entry := range entries {
			data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			if err != nil {
				return nil, err
			}
			text = fmt.Appendf(text, "\n==== %s: %s\n\n%s", name, entry.Name(), data)
		}
	}
	return text, nil
}
