package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
)

// A contender is one way to reach the upstream, and the process that pays for it.
type contender struct {
	clientOptions
	name string
	pid  int
}

func (s *subject) contender(protocol, provider string) contender {
	o := clientOptions{url: s.origin + "/v1", key: benchToken, model: provider + "/" + mockModel, protocol: protocol}
	return contender{o, protocol + ", " + provider, s.pid()}
}

// A trial is one load to put on each contender.
type trial struct {
	name, workload        string
	gap                   time.Duration
	concurrency, requests int
}

var trials = []trial{
	{"small", "small", 0, 32, 10_000},
	{"agent", "agent", 0, 32, 640},
	{"huge", "huge", 0, 32, 128},
	{"growing", "growing", 0, 16, 960},
	{"paced", "agent", 5 * time.Millisecond, 4, 12},
}

func (c contender) client(t trial) (*client, error) {
	c.workload, c.gap, c.seed, c.timeout = t.workload, t.gap, 1, 3*time.Minute
	return newClient(c.clientOptions, t.concurrency)
}

// measure runs a trial, in which every reply must be right.
func (c contender) measure(t trial) (report, error) {
	client, err := c.client(t)
	if err != nil {
		return report{}, err
	}
	defer client.transport.CloseIdleConnections()
	rep, err := load(client, loadOptions{
		concurrency: t.concurrency, requests: t.requests, warmup: 3, pid: c.pid, duration: 20 * time.Second, settle: behind,
	})
	if err = errors.Join(err, rep.verdict()); err != nil {
		return rep, fmt.Errorf("%s, %s: %w", c.name, t.workload, err)
	}
	return rep, nil
}

// probe returns an error too, unless the client got the whole reply or was told why not.
func (c contender) probe(f fault) (observation, error) {
	client, err := c.client(trial{workload: "agent", concurrency: 1})
	if err != nil {
		return observation{}, err
	}
	seen, want := probe(client, f, 0), "error"
	if f == faultNone {
		want = "ok"
	}
	if seen.Verdict != want || seen.Status == 0 {
		err = fmt.Errorf("%s: %s with status %d: %s", c.name, seen.Verdict, seen.Status, seen.Error)
	}
	return seen, err
}

// contenders lists the floor first. It translates nothing, so it is sent Chat.
func (c *comparison) contenders(proxy, gateway *subject) []contender {
	all := []contender{{clientOptions{url: proxy.origin + "/v1", model: mockModel, protocol: "chat"}, "proxy (the floor)", proxy.pid()}}
	for _, provider := range []string{"plain", "masked"} {
		for _, protocol := range protocolNames {
			all = append(all, gateway.contender(protocol, provider))
		}
	}
	if c.peer.url != "" {
		for protocol := range strings.SplitSeq(c.peerProtocols, ",") {
			peer := c.peer
			peer.name, peer.protocol = protocol+", peer", protocol
			all = append(all, peer)
		}
	}
	return all
}

// cpu measures each trial in interleaved rounds, so that a change in the machine's
// load falls on the floor and the others alike.
func (c *comparison) cpu() error {
	proxy, err := startProxy(c.upstream)
	if err != nil {
		return err
	}
	defer proxy.stop()
	gateway, err := c.serve("cpu")
	if err != nil {
		return err
	}
	defer gateway.stop()
	for _, s := range []*subject{proxy, gateway} {
		if _, err := s.await("/v1/models", mockModel); err != nil {
			return err
		}
	}
	all := c.contenders(proxy, gateway)
	rows := []string{"CPU a request: × floor (ms)"}
	for _, one := range all {
		rows = append(rows, one.name)
	}
	for _, t := range trials {
		t.requests = max(int(float64(t.requests)*c.scale), 1)
		cells, failed := c.race(all, t)
		for i, cell := range append([]string{t.name}, cells...) {
			rows[i] += "\t" + cell
		}
		err = errors.Join(err, failed)
	}
	return errors.Join(err, c.table(rows))
}

// race returns a cell for each contender: the median of its multiples of the
// floor in the same round, and of its milliseconds.
func (c *comparison) race(all []contender, t trial) ([]string, error) {
	multiples, ms, failed := make([][]float64, len(all)), make([][]float64, len(all)), make([]error, len(all))
	for round := range c.rounds {
		fmt.Fprintf(os.Stderr, "%s: round %d of %d\n", t.name, round+1, c.rounds)
		for i, one := range all {
			if failed[i] != nil || failed[0] != nil {
				continue
			}
			var rep report
			rep, failed[i] = one.measure(t)
			ms[i] = append(ms[i], rep.CPUMs)
			multiples[i] = append(multiples[i], rep.CPUMs/ms[0][round])
		}
	}
	cells := make([]string, len(all))
	for i := range all {
		cells[i] = "failed"
		if failed[i] == nil && failed[0] == nil {
			cells[i] = fmt.Sprintf("%.2f× (%.3g)", median(multiples[i]), median(ms[i]))
		}
	}
	return cells, errors.Join(failed...)
}
