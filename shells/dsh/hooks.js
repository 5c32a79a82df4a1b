// Relays dsh's seams to Outrigger's hook pipeline.
import { randomUUID } from "node:crypto";
import { hook } from "../relay.js";

/**
 * @import { Config, Context, Warn } from "./index.js"
 * @import { Decision, HookEvent } from "../relay.js"
 * @typedef {(agent: any, event: HookEvent, signal?: AbortSignal) => Promise<Decision>} Decide
 * @typedef {() => Promise<any>} Next the other plugins' say
 */

/**
 * @param {Context} ctx
 * @param {Config} config
 * @param {Warn} warn
 * @param {() => Promise<void>} onPrompt
 */
export function mountHooks(ctx, config, warn, onPrompt) {
  /** @type {Decide} */
  async function decide(agent, event, signal) {
    const header = agent?.session.header ?? {};
    // A conversation that the user forked has a parent too, and is no subagent.
    const parent = header.origin === "subagent" ? header.parentSession : undefined;
    const answer = await hook(config, "dsh", { ...event, conversation: agent?.id, parent, folder: header.cwd, planning: planning(ctx, agent) }, signal);
    if (!signal?.aborted) warn(answer.warning);
    return answer;
  }
  watchTools(ctx, decide);
  watchTurns(ctx, decide, warn, onPrompt);
}

/**
 * Whether dsh's own plan mode is on. On the web its service belongs to the agent's preset.
 * @param {Context} ctx
 * @param {any} agent
 * @returns {boolean | undefined}
 */
export function planning(ctx, agent) {
  const service = agent && (ctx.get("agentPresets")?.serviceFor?.(agent, "planMode") ?? ctx.get("planMode"));
  return service?.get?.(agent).active;
}

/** @param {string} text */
function message(text) {
  // Later versions refuse the plain kind "plugin".
  return { id: randomUUID(), role: "user", content: [{ type: "text", text }], source: { kind: "plugin:outrigger" } };
}

/** @param {any[]} blocks */
export function textOf(blocks) {
  return blocks.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n");
}

/**
 * With no page to ask in, or under the policy "never", dsh refuses by itself and
 * tells the model that the user did.
 * @param {Context} ctx
 * @param {any} agent
 */
export function canAsk(ctx, agent) {
  return Boolean(agent && ctx.get("webServer") && ctx.get("approval")?.effectivePolicy?.(agent.session) === "ask");
}

/**
 * @param {Context} ctx
 * @param {Decide} decide
 */
function watchTools(ctx, decide) {
  /** @param {any} exec */
  const call = (exec) => ({ id: exec.callId, tool: exec.name, input: exec.arguments, can_ask: canAsk(ctx, exec.agent) });

  /** @type {(exec: any, next: Next) => Promise<unknown>} */
  async function before(exec, next) {
    const { decision, reason } = await decide(exec.agent, { event: "before-tool", ...call(exec) }, exec.signal);
    if (decision === "deny") return { kind: "deny", reason };
    const theirs = await next();
    return decision === "ask" && theirs.kind !== "deny" ? { kind: "ask", reason } : theirs;
  }

  /** @type {(exec: any, result: any, next: Next) => Promise<unknown>} */
  async function after(exec, result, next) {
    const { context } = await decide(exec.agent, { event: "after-tool", ...call(exec), text: textOf(result.content), failed: result.isError || Boolean(result.value?.exitCode) }, exec.signal);
    const theirs = await next();
    return context ? { ...theirs, additionalContexts: [...(theirs.additionalContexts ?? []), message(context)] } : theirs;
  }

  ctx.on("tools/pre-execute", before, { prepend: true }); // or another plugin's "allow" would skip it
  ctx.on("tools/post-execute", after);
}

/**
 * @param {Context} ctx
 * @param {Decide} decide
 * @param {Warn} warn
 * @param {() => Promise<void>} onPrompt
 */
function watchTurns(ctx, decide, warn, onPrompt) {
  const started = new WeakSet();
  const compacted = new WeakSet();
  const lastWords = new WeakMap();

  ctx.on("session/event", (/** @type {object} */ session, /** @type {any} */ { type, data }) => {
    if (type === "compaction/end" && !data.error) compacted.add(session);
    if (type === "assistant/message") lastWords.set(session, textOf(data.message.content));
  });

  ctx.on("agent/pre-step", async (/** @type {any} */ { agent, messages, step, signal }, /** @type {Next} */ next) => {
    const theirs = await next();
    if (theirs.kind !== "enter" || (step === 1 && theirs.messages.length === 0)) return theirs; // no step will be taken
    /** @type {HookEvent[]} */
    const events = [];
    if (!started.has(agent)) events.push({ event: "start" });
    if (compacted.delete(agent.session)) events.push({ event: "compacted" });
    started.add(agent);
    const typed = messages.filter((/** @type {any} */ m) => m.source.kind === "user");
    if (typed.length > 0) {
      events.push({ event: "prompt", text: textOf(typed.flatMap((/** @type {any} */ m) => m.content)) });
      await onPrompt();
    }
    const added = [];
    for (const event of events) {
      const { decision, reason, context } = await decide(agent, event, signal);
      if (decision === "deny") {
        warn(reason);
        return { kind: "reject" };
      }
      if (context) added.push(message(context));
    }
    return { ...theirs, messages: [...theirs.messages, ...added] };
  });

  ctx.on("agent/turn-stopping", async (/** @type {any} */ { agent, signal }) => {
    const { decision, reason } = await decide(agent, { event: "stop", text: lastWords.get(agent.session) }, signal);
    if (decision === "continue") agent.steer(message(reason));
  });
}
