package doctor

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"outrigger/internal/app"
	"outrigger/internal/host"
	"outrigger/internal/host/connect"
)

func (x *examination) hosts(ctx context.Context) {
	var absent []string
	for _, h := range app.Hosts() {
		record := x.connection(h)
		if _, err := exec.LookPath(h.Command); err != nil && record == nil {
			absent = append(absent, h.Command)
			continue
		}
		x.hostVersion(ctx, h)
		if h.Hooks.Decode != nil {
			x.hooks(ctx, h, record)
		}
	}
	if len(absent) == len(app.Hosts()) {
		x.warn("hosts", "no coding agent is on the PATH", "install one, such as with `"+app.Hosts()[0].Install+"`")
	} else if len(absent) > 0 {
		x.ok("hosts", "not installed: %s", strings.Join(absent, ", "))
	}
}

func (x *examination) hostVersion(ctx context.Context, h host.Host) {
	output, err := HostVersion(ctx, h)
	switch version := regexp.MustCompile(`\d+\.\d+[\w.-]*`).FindString(output); {
	case err != nil:
		x.problem(h.Command, err.Error(), "install it, or run `outrigger disconnect "+h.Command+"`")
	case slices.Contains(h.Tested, version):
		x.ok(h.Command, "version %s, as tested", version)
	case len(h.Tested) == 0:
		x.ok(h.Command, "version %s; no version has been tested", cmp.Or(version, "unknown"))
	default:
		x.warn(h.Command, "version "+cmp.Or(version, "unknown")+" has not been tested", "if it misbehaves, install "+strings.Join(h.Tested, " or "))
	}
}

// connection checks that a connected host's settings still say what we wrote.
func (x *examination) connection(h host.Host) *connect.Record {
	check := h.Command + " connection"
	record, err := connect.Load(x.local.Home, h.Command)
	if err != nil {
		x.problem(check, err.Error(), "update Outrigger, or move that file aside and connect again")
	} else if record == nil {
		return nil
	} else if lost := record.Lost(); len(lost) > 0 {
		x.warn(check, "changed or gone: "+strings.Join(lost, "; "), "unless you meant that, run `"+record.Again+"` again")
	} else {
		x.ok(check, "in place")
	}
	return record
}

// hooks runs the hook as the host would, and then looks for proof that the host does.
func (x *examination) hooks(ctx context.Context, h host.Host, record *connect.Record) {
	check := h.Command + " hooks"
	self, _ := os.Executable() // without it, running the hook fails and says so
	since, fix := lastLaunch(x.local.Home, h), "launch it with `outrigger "+h.Command+"`"
	if record != nil {
		self, fix = record.Program, "run `"+record.Again+"` again"
	}
	cmd := exec.CommandContext(ctx, self, "hook", h.Command, "--home", x.local.Home)
	cmd.Stdin = bytes.NewReader(h.Hooks.Shell("outrigger approve doctor"))
	if answer, err := cmd.Output(); err != nil || !bytes.Contains(answer, []byte(`"deny"`)) {
		x.problem(check, fmt.Sprintf("%s did not deny a forbidden call: %s", self, cmp.Or(string(answer), fmt.Sprint(err))), fix)
		return
	}
	store, err := x.local.Conversations()
	if err != nil {
		return // said with the stores
	}
	switch seen, err := store.LastSeen(ctx, h.Command); {
	case err != nil:
		x.problem(check, err.Error(), "run `outrigger stop`, and move conversations.db aside")
	case seen.Before(since.Truncate(time.Second)):
		x.warn(check, "none has fired since it was launched at "+since.Format(time.DateTime),
			"send it a prompt and check again; if none fires, an administrator's settings or an untested version keep it from running hooks")
	case seen.IsZero() && record != nil:
		x.warn(check, "none has fired yet", "restart "+h.Command+", send it a prompt, and check again")
	case seen.IsZero():
		x.ok(check, "ready; it has not been launched through Outrigger yet")
	default:
		x.ok(check, "last fired at %s", seen.Format(time.DateTime))
	}
}

// LaunchMark is the file whose time is that of a host's last launch.
func LaunchMark(home string, h host.Host) string {
	return filepath.Join(home, "launch", h.Command+".launched")
}

func lastLaunch(home string, h host.Host) time.Time {
	if info, err := os.Stat(LaunchMark(home, h)); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

// HostVersion returns what a host prints for --version.
func HostVersion(ctx context.Context, h host.Host) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	output, err := exec.CommandContext(ctx, h.Command, "--version").Output()
	if err != nil {
		return "", fmt.Errorf("`%s --version` failed, so install it with `%s`: %w", h.Command, h.Install, err)
	}
	return string(output), nil
}
