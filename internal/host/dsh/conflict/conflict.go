// Package conflict finds plugins in a dsh profile that register the same name,
// which keeps dsh from booting, and decides which of them to disable.
//
// It composes the profile's rows as dsh does, and parses each row's JavaScript
// without running it. A missed conflict leaves dsh as it would be without us, while
// a false one would cost the user a plugin, so only what is certain is repaired.
package conflict

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// patience bounds a whole scan.
const patience = 10 * time.Second

// A Resource is a name that only one plugin may register.
type Resource struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// The kinds of resource.
const (
	Tool     = "tool"
	Command  = "command"
	Provider = "provider"
	Route    = "route"
	Settings = "settings namespace"
	Slot     = "slot"
	RowID    = "row id"
)

// A Plugin is one row of a profile.
type Plugin struct {
	ID     string `json:"id"`
	Module string `json:"module"`
	Source string `json:"source"` // the bundle or patch file that added it
}

func (p Plugin) String() string {
	if p.ID == "" || p.ID == p.Module {
		return fmt.Sprintf("%q", p.Module)
	}
	return fmt.Sprintf("%q (row %q)", p.Module, p.ID)
}

// An Outcome says what becomes of the later plugin of a conflict.
type Outcome string

// The outcomes.
const (
	Disabled Outcome = "disabled"
	Stuck    Outcome = "stuck"    // it is not disabled: protection is off, or no patch can name it
	Possible Outcome = "possible" // it is left on, since one of the two registers only sometimes
)

// A Conflict is two plugins that register one resource.
type Conflict struct {
	Resource Resource  `json:"resource"`
	Earlier  Plugin    `json:"earlier"`
	Later    Plugin    `json:"later"`
	Outcome  Outcome   `json:"outcome"`
	Since    time.Time `json:"since,omitzero"` // the first boot that was repaired
}

// Notice says what clashes and what is done about it.
func (c Conflict) Notice() string {
	if c.Resource.Kind == RowID {
		return fmt.Sprintf("%q and %q both add a row with the id %q, so dsh cannot boot.", c.Earlier.Source, c.Later.Source, c.Resource.Name)
	}
	clash := fmt.Sprintf("the %s %q, which belongs to %s", c.Resource.Kind, c.Resource.Name, c.Earlier)
	switch c.Outcome {
	case Disabled:
		return fmt.Sprintf("The dsh plugin %s is disabled: it also registers %s.", c.Later, clash)
	case Possible:
		return fmt.Sprintf("The dsh plugin %s may also register %s.", c.Later, clash)
	default:
		return fmt.Sprintf("The dsh plugin %s also registers %s, so dsh may not boot.", c.Later, clash)
	}
}

// A Report is what a scan of one profile found.
type Report struct {
	Profile   string     `json:"profile"`
	Protected bool       `json:"protected"`
	Plugins   int        `json:"plugins"` // how many were scanned
	Names     int        `json:"names"`   // how many they register
	Conflicts []Conflict `json:"conflicts"`
	Skipped   []string   `json:"skipped"` // what could not be read, and why
}

// Summary counts what the scan found.
func (r Report) Summary() string {
	return fmt.Sprintf("plugins %d, names %d, conflicts %d", r.Plugins, r.Names, len(r.Conflicts))
}

// Fix says how to end one of the report's conflicts.
func (r Report) Fix(c Conflict) string {
	switch {
	case c.Resource.Kind == RowID:
		return "remove one of the two, or give its row another id"
	case c.Outcome == Stuck && !r.Protected:
		return "remove or disable one of the two, or run `outrigger config set features.conflict_protection true`"
	case c.Outcome == Stuck:
		return "remove one of the two, or give the later row an id of its own so that it can be disabled"
	}
	return "to choose between them, remove one with `dsh plugin --profile " + r.Profile + " remove`, or disable its row in cordis.patch.yml"
}

// Scan finds a profile's conflicts. With protect, a plugin that is to be disabled
// owns nothing, and so clashes with none after it.
func Scan(ctx context.Context, p Profile, protect bool) (Report, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	type result struct {
		report Report
		err    error
	}
	done := make(chan result, 1)
	go func() { // a parser cannot be interrupted, so it is left to finish its file
		report, err := scan(ctx, p, protect)
		done <- result{report, err}
	}()
	select {
	case r := <-done:
		return r.report, r.err
	case <-ctx.Done():
		return Report{}, fmt.Errorf("reading the plugins of dsh's profile %q: %w", p.Name, ctx.Err())
	}
}

func scan(ctx context.Context, p Profile, protect bool) (Report, error) {
	entries, clashes, err := p.entries()
	if err != nil {
		return Report{}, err
	}
	// Without a web server, what waits for one is never registered.
	web := slices.ContainsFunc(entries, func(e entry) bool { return e.Module == webServer })
	found := make([]findings, len(entries))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, e := range entries {
		// The browser loads a package once, however many rows name it.
		browser := web && !slices.ContainsFunc(entries[:i], func(other entry) bool { return other.Module == e.Module })
		group.Go(func() error {
			found[i] = p.read(ctx, e.Module, browser)
			if !web {
				found[i].claims = slices.DeleteFunc(found[i].claims, func(c claim) bool { return c.Kind == Route })
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return Report{}, err
	}
	report := Report{Profile: p.Name, Protected: protect, Plugins: len(entries), Conflicts: clashes}
	report.arbitrate(entries, found)
	return report, nil
}

// arbitrate gives each resource to the first entry that is sure to register it.
func (r *Report) arbitrate(entries []entry, found []findings) {
	type owner struct {
		Plugin
		certain bool
	}
	owners := map[Resource]owner{}
	for i, e := range entries {
		r.Names += len(found[i].claims)
		r.Skipped = append(r.Skipped, found[i].skipped...)
		var conflicts []Conflict
		for _, c := range found[i].claims {
			first, taken := owners[c.Resource]
			if !taken {
				continue
			}
			outcome := Disabled
			if !first.certain || !c.certain || !e.certain {
				outcome = Possible
			} else if !r.Protected || !e.addressable {
				outcome = Stuck
			}
			conflicts = append(conflicts, Conflict{Resource: c.Resource, Earlier: first.Plugin, Later: e.Plugin, Outcome: outcome})
		}
		if repairs := with(conflicts, Disabled); len(repairs) > 0 {
			r.Conflicts = append(r.Conflicts, repairs...)
			continue
		}
		r.Conflicts = append(r.Conflicts, conflicts...)
		for _, c := range found[i].claims {
			certain := c.certain && e.certain
			if first, taken := owners[c.Resource]; !taken || certain && !first.certain {
				owners[c.Resource] = owner{e.Plugin, certain}
			}
		}
	}
}

func with(conflicts []Conflict, outcome Outcome) []Conflict {
	return slices.DeleteFunc(slices.Clone(conflicts), func(c Conflict) bool { return c.Outcome != outcome })
}
