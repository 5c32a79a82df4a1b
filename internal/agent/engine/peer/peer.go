// Package peer runs an engine's program, and exchanges lines of JSON with it. Whatever
// the program does, each wait ends, each error says why, and no process is left.
package peer

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"outrigger/internal/agent/engine"
	"outrigger/internal/base/process"
)

const (
	longestLine = 64 << 20
	// mostNoise is how many lines in a row may be something other than a message, as a banner is.
	mostNoise = 200
	parting   = 3 * time.Second
)

// A Program is how to run an engine.
type Program struct {
	Title   string
	Version string // as it printed, if it was asked
	Command []string
	Env     []string
	Folder  string

	Patience time.Duration // for an answer that needs no model
	Silence  time.Duration // for any output, during a turn
	// Hooked waits for proof that our hooks run in it. It is nil if they are not attached.
	Hooked func(context.Context) error
	// Tools is the command of an MCP server, for a program that has our tools in no other way.
	Tools []string
	// Skills is a folder of skills, for a program that is told of them by its driver.
	Skills string
}

// A Greeting is what a program says of itself.
type Greeting struct {
	Version  string
	SignedIn *bool // nil if it does not say
}

// An Object is a JSON object to send.
type Object = map[string]any

// A Peer is a running program.
type Peer struct {
	Program
	// Parting is how long the program has to save its state once its input has ended.
	Parting time.Duration

	life   context.Context // its cause is why the program can no longer be used
	end    context.CancelCauseFunc
	outbox chan []byte
	hangUp func() error
	heard  chan struct{} // a message has come
	said   tail
	work   sync.WaitGroup

	mu      sync.Mutex
	asked   int
	waiting map[string]chan answer
	turn    *turn
}

// New returns a peer that is yet to be started.
func New(program Program) *Peer {
	p := &Peer{Program: program, Parting: parting, outbox: make(chan []byte, 64), heard: make(chan struct{}, 1), waiting: map[string]chan answer{}}
	p.life, p.end = context.WithCancelCause(context.Background())
	return p
}

// Start runs the program, and then greet. If either fails, the peer is closed. The function
// receive is given each message in order, must not wait, and reports whether it was one.
func (p *Peer) Start(receive func(line []byte) bool, greet func() error) error {
	err := p.start(receive)
	if err == nil {
		err = greet()
	}
	if err != nil {
		p.end(err)
		p.work.Wait()
	}
	return err
}

func (p *Peer) start(receive func([]byte) bool) error {
	tree, endTree := context.WithCancel(p.life)
	cmd := process.Command(tree, p.Env, p.Command[0], p.Command[1:]...)
	out, theirs, err := os.Pipe() // one of cmd's own would be closed with its last lines unread
	if err != nil {
		endTree()
		return err
	}
	cmd.Dir, cmd.Stdout, cmd.Stderr = p.Folder, theirs, &p.said
	in, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if _ = theirs.Close(); err != nil {
		endTree()
		return errors.Join(fmt.Errorf("starting %s: %w", p.Title, err), out.Close())
	}
	p.hangUp = in.Close
	exited := make(chan struct{})
	p.work.Go(func() {
		_ = cmd.Wait() // the state says how it ended
		endTree()
		time.AfterFunc(parting, func() { _ = out.Close() }) // in case something out of reach holds it open
		close(exited)
	})
	p.work.Go(func() { p.write(in) })
	p.work.Go(func() {
		p.read(out, receive)
		defer time.AfterFunc(parting, func() { p.fail("closed its output") }).Stop()
		<-exited
		p.fail("stopped (%v)", cmd.ProcessState)
	})
	return nil
}

func (p *Peer) write(in io.Writer) {
	for {
		select {
		case line := <-p.outbox:
			_, _ = in.Write(line) // if it has gone, reading says why
		case <-p.life.Done():
			return
		}
	}
}

func (p *Peer) read(out io.Reader, receive func([]byte) bool) {
	lines, noise := bufio.NewScanner(out), 0
	for lines.Buffer(nil, longestLine); lines.Scan(); {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF")))
		if p.life.Err() != nil {
			continue // until the last process has let go of the pipe
		} else if receive(line) {
			noise = 0
			select {
			case p.heard <- struct{}{}:
			default:
			}
			continue
		}
		fmt.Fprintf(&p.said, "%.200s\n", line)
		if noise++; noise > mostNoise {
			p.fail("keeps printing something other than its protocol")
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		p.fail("printed a line of more than %d MiB", longestLine>>20)
	}
}

// Send queues a message.
func (p *Peer) Send(message any) error {
	line, err := json.Marshal(message, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	select {
	case p.outbox <- append(line, '\n'):
		return context.Cause(p.life)
	default:
		return p.Abandon("has stopped reading its input")
	}
}

// Abandon ends the program for a fault of its own, and returns the first such fault.
func (p *Peer) Abandon(format string, args ...any) error {
	p.fail(format, args...)
	return context.Cause(p.life)
}

func (p *Peer) fail(format string, args ...any) {
	fault := p.Title + " " + fmt.Sprintf(format, args...)
	if said := p.said.String(); said != "" {
		fault += ". It last printed:\n" + said
	}
	p.end(ended(fault))
}

// Close ends the program and every process that it started.
func (p *Peer) Close() error {
	p.Finish(ended(p.Title + " was closed"))
	_ = p.hangUp() // it may have gone already
	select {
	case <-p.life.Done():
	case <-time.After(p.Parting):
		p.end(ended(p.Title + " was closed"))
	}
	p.work.Wait()
	return nil
}

// ended is an [engine.ErrEnded] that names its cause.
type ended string

func (e ended) Error() string      { return string(e) }
func (ended) Is(target error) bool { return target == engine.ErrEnded }

// Decode reads what an engine wrote. Names match whatever their case and underscores.
func Decode(data []byte, into any) error {
	return json.Unmarshal(data, into, json.MatchCaseInsensitiveNames(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

// Subject returns what a tool's input is about, for the user to read.
func Subject(input jsontext.Value) string {
	var in struct{ Command, FilePath, Pattern, Path, URL, Query, Description string }
	_ = Decode(input, &in) // any other shape is shown whole
	return cmp.Or(in.Command, in.FilePath, in.Pattern, in.Path, in.URL, in.Query, in.Description, fmt.Sprintf("%.200s", bytes.TrimPrefix(input, []byte("{}"))))
}
