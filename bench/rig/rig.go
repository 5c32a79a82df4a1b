// Package rig is what the benchmarks of the built program share. It panics on any failure.
package rig

import (
	"bytes"
	"cmp"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// A Scratch is an empty home, in which programs run with none of the user's keys or files.
type Scratch struct {
	Program string // Outrigger
	Home    string
	Folder  string // where commands run; at first an empty one
	Env     []string
}

// New makes a scratch home with these settings, for the Outrigger at a path or on the PATH.
func New(program, settings string) Scratch {
	root := Must(os.MkdirTemp("", "outrigger-bench"))
	s := Scratch{Program: Must(filepath.Abs(Must(exec.LookPath(program)))), Home: filepath.Join(root, "user", ".outrigger"), Folder: filepath.Join(root, "work")}
	s.Env = []string{"HOME=" + filepath.Dir(s.Home), "OUTRIGGER_OFFLINE=1", "PATH=" + os.Getenv("PATH")}
	Check(os.Mkdir(s.Folder, 0o700))
	Write(filepath.Join(s.Home, "..", ".gitconfig"), "[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n")
	s.Configure(settings)
	return s
}

// Configure replaces the settings.
func (s Scratch) Configure(settings string) {
	Write(filepath.Join(s.Home, "config.toml"), "listen = '127.0.0.1:0'\n"+settings)
}

// Remove stops the server, and deletes everything.
func (s Scratch) Remove() {
	Must(Output(s.Outrigger("stop")))
	Check(os.RemoveAll(filepath.Join(s.Home, "..", "..")))
}

// In returns the same home, with commands running in another folder.
func (s Scratch) In(folder string) Scratch {
	s.Folder = folder
	return s
}

// Command returns a command that runs in the scratch home.
func (s Scratch) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = s.Folder, s.Env
	return cmd
}

// Outrigger returns a command of Outrigger's.
func (s Scratch) Outrigger(args ...string) *exec.Cmd { return s.Command(s.Program, args...) }

// Output runs a command. Its error has what the command said.
func Output(cmd *exec.Cmd) ([]byte, error) {
	var said bytes.Buffer
	cmd.Stderr = &said
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%.200s: %w: %.400s", cmd, err, cmp.Or(said.String(), string(out)))
	}
	return out, err
}

// Write makes a file, and the folders above it.
func Write(path, text string) {
	Check(os.MkdirAll(filepath.Dir(path), 0o700))
	Check(os.WriteFile(path, []byte(text), 0o600))
}

// Provider returns the settings of the free provider p, at a mock's address.
func Provider(origin string) string {
	return fmt.Sprintf("[providers.p]\nbase_url = '%s/v1'\nprice = 'free'\ntrains = false\n", origin)
}

// Reply answers a request in the Chat protocol, with a stream of one delta.
func Reply(w http.ResponseWriter, delta string) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":%s,\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n", delta)
}

// Percentile returns the value that so many in a hundred are below.
func Percentile[T cmp.Ordered](values []T, n int) T {
	return slices.Sorted(slices.Values(values))[min(len(values)*n/100, len(values)-1)]
}

// Median returns the middle value.
func Median[T cmp.Ordered](values []T) T { return Percentile(values, 50) }

// Check panics on an error, so that what is deferred still cleans up.
func Check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

// Must is [Check] for a call that also has a result.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}
