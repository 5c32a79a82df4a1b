package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"
	"time"
)

// behind is how long Outrigger may take to write a request's ledger entry.
const behind = 1200 * time.Millisecond

var protocolNames = []string{"chat", "responses", "messages"}

// A comparison is one run of the compare command.
type comparison struct {
	outrigger       string
	rounds, streams int
	scale           float64
	peer            contender // no url if there is none
	peerProtocols   string

	upstream string // origin
	scratch  string
	out      io.Writer
}

func runCompare(args []string) error {
	c := comparison{out: os.Stdout}
	c.peer.header = http.Header{}
	fs := flag.NewFlagSet("compare", flag.ExitOnError)
	listen := fs.String("listen", "127.0.0.1:0", "the upstream's address; fix it to point a peer there")
	only := fs.String("only", "start,cpu,memory,faults", "the parts to run")
	fs.StringVar(&c.outrigger, "outrigger", "", "the outrigger binary to measure")
	fs.IntVar(&c.rounds, "rounds", 3, "measurements of which the median is shown")
	fs.Float64Var(&c.scale, "scale", 1, "multiplies the numbers of requests")
	fs.IntVar(&c.streams, "streams", 1000, "slow streams held open at once")
	fs.StringVar(&c.peer.url, "peer-url", "", "API base URL of a running peer gateway, on a loopback IP")
	fs.IntVar(&c.peer.pid, "peer-pid", 0, "the peer's process")
	fs.StringVar(&c.peer.key, "peer-key", "sk-dummy", "the peer's API key")
	fs.StringVar(&c.peer.model, "peer-model", mockModel, "the peer's name for the upstream's model")
	fs.StringVar(&c.peerProtocols, "peer-protocols", "chat", "those that the peer serves, separated by commas")
	headerFlag(fs, "peer-H", c.peer.header)
	_ = fs.Parse(args) // exits on a mistake
	switch {
	case runtime.GOOS != "linux":
		return errors.New("compare reads /proc, so it needs Linux")
	case c.outrigger == "":
		return errors.New("name the binary to measure with -outrigger, or use bench/run")
	case c.rounds < 1 || c.streams < 1 || c.scale <= 0:
		return errors.New("-rounds, -streams and -scale must be positive")
	case (c.peer.url == "") != (c.peer.pid == 0):
		return errors.New("a peer needs both -peer-url and -peer-pid")
	}
	return c.run(*listen, strings.Split(*only, ","))
}

func (c *comparison) run(listen string, names []string) (err error) {
	parts := map[string]func() error{"start": c.start, "cpu": c.cpu, "memory": c.memory, "faults": c.faults}
	for _, name := range names {
		if parts[name] == nil {
			return fmt.Errorf("unknown part %q: use start, cpu, memory or faults", name)
		}
	}
	var stop func()
	if c.upstream, stop, err = startLoopback(listen, new(upstream).handler()); err != nil {
		return err
	}
	defer stop()
	if c.scratch, err = os.MkdirTemp("", "gwbench"); err != nil {
		return err
	}
	for _, name := range names {
		if failed := parts[name](); failed != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", name, failed))
		}
	}
	return errors.Join(err, os.RemoveAll(c.scratch))
}

// serve starts Outrigger at its default settings, with the providers "plain" and "masked".
func (c *comparison) serve(home string) (*subject, error) {
	return startOutrigger(c.outrigger, filepath.Join(c.scratch, home),
		providerSettings("plain", c.upstream, false)+providerSettings("masked", c.upstream, true))
}

// start measures a first start in an empty home, and later ones.
func (c *comparison) start() error {
	var ready, listed, idle []float64
	for range 1 + c.rounds {
		s, err := c.serve("start")
		if err != nil {
			return err
		}
		toReady, notReady := s.await("/healthz", "")
		toListed, notListed := s.await("/v1/models", "plain/"+mockModel)
		time.Sleep(behind)
		usage, err := readUsage(s.pid())
		s.stop()
		if err := cmp.Or(notReady, notListed, err); err != nil {
			return err
		}
		ready, listed, idle = append(ready, millis(toReady)), append(listed, millis(toListed)), append(idle, float64(usage.nowKiB)/1024)
	}
	row := func(name string, from, to int) string {
		return fmt.Sprintf("%s\t%.1f\t%.1f\t%.1f", name, median(ready[from:to]), median(listed[from:to]), median(idle[from:to]))
	}
	rows := []string{"Start\tready, ms\tcatalog served, ms\tidle, MiB", row("first", 0, 1), row("later", 1, len(ready))}
	if c.peer.url != "" {
		usage, err := readUsage(c.peer.pid)
		if err != nil {
			return err
		}
		rows = append(rows, fmt.Sprintf("peer\t\t\t%.1f", float64(usage.nowKiB)/1024))
	}
	return c.table(rows)
}

// memory holds many slow streams open, in a new process for each protocol.
func (c *comparison) memory() error {
	slow := trial{workload: "agent", gap: 50 * time.Millisecond, concurrency: c.streams, requests: c.streams}
	rows := []string{fmt.Sprintf("%d slow agent streams\tpeak, MiB", c.streams)}
	for _, protocol := range protocolNames {
		s, err := c.serve("memory")
		if err != nil {
			return err
		}
		var rep report
		if _, err = s.await("/healthz", ""); err == nil {
			rep, err = s.contender(protocol, "plain").measure(slow)
		}
		s.stop()
		if err != nil {
			return err
		}
		rows = append(rows, fmt.Sprintf("%s\t%.1f", protocol, rep.PeakRSS))
	}
	return c.table(rows)
}

// faults probes every fault on every protocol. Each probe has a provider of its
// own, so that one's cooldown does not answer for another.
func (c *comparison) faults() error {
	name := func(f fault, protocol string) string { return protocol + "-" + string(f) }
	settings := "[timeouts]\nfirst_output = \"3s\"\nstall = \"3s\"\nwait = \"1s\"\n"
	for _, f := range faults {
		for _, protocol := range protocolNames {
			settings += providerSettings(name(f, protocol), c.upstream, false)
		}
	}
	s, err := startOutrigger(c.outrigger, filepath.Join(c.scratch, "faults"), settings)
	if err != nil {
		return err
	}
	defer s.stop()
	if _, err := s.await("/healthz", ""); err != nil {
		return err
	}
	rows := make([]string, len(faults))
	wrong := make([]error, len(faults))
	var probes sync.WaitGroup
	for i, f := range faults {
		probes.Go(func() {
			rows[i] = string(f)
			for _, protocol := range protocolNames {
				seen, err := s.contender(protocol, name(f, protocol)).probe(f)
				rows[i] += fmt.Sprintf("\t%s (%d)", seen.Verdict, seen.Status)
				wrong[i] = errors.Join(wrong[i], err)
			}
		})
	}
	probes.Wait()
	return errors.Join(append(wrong, c.table(append([]string{"Fault\t" + strings.Join(protocolNames, "\t")}, rows...)))...)
}

// table prints rows of tab-separated cells, and a blank line.
func (c *comparison) table(rows []string) error {
	w := tabwriter.NewWriter(c.out, 0, 0, 3, ' ', 0)
	fmt.Fprint(w, strings.Join(rows, "\n"), "\n\n")
	return w.Flush()
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
