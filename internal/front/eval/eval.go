// Package eval checks each capability of a built program, as a user would meet it: by its
// commands, in a scratch home and repository, against a scripted model on loopback.
//
// A check is a txtar file. Its files make the repository, and its comment is a script, whose
// first line says what it shows. Each later line is one of these, with words quoted as for sh:
//
//	outrigger ARGS, git ARGS   run that, and expect success; after "!", failure
//	stdin TEXT                 the next command's input
//	cat FILE, sent [N]         take a file as the output; or the model's last request, or its Nth
//	want REGEXP, lack REGEXP   what the output must match, and must not
//	keep NAME REGEXP           sets $NAME to the first group that matches
//	reply TEXT | TOOL JSON     queues the model's next answer
//	refuse STATUS              queues a refusal
package eval

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"mvdan.cc/sh/v3/shell"

	"outrigger/internal/base/process"
	"outrigger/internal/base/store"
)

//go:embed checks
var checks embed.FS

// A Check is one capability's.
type Check struct {
	Name   string `json:"name"`
	Shows  string `json:"shows"`
	script []string
	files  []txtar.File
}

// Checks returns them all, by name.
func Checks() (all []Check) {
	entries, _ := fs.ReadDir(checks, "checks") // they are embedded
	for _, entry := range entries {
		data, _ := checks.ReadFile("checks/" + entry.Name())
		archive := txtar.Parse([]byte(strings.ReplaceAll(string(data), "\r\n", "\n")))
		lines := strings.Split(string(archive.Comment), "\n")
		all = append(all, Check{strings.TrimSuffix(entry.Name(), ".txtar"), lines[0], lines[1:], archive.Files})
	}
	return all
}

// A trial is one run of a check.
type trial struct {
	ctx             context.Context
	program, folder string
	env             []string
	model           *model
	input, output   string
}

// Run puts a program to the check. It touches nothing of the user's, and leaves nothing.
func (c Check) Run(ctx context.Context, program string) (err error) {
	scratch, err := os.MkdirTemp("", "outrigger-eval")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // it is scratch
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	home := filepath.Join(scratch, "home")
	t := &trial{ctx: ctx, program: program, folder: filepath.Join(scratch, "project"), env: []string{
		"HOME=" + home, "USERPROFILE=" + home, "OUTRIGGER_OFFLINE=1", "PROGRAM=" + program, "GIT_CONFIG_NOSYSTEM=1",
		"PATH=" + os.Getenv("PATH"), "SYSTEMROOT=" + os.Getenv("SYSTEMROOT"),
	}}
	if t.model, err = startModel(); err != nil {
		return err
	}
	defer t.model.stop()
	err = errors.Join(store.WriteFile(filepath.Join(home, ".outrigger", "config.toml"), []byte(t.model.settings())),
		store.WriteFile(filepath.Join(home, ".gitconfig"), []byte("[user]\nname = Eval\nemail = eval@localhost\n")), os.MkdirAll(t.folder, 0o700))
	for _, file := range c.files {
		err = errors.Join(err, store.WriteFile(filepath.Join(t.folder, file.Name), file.Data))
	}
	defer t.do("outrigger stop") //nolint:errcheck // it also ends with its home
	for _, line := range append([]string{"git init -q", "git add .", "git commit -q --allow-empty -m First"}, c.script...) {
		if err == nil && line != "" {
			if err = t.do(line); err != nil {
				err = fmt.Errorf("%s: %w\n%.2000s", line, err, strings.TrimSpace(t.output))
			}
		}
	}
	return err
}

func (t *trial) do(line string) error {
	words, err := shell.Fields(line, func(name string) string { return process.Getenv(t.env, name) })
	if err != nil {
		return err
	}
	switch verb, args := words[0], words[1:]; verb {
	case "outrigger", "git":
		return t.run(words)
	case "!":
		if t.run(args) == nil {
			return errors.New("it succeeded")
		}
	case "stdin":
		t.input = args[0]
	case "cat":
		data, err := os.ReadFile(filepath.Join(t.folder, args[0]))
		t.output = string(data)
		return err
	case "sent":
		n, _ := strconv.Atoi(strings.Join(args, "")) // none is the last
		t.output = t.model.request(n)
	case "want", "lack", "keep":
		match := regexp.MustCompile("(?m)" + args[len(args)-1]).FindStringSubmatch(t.output)
		if (match == nil) != (verb == "lack") {
			return errors.New("the output is otherwise")
		} else if verb == "keep" {
			t.env = append(t.env, args[0]+"="+match[1])
		}
	case "reply", "refuse":
		t.model.queue(words)
	default:
		return errors.New("there is no such step")
	}
	return nil
}

func (t *trial) run(words []string) error {
	if words[0] == "outrigger" {
		words[0] = t.program
	}
	cmd := process.Command(t.ctx, t.env, words[0], words[1:]...)
	cmd.Dir, cmd.Stdin = t.folder, strings.NewReader(t.input)
	out, err := cmd.CombinedOutput()
	t.input, t.output = "", string(out)
	return err
}
