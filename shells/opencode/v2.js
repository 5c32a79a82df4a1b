// The hooks and tools of OpenCode 2. It hides MCP tools behind a tool that runs
// JavaScript, so the tools are its own kind.
import { providerID, redirected } from "./provider.js";
import { Sessions, textOf } from "./sessions.js";

/**
 * The parts of its plugin context that are used here.
 * @typedef {(name: string, run: (event: any) => unknown, only?: {providerID: string}) => Promise<unknown>} Hook
 * @typedef {object} Context
 * @property {{directory: string}} location
 * @property {{hook: Hook, transform: (edit: (tools: {add: (tool: object) => void}) => void) => Promise<unknown>}} tool
 * @property {{hook: Hook} & Record<"get" | "context" | "synthetic", (input: object) => Promise<any>>} session
 */

/**
 * @param {import("../relay.js").Program} program
 * @param {Context} context
 * @param {boolean} findsServer
 */
export async function setUpSecondLine(program, { location, tool, session }, findsServer) {
  const sessions = new Sessions(program, {
    folder: location.directory,
    locate: async (sessionID) => {
      const info = await session.get({ sessionID });
      return { parent: info.parentID, folder: info.location?.directory, agent: info.agent };
    },
    warn: (text) => console.warn(text),
  });
  await addTools(sessions, tool);
  await followSessions(sessions, session);
  if (!findsServer) return;
  await session.hook("http.request", async (event) => {
    event.request = await redirected(program, event.request);
  }, { providerID });
}

/**
 * @param {Sessions} sessions
 * @param {Context["tool"]} tool
 */
async function addTools(sessions, tool) {
  await tool.hook("execute.before", ({ sessionID, id, tool, input }) => sessions.beforeTool(sessionID, { id, tool, input }));
  await tool.hook("execute.after", async (event) => {
    const { sessionID, id, tool, input, result, error } = event;
    const failed = Boolean(error ?? result?.metadata?.exit);
    const text = await sessions.afterTool(sessionID, { id, tool, input, failed, text: error?.message ?? textOf(result?.content) });
    if (!text || !result) return;
    const content = typeof result.content === "string" ? [{ type: "text", text: result.content }] : (result.content ?? []);
    event.result = { ...result, content: [...content, { type: "text", text }] };
  });
  const tools = await sessions.tools();
  await tool.transform((editor) => {
    for (const { name, description, schema } of tools) {
      /** @type {(input: unknown, context: {sessionID: string, signal: AbortSignal}) => Promise<{content: unknown}>} */
      const execute = async (input, { sessionID, signal }) => {
        const { text, files } = await sessions.call(sessionID, name, input, signal);
        return { content: files.length > 0 ? [{ type: "text", text }, ...files.map(({ mime, url }) => ({ type: "file", mime, uri: url }))] : text };
      };
      editor.add({ name, description, input: { properties: {}, ...schema }, options: { codemode: false }, execute });
    }
  });
}

/**
 * @param {Sessions} sessions
 * @param {Context["session"]} session
 */
async function followSessions(sessions, session) {
  await session.hook("prompt", async ({ sessionID, prompt }) => {
    const text = await sessions.prompt(sessionID, prompt.text);
    if (text) await session.synthetic({ sessionID, text, resume: false });
  });
  await session.hook("context", async ({ sessionID, system }) => {
    const text = await sessions.standing(sessionID);
    if (text) system.push({ type: "text", text });
  });
  await session.hook("compaction", ({ sessionID }) => sessions.compacted(sessionID));
  await session.hook("experimental.idle", async ({ sessionID }) => {
    /** @type {{type: string, content?: {type: string, text?: string}[]}[]} */
    const messages = await session.context({ sessionID }).catch(() => []);
    const text = await sessions.stop(sessionID, textOf(messages.filter(({ type }) => type === "assistant").at(-1)?.content));
    if (text) await session.synthetic({ sessionID, text });
  });
}
