package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"outrigger/internal/base/dialect"
	"outrigger/internal/scripted"
)

// magpieStandIn is not magpie. It uses a plugin as magpie's documentation says
// that magpie does: the config hook, a sign-in, the models, and the loader's fetch.
const magpieStandIn = `
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
const dir = readFileSync("added.txt", "utf8").trim();
const hooks = await (await import(pathToFileURL(dir + "/index.js"))).Outrigger({ directory: process.cwd() });
const config = {};
await hooks.config(config);
const provider = config.provider[hooks.auth.provider];
provider.models["only/gone"] = {};
const { baseURL, fetch } = await hooks.auth.loader();
const body = JSON.stringify({ model: "only/m", messages: [{ role: "user", content: "Say it." }] });
const init = { method: "POST", body, headers: { authorization: "Bearer stale", "content-type": "application/json" } };
for (const reply of [await fetch(baseURL + "/chat/completions", init), await fetch(new Request(baseURL + "/chat/completions", init))]) {
  console.log((await reply.json()).choices[0].message.content);
}
console.log((await (await hooks.auth.methods[0].authorize()).callback()).type);
console.log(Object.keys(await hooks.provider.models(provider)).filter((id) => id.startsWith("only/")).join());
`

func TestPluginServesModelsToAStandInForMagpie(t *testing.T) {
	t.Parallel()
	node, err := exec.LookPath("node")
	must(t, err)
	p, table := startProvider(t, "only", dialect.Chat)
	w := newWorld(t, table)
	w.write("bin/magpie", "#!/bin/sh\necho \"$3\" > added.txt\n")
	must(t, os.Chmod(filepath.Join(w.home, "bin", "magpie"), 0o700))
	w.mustRun("connect", "magpie", "--yes")
	w.mustRun("token", "rotate")
	w.mustRun("stop") // it comes back on another port

	p.Queue(scripted.Reply{Text: "one"}, scripted.Reply{Text: "two"})
	if got := w.run(node, "--input-type=module", "-e", magpieStandIn); got.stdout != "one\ntwo\nsuccess\nonly/m\n" {
		t.Errorf("the stand-in gave %v", got)
	}
}
