package main

import (
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"outrigger/bench/rig"
	"outrigger/internal/base/secret"
)

// matches returns, once each, what a pattern finds in the Go files under a folder.
func matches(folder, pattern string) (all []string) {
	re, seen := regexp.MustCompile(pattern), map[string]bool{}
	rig.Check(filepath.WalkDir(folder+"/", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		for _, text := range re.FindAllString(string(rig.Must(os.ReadFile(path))), -1) {
			text = strings.Join(strings.Fields(strings.ReplaceAll(text, "//", " ")), " ")
			if len(text) < 600 && !seen[text] && len(secret.Find(text)) == 0 {
				seen[text], all = true, append(all, text)
			}
		}
		return nil
	}))
	return all
}

// sources are technical prose: the comments of Go's own source, and the phrases of our Chinese interface.
var sources = sync.OnceValues(func() (english, chinese []string) {
	where := func(args ...string) string {
		return strings.TrimSpace(string(rig.Must(exec.Command("go", args...).Output())))
	}
	return matches(filepath.Join(where("env", "GOROOT"), "src"), `(?m)(^\t*// .{25,}\n){2,}`),
		matches(filepath.Join(where("list", "-m", "-f", "{{.Dir}}"), "internal"), `\p{Han}{4,}`)
})

// filler returns so many other memories. Seven in ten are a comment while those last, and the
// rest are four Chinese phrases.
func filler(n int) (all []string) {
	english, chinese := sources()
	random := rand.New(rand.NewPCG(1, 2))
	order := random.Perm(len(english))
	for i := range n {
		if i%10 < 7 && len(order) > 0 {
			all, order = append(all, english[order[0]]), order[1:]
			continue
		}
		phrases := make([]string, 4)
		for i := range phrases {
			phrases[i] = chinese[random.IntN(len(chinese))]
		}
		all = append(all, strings.Join(phrases, "，")+"。")
	}
	return all
}
