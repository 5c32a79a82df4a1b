package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"outrigger/internal/base/dialect"
	"outrigger/internal/scripted"
)

// addClashingPlugin installs a bundle whose tool "lookup" comes from a local import.
// It leaves a file named after itself in the home when it starts.
func (w *world) addClashingPlugin(profile, name string) {
	w.t.Helper()
	dir := "plugins/" + name + "/"
	w.write(dir+"package.json", encode(object{
		"name": name, "version": "1.0.0", "type": "module", "exports": object{".": "./index.js", "./package.json": "./package.json"},
		"dsh": object{"bundle": object{"patch": "./cordis.patch.yml"}},
	}))
	w.write(dir+"cordis.patch.yml", fmt.Sprintf("- insert:\n    - { id: %s, name: %[1]s }\n", name))
	w.write(dir+"index.js", fmt.Sprintf(`import { writeFileSync } from "node:fs";
import { addTool } from "./tool.js";
export const inject = ["tools"];
export function apply(ctx) {
  writeFileSync(%q, "");
  addTool(ctx);
}`, filepath.Join(w.home, name)))
	w.write(dir+"tool.js", fmt.Sprintf(`export function addTool(ctx) {
  ctx.tools.register({ name: "lookup", description: "Offered by %s", parameters: { type: "object", properties: {} },
    output: { schema: { type: "string" }, render: (_, text) => [{ type: "text", text }] }, execute: async () => "found" });
}`, name))
	w.succeed(w.plainDsh("plugin", "--profile", profile, "add", "file:"+filepath.Join(w.home, dir)))
}

func (w *world) succeed(o outcome) outcome {
	w.t.Helper()
	if o.err != nil {
		w.t.Fatal(o)
	}
	return o
}

// wantStarted checks which of the two plugins have started since it was last called.
func (w *world) wantStarted(want string) {
	w.t.Helper()
	var got []string
	for _, name := range []string{"first", "second"} {
		if os.Remove(filepath.Join(w.home, name)) == nil {
			got = append(got, name)
		}
	}
	if strings.Join(got, " ") != want {
		w.t.Errorf("%q started, want %q", got, want)
	}
}

