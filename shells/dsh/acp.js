// Serves one conversation of dsh's over ACP, when Outrigger runs it as an engine. dsh's own
// server is a separate package in some versions, and cannot be steered.
import { randomUUID } from "node:crypto";
import { Client, promptOf } from "../protocol.js";
import { hostModule } from "./models.js";

/** @import { Context } from "./index.js" */

/** @type {Record<string, string>} */
const kinds = { read: "read", read_image: "read", glob: "search", grep: "search", write: "edit", edit: "edit", bash: "execute", pwsh: "execute" };
/** @type {Record<string, string>} */
const reaches = { "read-only": "read", "workspace-write": "write" };
/** @type {Record<string, string>} */
const stopReasons = { completed: "end_turn", "max-tokens": "max_tokens", blocked: "refusal" };

/** @param {{prompt: {text?: string}[]}} params */
function typed(params) {
  return { id: randomUUID(), role: "user", content: [{ type: "text", text: promptOf(params) }], source: { kind: "user" } };
}

/** @param {Context} ctx */
export async function serveAcp(ctx) {
  await ctx.get("loader")?.await();
  const { installModelSelection } = await hostModule(ctx, "dsh-agent");
  const selection = { current: ctx.get("agentDefaultModel").currentSelection() };
  const client = new Client();
  /** @type {any} */
  let agent;
  const turn = follow(ctx, client, () => agent);

  /** @param {any} params */
  async function open({ sessionId, cwd, _meta }) {
    const options = { agentOptions: { ...selection.current }, setup: (/** @type {Context} */ scope) => void installModelSelection(scope, selection) };
    const agents = ctx.get("agents");
    ({ agent } = await (sessionId ? agents.resume({ ...options, resumeSessionId: sessionId }) : agents.create({ ...options, sessionId: `session-${randomUUID()}`, meta: { cwd } })));
    const { session } = agent;
    if (_meta?.outriggerReach === "read") (await hostModule(ctx, "dsh-sandbox-policy")).setSandboxMode(session, "read-only");
    return { sessionId: agent.id, _meta: { outriggerSandbox: reaches[ctx.get("sandboxPolicy")?.resolve?.({ session }).mode] } };
  }

  await client.serve({
    initialize: () => ({ protocolVersion: 1, agentCapabilities: { sessionCapabilities: { resume: {} }, _meta: { outriggerSteer: true } } }),
    "session/new": open,
    "session/resume": open,
    async "session/set_model"({ modelId }) {
      const { provider, model } = selection.current;
      if (modelId === model) return;
      await ctx.llm.resolveModelInfo(provider, modelId);
      selection.current = { provider, model: modelId };
    },
    async "session/prompt"(params) {
      Object.assign(turn, { reason: {}, usage: { inputTokens: 0, outputTokens: 0 } });
      agent.followup(typed(params));
      await agent.whenIdle();
      await ctx.get("sessions").flush(agent.session);
      if (turn.reason.kind === "error") throw new Error(turn.reason.error.message);
      return { stopReason: stopReasons[turn.reason.kind] ?? "cancelled", usage: turn.usage };
    },
    "session/cancel": () => agent.cancel({ kind: "user" }),
    "_outrigger/steer"(params) {
      const taken = agent.status === "running";
      if (taken) agent.steer(typed(params));
      return { taken };
    },
  });
  ctx.get("appExit")(0);
}

/**
 * Reports what the agent does, and relays its questions. It returns how the turn stands.
 * @param {Context} ctx
 * @param {Client} client
 * @param {() => any} current
 */
function follow(ctx, client, current) {
  const turn = { reason: /** @type {any} */ ({}), usage: { inputTokens: 0, outputTokens: 0 } };
  /** @type {Map<string, object>} by call */
  const diffs = new Map();

  ctx.on("session/event", (/** @type {object} */ session, /** @type {any} */ { type, data }) => {
    if (session !== current()?.session) return;
    const { id } = current();
    if (type === "turn/end") turn.reason = data.reason;
    if (data.chunk?.type === "text-delta") client.say(id, "message", data.chunk.text);
    if (data.chunk?.type === "reasoning-delta") client.say(id, "thought", data.chunk.text);
    if (type === "assistant/message" && data.usage) {
      turn.usage.inputTokens += data.usage.inputTokens + (data.usage.cacheReadTokens ?? 0);
      turn.usage.outputTokens += data.usage.outputTokens;
    }
    if (type === "tool/call") {
      client.update(id, { sessionUpdate: "tool_call", toolCallId: data.callId, title: data.name, kind: kinds[data.name], status: "in_progress", rawInput: parsed(data.arguments) });
    }
    if (type === "tool/result") {
      const { toolCallId, isError, content } = data.message.toolCallId ? data.message : data.message.content[0]; // later versions have the first shape
      const parts = [...content.filter((/** @type {any} */ part) => part.type === "text").map((/** @type {object} */ part) => ({ type: "content", content: part })), diffs.get(toolCallId)];
      diffs.delete(toolCallId);
      client.update(id, { sessionUpdate: "tool_call_update", toolCallId, status: isError ? "failed" : "completed", content: parts.filter(Boolean) });
    }
  });

  ctx.on("tools/post-execute", (/** @type {any} */ exec, /** @type {any} */ { value }, /** @type {() => unknown} */ next) => {
    if (exec.agent === current() && typeof value?.after === "string") diffs.set(exec.callId, { type: "diff", path: value.path, oldText: value.before, newText: value.after });
    return next();
  });

  ctx.on("approval/request", async (/** @type {any} */ { toolName, callId = randomUUID(), reason }) =>
    (await client.permits(current().id, { toolCallId: callId, title: toolName }, reason)) ? "allowed-once" : "rejected",
  );
  return turn;
}

/** @param {string} json as a model wrote it */
function parsed(json) {
  try {
    return JSON.parse(json);
  } catch {
    return json;
  }
}
