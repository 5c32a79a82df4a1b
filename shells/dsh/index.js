// Outrigger's bundle for DeepSeek Harness. It relays models, tools and hooks to
// the outrigger program, which makes every decision.
import { callTool, messageOf, proveHooked, run } from "../relay.js";
import { serveAcp } from "./acp.js";
import { mountConsole } from "./console.js";
import { mountDeletion } from "./deletion.js";
import { mountHooks } from "./hooks.js";
import { mountModels } from "./models.js";
import { afterBoot, giveWay } from "./names.js";
import { Picker } from "./picker.js";
import { mountSearch } from "./search.js";
import { mountStart, mountSubagents } from "./selection.js";
import { Server } from "./server.js";
import { mountSkills } from "./skills.js";
import { mountTools } from "./tools.js";
import { mountVoice } from "./voice.js";

/**
 * @typedef {any} Context dsh's plugin context, whose types are not ours to depend on
 * @typedef {(problem: unknown) => void} Warn tells the user
 * @typedef {(register: () => void) => void} Last runs a registration once other plugins have made theirs
 * @typedef {{provider: string, model: string, reasoningEffort?: string}} Selection
 *
 * @typedef {object} Config
 * @property {string} binary
 * @property {string} [home]
 * @property {import("../relay.js").Program["run"]} [run]
 * @property {boolean} [models] false attaches only tools and hooks
 * @property {string} [small] the model for titles
 * @property {Selection} [subagent] the default for subagents, if not their parent's
 * @property {Selection} [start] set by a launch: the model of new conversations
 */

export const name = "outrigger";
// A service that has gone would keep dsh from booting, so others are looked up when used.
export const inject = ["llm", "tools"];

const longestBootMillis = 10_000;
const mostProblems = 20;

/**
 * An exception here would keep all of dsh from booting, so each part fails alone.
 * @param {Context} ctx
 * @param {Partial<Config>} [given]
 */
export async function apply(ctx, given) {
  const config = { binary: "outrigger", models: true, ...given };
  const problems = new Set();
  /** @type {Warn} */
  const warn = (problem) => {
    const text = messageOf(problem).replace(/^outrigger: /, "").replace(/\p{Cc}+/gu, " ");
    if (!text || problems.has(text)) return;
    if (problems.add(text).size > mostProblems) problems.delete(problems.values().next().value);
    process.stderr.write(`outrigger: ${text}\n`);
  };
  /** @param {() => unknown} mount */
  const attempt = (mount) => Promise.resolve().then(mount).catch(warn);

  const last = afterBoot(ctx, warn);
  const syncTools = mountTools(ctx, config, warn, last);
  const server = new Server(config);
  const parts = [
    () => {
      mountHooks(ctx, config, warn, syncTools);
      proveHooked(config);
    },
    () => last(() => mountCommand(ctx, config, problems, warn)),
    () => last(() => mountConsole(ctx, config, warn)),
    () => last(() => mountDeletion(ctx, config, warn)),
    () => last(() => mountVoice(ctx, config, server, warn)),
    () => mountSearch(ctx, config, warn),
    () => void ctx.inject(["agentPresets"], () => void run(config, ["engine", "dsh", "presets", "--json"]).catch(warn)),
    () => mountSkills(ctx, config, warn),
    syncTools,
  ];
  if (config.models) {
    parts.push(
      () => mountStart(ctx, config.start, warn),
      () => mountSubagents(ctx, server, config.subagent),
      () => mountModels(ctx, config, new Picker(server, warn), last, syncTools),
    );
  }
  // A headless task starts as soon as this returns, and wants its tools and models.
  await Promise.race([Promise.all(parts.map(attempt)), new Promise((resolve) => setTimeout(resolve, longestBootMillis).unref())]);
  if (config.run) serveAcp(ctx).catch(warn);
}

/**
 * @param {Context} ctx
 * @param {Config} config
 * @param {Set<string>} problems
 * @param {Warn} warn
 */
function mountCommand(ctx, config, problems, warn) {
  /** @param {any} invocation */
  async function handler({ agent, signal }) {
    const earlier = [...problems].map((text) => `\nEarlier: ${text}`).join("");
    try {
      const text = (await callTool(config, "outrigger_status", {}, { conversation: agent.id, folder: agent.session.header.cwd, signal })).text;
      return { kind: "success", text: text + earlier };
    } catch (error) {
      return { kind: "error", text: messageOf(error) + earlier };
    }
  }
  ctx.inject(["commands"], (/** @type {Context} */ scope) => {
    try {
      const remove = scope.commands.register({ name, description: "Show Outrigger's routes, cooldowns and problems", handler });
      giveWay(scope, scope.commands, "register", (command) => {
        if (command?.name !== name) return false;
        remove();
        warn(`/${name} was left to another plugin, which has that name.`);
        return true;
      });
    } catch (error) {
      warn(`/${name} was left to another plugin: ${messageOf(error)}`);
    }
  });
}
