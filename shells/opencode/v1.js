// The hooks and tools of OpenCode 1. Its MCP calls do not name their session, so
// the tools are its own kind.
import { Sessions, textOf } from "./sessions.js";

/**
 * @typedef {{client?: any, directory: string}} Input magpie's has no sessions, and calls none of these hooks
 * @typedef {{sessionID: string, callID: string, tool: string, args?: unknown}} ToolInput
 * @typedef {{type: string, text?: string, [field: string]: unknown}} Part
 */

/**
 * @param {import("../relay.js").Program} program
 * @param {Input} input
 */
export async function firstLineHooks(program, { client, directory }) {
  const sessions = new Sessions(program, {
    folder: directory,
    locate: async (id) => ({ parent: (await client.session.get({ path: { id } })).data?.parentID }),
    warn: (message) => void client?.tui?.showToast({ body: { message, variant: "warning" } })?.catch(() => {}),
  });
  return { ...conversationHooks(sessions, client), ...toolHooks(sessions, await sessions.tools()) };
}

/**
 * @param {Sessions} sessions
 * @param {any} client
 */
function conversationHooks(sessions, client) {
  /** @type {Map<string, string>} the agent's last words, in each turn that may yet be continued */
  const turns = new Map();
  return {
    /** @type {(input: {sessionID: string}, output: {message: {id: string, agent?: string}, parts: Part[]}) => Promise<void>} */
    "chat.message": async ({ sessionID }, { message, parts }) => {
      sessions.runsAs(sessionID, message.agent);
      const text = await sessions.prompt(sessionID, textOf(parts));
      turns.set(sessionID, "");
      // Parts are ordered by id, and this one comes straight after the user's last.
      if (text) parts.push({ id: `${parts.at(-1)?.id ?? "prt_"}o`, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    },
    /**
     * An approved plan moves on to another agent with no message of the user's.
     * @type {(input: {sessionID: string, agent: string, message?: {agent?: string}}) => Promise<void>}
     */
    "chat.params": async ({ sessionID, agent, message }) => {
      if (agent === message?.agent) sessions.runsAs(sessionID, agent); // and not the one that writes titles
    },
    /** @type {(input: {sessionID?: string}, output: {system: string[]}) => Promise<void>} */
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const text = sessionID && (await sessions.standing(sessionID));
      // Some models' templates take only one system message.
      if (text) system.push([system.pop(), text].filter(Boolean).join("\n\n"));
    },
    /** @type {(input: {sessionID: string}, output: {text: string}) => Promise<void>} */
    "experimental.text.complete": async ({ sessionID }, { text }) => {
      if (turns.has(sessionID)) turns.set(sessionID, text);
    },
    /** @type {(input: {event: {type: string, properties: any}}) => Promise<void>} */
    event: async ({ event: { type, properties } }) => {
      const id = properties?.sessionID;
      const last = turns.get(id);
      if (type === "session.compacted") {
        sessions.compacted(id);
        turns.set(id, ""); // an overflow was reported as an error, but the turn goes on
      } else if (type === "session.error") {
        turns.delete(id); // it failed, or the user stopped it
      } else if (type === "session.idle" && turns.delete(id)) {
        const text = await sessions.stop(id, last);
        if (text) await client.session.promptAsync({ path: { id }, body: { parts: [{ type: "text", text, synthetic: true }] } });
      }
    },
  };
}

/**
 * @param {Sessions} sessions
 * @param {import("../relay.js").Tool[]} tools
 */
function toolHooks(sessions, tools) {
  const native = tools.map(({ name, description }) => {
    /** @type {(input: unknown, context: {sessionID: string, abort: AbortSignal}) => Promise<unknown>} */
    const execute = async (input, { sessionID, abort }) => {
      const { text, files } = await sessions.call(sessionID, name, input, abort);
      return files.length > 0 ? { output: text, attachments: files.map((file) => ({ type: "file", ...file })) } : text;
    };
    return [name, { description, args: {}, execute }];
  });
  return {
    tool: Object.fromEntries(native),
    /**
     * A schema given as `args` would have every field required.
     * @type {(input: {toolID: string}, output: {jsonSchema?: unknown}) => Promise<void>}
     */
    "tool.definition": async ({ toolID }, output) => {
      const ours = tools.find(({ name }) => name === toolID);
      if (ours) output.jsonSchema = { properties: {}, ...ours.schema };
    },
    /** @type {(input: ToolInput, output: {args: unknown}) => Promise<void>} */
    "tool.execute.before": ({ sessionID, callID, tool }, { args }) => sessions.beforeTool(sessionID, { id: callID, tool, input: args }),
    /** @type {(input: ToolInput, result?: {output?: string, content?: Part[], metadata?: {exit?: number}}) => Promise<void>} */
    "tool.execute.after": async ({ sessionID, callID, tool, args }, result = {}) => {
      const call = { id: callID, tool, input: args, text: textOf(result.output ?? result.content), failed: Boolean(result.metadata?.exit) };
      const text = await sessions.afterTool(sessionID, call);
      if (text && result.content) result.content.push({ type: "text", text }); // an MCP tool's
      else if (text) result.output += `\n\n${text}`;
    },
  };
}
