// Applies the models that were chosen outside dsh's picker: by a launch, and by
// an agent for its subagent.
import { AsyncLocalStorage } from "node:async_hooks";
import { messageOf } from "../relay.js";
import { isOurs } from "./picker.js";

/** @import { Context, Selection, Warn } from "./index.js" */

/**
 * Has new conversations start on the launch's model, though dsh has a saved one.
 * A pick of ours is kept in memory: saved, it would break dsh when run without us.
 * @param {Context} ctx
 * @param {Selection | undefined} start
 * @param {Warn} warn
 */
export function mountStart(ctx, start, warn) {
  if (!start) return;
  let current = start;
  ctx.inject(["agentDefaultModel"], (/** @type {Context} */ scope) => {
    try {
      const service = scope.agentDefaultModel;
      const { currentSelection, saveSelection } = service;
      service.currentSelection = () => ({ ...current });
      service.saveSelection = async (/** @type {Selection} */ picked) => {
        current = picked;
        if (!isOurs(picked.provider)) await saveSelection.call(service, picked);
      };
      scope.effect(() => () => Object.assign(service, { currentSelection, saveSelection }));
    } catch (error) {
      warn(`dsh's default model could not be set, so pick ${start.model} yourself: ${messageOf(error)}`);
    }
  });
}

/**
 * Runs a subagent on the model and effort that its parent named, or else on the default.
 * @param {Context} ctx
 * @param {import("./server.js").Server} server
 * @param {Selection | undefined} byDefault
 */
export function mountSubagents(ctx, server, byDefault) {
  /** @type {AsyncLocalStorage<Partial<Selection>>} */
  const named = new AsyncLocalStorage();
  /** @type {Map<string, Partial<Selection>>} by id, since an idle subagent is made anew for its next message */
  const selections = new Map();
  const unchecked = new WeakSet(); // given a model in dsh's own way, as by a workflow

  ctx.on("tools/execute", async (/** @type {any} */ exec, /** @type {() => unknown} */ next) => {
    const { outrigger_model: id, outrigger_effort: effort } = exec.arguments ?? {};
    const model = id && (await server.describe(id, "agent"));
    const selection = model ? { provider: model.provider, model: model.id } : byDefault;
    if (!effort) return named.run({ ...selection }, next);
    await checkEffort(ctx, selection ?? exec.agent.options, effort);
    return named.run({ ...selection, reasoningEffort: effort }, next);
  });

  ctx.on("agent/created", (/** @type {any} */ { agent }) => {
    const { origin, parentSession } = agent.session.header;
    if (origin !== "subagent" || selections.has(agent.id)) return;
    const inherited = ctx.get("agents")?.get(parentSession)?.options ?? agent.options;
    const selection = named.getStore() ?? byDefault;
    if (agent.options.model !== inherited.model) unchecked.add(agent);
    else if (selection) selections.set(agent.id, selection);
  });

  ctx.on("agent/request", async (/** @type {any} */ { agent }, /** @type {() => Promise<Selection>} */ next) => {
    const request = { ...(await next()), ...selections.get(agent.id) };
    if (unchecked.has(agent) && isOurs(request.provider)) await server.describe(request.model, "agent");
    unchecked.delete(agent);
    return request;
  });
}

/**
 * Fails the parent's call, which it can correct, instead of the subagent's first step.
 * @param {Context} ctx
 * @param {Selection} selection
 * @param {string} effort
 */
async function checkEffort(ctx, { provider, model }, effort) {
  const { reasoning } = await ctx.llm.resolveModelInfo(provider, model);
  const levels = reasoning?.efforts.map((/** @type {{id: string}} */ level) => level.id) ?? [];
  if (levels.includes(effort)) return;
  throw new Error(`${model} has no effort "${effort}". Leave outrigger_effort out${levels.length > 0 ? `, or name one of ${levels.join(", ")}` : ""}.`);
}
