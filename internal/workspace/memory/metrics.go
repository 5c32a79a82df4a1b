package memory

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// A Metric is one event, with nothing in it that anyone wrote. Only [NewMetric] makes one.
type Metric struct {
	key    string // the event, and its chosen words
	counts map[string]int
}

// NewMetric fails on an unknown event or field, and on a value that is neither a count nor
// one of its field's few words.
func NewMetric(event string, fields map[string]any) (Metric, error) {
	schema, known := map[string]map[string][]string{ // a field without words is a count
		"save":        {"source": {"user", "agent", "consolidation"}, "outcome": {"saved", "known", "refused"}},
		"review":      {"outcome": {"approved", "rejected", "draft"}, "records": nil},
		"erase":       {"outcome": {"forget", "purge", "sweep"}, "records": nil},
		"search":      {"records": nil},
		"recall":      {"records": nil, "stale": nil},
		"consolidate": {"outcome": {"shadow", "active", "failed"}, "observations": nil, "records": nil},
	}[event]
	if !known {
		return Metric{}, errors.New("no such event is measured")
	}
	m := Metric{key: event, counts: map[string]int{"times": 1}}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		choices, known := schema[name]
		n, isCount := fields[name].(int)
		switch word := fmt.Sprint(fields[name]); {
		case !known:
			return Metric{}, fmt.Errorf("the event %s has no such field", event)
		case choices == nil && isCount:
			m.counts[name] = n
		case slices.Contains(choices, word):
			m.key += "." + word
		default:
			return Metric{}, fmt.Errorf("the field %s of the event %s takes no free text", name, event)
		}
	}
	return m, nil
}

// Metrics are a log beside the database, so that counting a search never waits for a writer.
func (p *Project) metricsPath() string { return filepath.Join(p.Folder, "metrics.v1.log") }

// Count records an event, on this machine only. It panics on what [NewMetric] refuses, which
// is a mistake in the program; a full disk only loses the count.
func (p *Project) Count(event string, fields map[string]any) {
	m, err := NewMetric(event, fields)
	if err != nil {
		panic(err)
	}
	const longest = 512 << 10
	if info, err := os.Stat(p.metricsPath()); err == nil && info.Size() > longest {
		_ = os.Rename(p.metricsPath(), p.metricsPath()+".old")
	}
	counts, _ := json.Marshal(m.counts)
	if f, err := os.OpenFile(p.metricsPath(), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600); err == nil {
		fmt.Fprintf(f, "%s %s\n", m.key, counts)
		_ = f.Close()
	}
}

// Metrics adds up the last ten thousand events or more, by kind and count.
func (p *Project) Metrics() (map[string]map[string]int, error) {
	sums := map[string]map[string]int{}
	for _, file := range []string{p.metricsPath() + ".old", p.metricsPath()} {
		log, err := os.ReadFile(file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for line := range bytes.Lines(log) {
			key, rest, _ := strings.Cut(string(line), " ")
			var counts map[string]int
			if json.Unmarshal([]byte(rest), &counts) != nil {
				continue // its writer was killed
			} else if sums[key] == nil {
				sums[key] = map[string]int{}
			}
			for name, n := range counts {
				sums[key][name] += n
			}
		}
	}
	return sums, nil
}
