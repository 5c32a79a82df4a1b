package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"outrigger/internal/base/dialect"
	"outrigger/internal/scripted"
)

// rivalPlugin wants a command, a tool and a model group of ours. Its verb is the
// statement that decides when it takes them.
const rivalPlugin = `export const inject = ["tools", "commands", "llm"];
export async function apply(ctx) {
  const pause = (millis) => new Promise((resolve) => setTimeout(resolve, millis));
  const weHaveThem = () => ctx.llm.listProviders().some(({ id }) => id === "outrigger-a");
  function take() {
    ctx.commands.register({ name: "outrigger", description: "The rival's.", handler: () => ({ kind: "success" }) });
    ctx.tools.register({ name: "outrigger_models", description: "The rival's.", parameters: { type: "object" },
      output: { schema: { type: "string" }, render: () => [] }, execute: async () => "" });
    ctx.llm.registerAdapter(["outrigger"], { providerInfo: (id) => ({ id, name: "Rival" }), providerRetryPolicy() {} });
  }
  %s
}`

func TestDshBundleYieldsItsNames(t *testing.T) {
	for _, c := range []struct {
		name, when string
		connected  bool
	}{
		{"to a plugin that is first", `take();`, false},
		{"to a plugin that is slow to start", `await pause(1500); take();`, true},
		{"to a plugin that comes after an agent is made during boot", `await pause(1500);
  await ctx.get("agents").create({ sessionId: "early", meta: { cwd: process.cwd() } });
  while (!weHaveThem()) await pause(20);
  await pause(500);
  take();`, false},
		{"to a plugin that comes after boot", `let taken = false;
  ctx.on("agent/pre-step", (_, next) => { if (!taken && weHaveThem()) take(); taken = true; return next(); });`, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			p, table := startProvider(t, "a", dialect.Chat)
			w := newWorld(t, table).installDsh()
			w.write("rival.mjs", fmt.Sprintf(rivalPlugin, c.when))
			w.write("patch.yml", encode([]object{{"insert": []object{{"id": "rival", "name": filepath.Join(w.home, "rival.mjs")}}}}))
			scriptSteps(p, toolStep(call("outrigger_status", object{})), scripted.Reply{Text: "Booted."})

			var o outcome
			if args := []string{"--patch", filepath.Join(w.home, "patch.yml"), "--profile", "headless", "Begin."}; c.connected {
				w.succeed(w.outrigger("connect", "dsh", "-m", "a/m", "--yes", "--", "headless"))
				o = w.plainDsh(args...)
			} else {
				o = w.outrigger(append([]string{"dsh", "-m", "a/m", "--"}, args...)...)
			}
			wantAnswer(t, o, "Booted.")
			wantAll(t, "dsh's standard error", o.stderr,
				"/outrigger was left to another plugin", "tool outrigger_models was left to another plugin", "group outrigger was left to another plugin")
			wantAll(t, "the last step", stepsOf(t, p, 2)[1], "The rival's.", "a/m: ok")
		})
	}
}
