package conflict

import (
	"context"
	"fmt"
	"slices"
	"time"

	"outrigger/internal/base/config"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/host"
)

// A Repair is what to do at one boot of dsh.
type Repair struct {
	Disable []Plugin    `json:"disable"`
	Notices []string    `json:"notices"`
	Files   []host.File `json:"-"` // the record
}

// Plan decides a boot's repair, by the settings in Outrigger's home. It changes
// nothing, and a failure is only a notice: dsh then boots as it would without us.
func Plan(ctx context.Context, home string, p Profile) (repair Repair) {
	var report Report
	settings, err := config.Load(home)
	if err == nil && settings.Features.ConflictProtection && !p.stock() {
		report, err = Scan(ctx, p, true)
	}
	if err != nil {
		return Repair{Notices: []string{fmt.Sprintf("dsh's plugins were not checked for conflicts: %v", err)}}
	}
	for _, c := range report.Conflicts {
		if c.Outcome != Possible {
			repair.Notices = append(repair.Notices, c.Notice()+" See `outrigger conflicts`.")
		}
		if c.Outcome == Disabled && !slices.Contains(repair.Disable, c.Later) {
			repair.Disable = append(repair.Disable, c.Later)
		}
	}
	if repair.Files, err = report.Record(home, p, time.Now()); err != nil {
		repair.Notices = append(repair.Notices, err.Error())
	}
	return repair
}

// Protect adds to a launch of dsh an overlay that disables the later plugin of each
// conflict. It goes after the user's overlays, since a patch reaches only earlier rows.
func Protect(r host.Request, dshHome string, launch host.Launch) (host.Launch, error) {
	p, own := Booted(dshHome, launch.Args)
	if p.Name == "" {
		return launch, nil
	}
	p.Overlays = slices.DeleteFunc(p.Overlays, func(path string) bool { // ours, which is not written yet
		return slices.ContainsFunc(launch.Files, func(f host.File) bool { return f.Path == path })
	})
	repair := Plan(context.Background(), r.Home, p)
	launch.Files, launch.Notices = append(launch.Files, repair.Files...), append(launch.Notices, repair.Notices...)
	if len(repair.Disable) == 0 {
		return launch, nil
	}
	var patches []host.Object
	for _, plugin := range repair.Disable {
		patches = append(patches, host.Object{"id": plugin.ID, "name": plugin.Module, "disabled": true})
	}
	data, err := host.Encode(patches)
	overlay := r.JSONFile("dsh-conflicts", data)
	launch.Files = append(launch.Files, overlay)
	launch.Args = slices.Concat(launch.Args[:own], []string{"--patch", overlay.Path}, launch.Args[own:])
	return launch, err
}

const load = `process.getBuiltinModule("module").createRequire(ctx.baseUrl)`

// PackagedProgram is an expression of dsh's for the program that came with our bundle.
const PackagedProgram = load + `("` + ownBundle + `/program.cjs")`

// Gate returns the "disabled" field of our bundle's row, which protects a dsh that
// we did not launch. It is always false. dsh imports all rows at once, and evaluating
// this field is the only thing that it does for a bundle before any of them can start.
func Gate(r host.Request) host.Object {
	quote := func(s string) string { return `"` + string(rawjson.Quote(s)) + `"` }
	binary := quote(r.Self)
	if r.Self == "" {
		binary = PackagedProgram
	}
	const script = `try { ` + load + `("%s/conflicts.js").protect(ctx, {binary: %s, home: %s}) } ` +
		`catch (error) { process.emitWarning("outrigger: dsh's plugins were not checked for conflicts: " + error) } false`
	return host.Object{"__jsExpr": fmt.Sprintf(script, ownBundle, binary, quote(r.Home))}
}
