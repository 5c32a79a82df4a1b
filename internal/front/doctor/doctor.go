// Package doctor checks an installation, and says how to fix what is wrong.
package doctor

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"outrigger/internal/app"
	"outrigger/internal/base/config"
	"outrigger/internal/base/store"
	"outrigger/internal/front/admin"
	"outrigger/internal/front/daemon"
)

// A Finding is the result of one check.
type Finding struct {
	Check  string `json:"check"`
	Result string `json:"result"` // ok, warning or problem
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitzero"`
}

// An examination gathers findings.
type examination struct {
	server   func(context.Context) (*daemon.Client, error)
	local    *app.Local
	findings []Finding
}

func (x *examination) ok(check, format string, args ...any) {
	x.findings = append(x.findings, Finding{Check: check, Result: "ok", Detail: fmt.Sprintf(format, args...)})
}

func (x *examination) warn(check, detail, fix string) {
	x.findings = append(x.findings, Finding{check, "warning", detail, fix})
}

func (x *examination) problem(check, detail, fix string) {
	x.findings = append(x.findings, Finding{check, "problem", detail, fix})
}

// Examine runs every check. It asks no model, so it spends nothing.
func Examine(ctx context.Context, local *app.Local, server func(context.Context) (*daemon.Client, error)) []Finding {
	x := &examination{local: local, server: server}
	x.settings()
	x.stores(ctx)
	x.guard()
	x.checkpoints(ctx)
	x.gateway(ctx)
	x.hosts(ctx)
	x.engines(ctx)
	x.conflicts(ctx)
	x.skills()
	return x.findings
}

func (x *examination) settings() {
	if _, err := x.local.Settings(); err != nil {
		x.problem("settings", err.Error(), "correct that line; `outrigger config check` lists every mistake")
	} else {
		x.ok("settings", "%s", config.Path(x.local.Home))
	}
}

func (x *examination) stores(ctx context.Context) {
	before := len(x.findings)
	const fix = "check the folder's permissions and free space; if the file is damaged, run `outrigger stop` and move it aside"
	if _, err := x.local.Conversations(); err != nil {
		x.problem("stores", err.Error(), fix)
	}
	entries, _ := os.ReadDir(x.local.Home) // if it cannot be read, that has just been said
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".db" {
			if err := store.Check(ctx, filepath.Join(x.local.Home, entry.Name())); err != nil {
				x.problem("stores", err.Error(), fix)
			}
		}
	}
	memories, _ := fs.Glob(os.DirFS(x.local.Home), "memory/*/memory.db") // the pattern is sound
	for _, name := range memories {
		if err := store.Check(ctx, filepath.Join(x.local.Home, name)); err != nil {
			x.problem("stores", err.Error(), "run `outrigger memory restore FILE` in that project")
		}
	}
	if len(x.findings) == before {
		x.ok("stores", "sound, in %s", x.local.Home)
	}
}

// guard opens what the guard needs here. Without it, every tool call is denied.
func (x *examination) guard() {
	if _, err := x.local.Settings(); err != nil {
		return // said with the settings
	}
	folder, _ := os.Getwd() // without one, the user's own rules are still checked
	_, err := x.local.Guard(folder)
	if err == nil {
		_, err = x.local.Plans().List()
	}
	if err != nil {
		x.problem("guard", err.Error(), "mend that file or its permissions, or move it aside; until then tool calls are denied")
	} else {
		x.ok("guard", "its rules and state can be read")
	}
}

func (x *examination) checkpoints(ctx context.Context) {
	s, err := x.local.Checkpoints()
	if err != nil {
		return // said with the settings
	}
	projects, problems := s.Check(ctx)
	for _, err := range problems {
		x.problem("checkpoints", err.Error(), "check the folder's permissions and free space; if the file is damaged, move it aside, and that project's checkpoints start afresh")
	}
	if problems == nil {
		x.ok("checkpoints", "sound; projects saved: %d", projects)
	}
}

// gateway starts the server if need be, which tests the port, and has it ask each
// provider for its models.
func (x *examination) gateway(ctx context.Context) {
	var status admin.Status
	var providers []admin.Provider
	client, err := x.server(ctx)
	for _, call := range []struct {
		op      string
		in, out any
	}{{admin.OpModels, admin.Listing{Refresh: true}, new(admin.Models)}, {admin.OpProviders, nil, &providers}, {admin.OpStatus, nil, &status}} {
		if err == nil {
			err = client.Call(ctx, call.op, call.in, call.out)
		}
	}
	if err != nil {
		x.problem("server", err.Error(), "mend that, then run `outrigger serve` to watch it start")
		return
	}
	x.ok("server", "version %s at %s", status.Version, status.URL)
	if status.Store != "" {
		x.problem("shared store", status.Store, "start it, or correct the address that shared.store_env names and run `outrigger stop`")
	}
	for _, p := range providers {
		switch check := "provider " + p.Name; {
		case p.PlanLapsed:
			x.warn(check, "it has a key that you have not said the plan of, so its models count as paid",
				"run `outrigger provider add "+p.Name+" --price free --yes`, or with paid")
		case p.Blocked != "" && p.Configured:
			x.warn(check, "it is not in use", p.Blocked)
		case p.Blocked != "":
		case p.Problem != "":
			x.problem(check, p.Problem, "check the network, the address and the key, then run `outrigger provider test "+p.Name+"`")
		case p.Listed.IsZero():
			x.ok(check, "%d models; it has no directory, so only `outrigger provider test %s` can reach it", p.Models, p.Name)
		default:
			x.ok(check, "reachable, with %d models", p.Models)
		}
	}
	if status.Unserved != "" {
		x.problem("default model", status.Unserved, "run `outrigger setup`, or `outrigger config set default_model NAME`")
	} else {
		x.ok("default model", "%s", status.Model)
	}
}