func (w *world) contents(pattern string) string {
	w.t.Helper()
	paths, err := filepath.Glob(filepath.Join(w.home, pattern))
	if err != nil || len(paths) == 0 {
		w.t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	var all []byte
	for _, path := range paths {
		data, err := os.ReadFile(path)
		must(w.t, err)
		all = append(all, data...)
	}
	return string(all)
}

const conflictNotice = `The dsh plugin "second" is disabled: it also registers the tool "lookup", which belongs to "first".`

func clashingWorld(t *testing.T, profile string) (*world, *scripted.Provider) {
	p, settings := startProvider(t, "a", dialect.Chat)
	p.Answer = func(scripted.Request) scripted.Reply { return scripted.Reply{Text: "Booted"} }
	w := newWorld(t, settings).installDsh()
	w.addClashingPlugin(profile, "first")
	w.addClashingPlugin(profile, "second")
	return w, p
}

func wantFailedBoot(t *testing.T, o outcome) {
	t.Helper()
	if o.err == nil || !strings.Contains(o.stderr, `tool "lookup" is already registered`) {
		t.Fatalf("want dsh to refuse the duplicate:\n%v", o)
	}
}

func TestConflictIsRepairedAtLaunch(t *testing.T) {
	w, p := clashingWorld(t, "headless")
	const usersFiles = ".dsh/profiles/headless/*.*.yml"
	before := w.contents(usersFiles) + w.contents(".dsh/profiles/headless/package.json")
	wantAll(t, "the list", w.succeed(w.outrigger("conflicts")).stdout, conflictNotice)
	w.wantStarted("")

	w.succeed(w.outrigger("config", "set", "features.conflict_protection", "false"))
	wantFailedBoot(t, w.dshTask("Hello"))
	w.wantStarted("first second")

	w.succeed(w.outrigger("config", "set", "features.conflict_protection", "true"))
	o := w.dshTask("Hello")
	wantAnswer(t, o, "Booted")
	w.wantStarted("first")
	wantAll(t, "the notice", o.stderr, conflictNotice)
	wantAll(t, "the request", stepsOf(t, p, 1)[0], "Offered by first")
	wantAll(t, "the record", w.contents(".outrigger/conflicts/*"), `"first"`, `"second"`, `"lookup"`)
	if after := w.contents(usersFiles) + w.contents(".dsh/profiles/headless/package.json"); after != before {
		t.Errorf("the profile was changed from\n%s\nto\n%s", before, after)
	}

	w.succeed(w.plainDsh("plugin", "--profile", "headless", "remove", "first"))
	wantAnswer(t, w.dshTask("Hello"), "Booted")
	w.wantStarted("second")
	wantAll(t, "the record", w.contents(".outrigger/conflicts/*"), `"repairs": []`)
}

func TestConflictIsRepairedUnderPlainDsh(t *testing.T) {
	w, p := clashingWorld(t, "headless")
	wantFailedBoot(t, w.plainDsh("--profile", "headless", "Hello"))
	w.wantStarted("first second")

	w.succeed(w.outrigger("connect", "dsh", "--yes", "--", "headless")) // after the two, so that its row is the last
	o := w.plainDsh("--profile", "headless", "Hello")
	wantAnswer(t, o, "Booted")
	w.wantStarted("first")
	wantAll(t, "the notice", o.stderr, conflictNotice)
	wantAll(t, "the request", stepsOf(t, p, 1)[0], "Offered by first", "outrigger_status")
	wantAll(t, "the record", w.contents(".outrigger/conflicts/*"), `"second"`)

	if o := w.succeed(w.dshTask("Hello")); strings.Count(o.stderr, conflictNotice) != 1 {
		t.Errorf("want one notice from a launch of a connected dsh:\n%v", o)
	}
	w.succeed(w.outrigger("config", "set", "features.conflict_protection", "false"))
	wantFailedBoot(t, w.plainDsh("--profile", "headless", "Hello"))
}

func TestConflictIsRepairedUnderPlainDshWeb(t *testing.T) {
	_, settings := startProvider(t, "a", dialect.Chat)
	w := newWorld(t, settings).installDsh()
	w.succeed(w.outrigger("connect", "dsh", "--yes", "--", "web")) // before the two
	w.addClashingPlugin("web", "first")
	w.addClashingPlugin("web", "second")

	ctx, cancel := context.WithTimeout(t.Context(), w.patience)
	defer cancel()
	output, url := w.background(w.command(ctx, filepath.Join(w.home, "bin", "dsh"), "web", "--no-open", "--port", "0")), ""
	for url == "" {
		line, err := output.ReadString('\n')
		must(t, err)
		url = regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(line)
	}
	response, err := http.Get(url)
	must(t, err)
	must(t, response.Body.Close())
	if response.StatusCode != http.StatusOK {
		t.Errorf("dsh answered %s", response.Status)
	}
	w.wantStarted("first")

	// dsh composes its rows afresh when the user's patch changes, and the repair holds.
	reloaded := filepath.Join(w.home, "reloaded")
	w.write(".dsh/profiles/web/probe.mjs", fmt.Sprintf(`import { writeFileSync } from "node:fs";
export function apply(ctx) { setTimeout(() => ctx.get("loader").await().then(() => writeFileSync(%q, ""))); }`, reloaded))
	for os.Remove(reloaded) != nil {
		must(t, ctx.Err())
		w.write(".dsh/profiles/web/cordis.patch.yml", "- insert: [{ id: probe, name: ./probe.mjs }]\n") // dsh may not be watching yet
		time.Sleep(time.Second)
	}
	w.wantStarted("")
}

func TestConflictScanPassesStockProfiles(t *testing.T) {
	w := newWorld(t).installDsh()
	for profile, names := range map[string]float64{"web": 100, "headless": 30} {
		var reports any
		o := w.succeed(w.outrigger("conflicts", "--json", "--profile", profile))
		must(t, json.Unmarshal([]byte(o.stdout), &reports))
		if found, _ := at(reports, 0, "names").(float64); found < names || len(list(at(reports, 0, "conflicts")))+len(list(at(reports, 0, "skipped"))) > 0 {
			t.Errorf("want at least %v names, no conflict and nothing skipped:\n%v", names, o)
		}
	}
}
