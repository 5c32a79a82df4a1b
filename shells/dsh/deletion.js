// Deletes a conversation, which dsh itself can only archive.
import { rm } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { json } from "node:stream/consumers";
import { messageOf, run } from "../relay.js";
import { fromOwnPage } from "./console.js";

/**
 * @import { IncomingMessage, ServerResponse } from "node:http"
 * @import { Config, Context, Warn } from "./index.js"
 */

/**
 * @param {Context} ctx
 * @param {Config} config
 * @param {Warn} warn
 */
export function mountDeletion(ctx, config, warn) {
  ctx.inject(["webServer", "agents", "sessionPersistence", "workspaceRegistry"], (/** @type {Context} */ scope) => {
    try {
      const close = keepHandles(scope);
      /** @type {(request: IncomingMessage, response: ServerResponse) => Promise<void>} */
      const handler = async (request, response) => {
        const problem = await named(request).then((id) => remove(scope, config, close, id)).catch(messageOf);
        response.writeHead(problem ? 400 : 200, { "content-type": "text/plain; charset=utf-8", "x-content-type-options": "nosniff" }).end(problem);
      };
      scope.effect(() => scope.webServer.register({ kind: "prefix", path: "/outrigger/delete", handler }));
    } catch (error) {
      warn(`Conversations cannot be deleted from inside dsh: ${messageOf(error)}`);
    }
  });
}

/**
 * Returns the conversation that a request names, if it comes from dsh's own page.
 * @param {IncomingMessage} request
 */
async function named(request) {
  if (request.method !== "POST" || !fromOwnPage(request)) {
    throw new Error("A conversation is deleted only from dsh's own page, on the machine that it runs on.");
  }
  const { id } = /** @type {any} */ (await json(request));
  if (!id || typeof id !== "string") throw new Error("No conversation was named.");
  return id;
}

/**
 * Only whoever made an agent can close it, and the page's server drops that right.
 * @param {Context} scope
 * @returns {(id: string) => Promise<void>} closes a conversation, if it is live
 */
function keepHandles(scope) {
  const { agents } = scope;
  const handles = new Map();
  for (const method of ["create", "resume"]) {
    const theirs = agents[method];
    agents[method] = async function (/** @type {unknown[]} */ ...args) {
      const handle = await theirs.apply(this, args);
      handles.set(handle.agent.id, handle);
      return handle;
    };
    scope.effect(() => () => void (agents[method] = theirs));
  }
  scope.on("agent/disposed", (/** @type {any} */ { agent }) => void handles.delete(agent.id));
  return async (id) => {
    await handles.get(id)?.dispose();
    if (agents.get(id)) throw new Error("This conversation is open, and cannot be closed from here. Restart dsh, and delete it then.");
  };
}

/**
 * Removes a conversation with its subagents' and its engines'. One that has gone is no error.
 * @param {Context} scope
 * @param {Config} config
 * @param {(id: string) => Promise<void>} close
 * @param {string} id
 */
async function remove(scope, config, close, id) {
  const { sessionPersistence: logs, workspaceRegistry: registry } = scope;
  await close(id);
  await run(config, ["engine", "dsh", "forget", "--json", "--", id]);
  await logs.load(id).catch(() => {}); // which waits for its last writes
  const headers = await logs.list();
  const header = headers.find((/** @type {any} */ h) => h.id === id);
  for (const child of headers.filter((/** @type {any} */ h) => h.parentSession === id && h.origin === "subagent")) await remove(scope, config, close, child.id);
  if (header) {
    const place = logs.locate(header);
    if (place?.kind !== "jsonl") throw new Error("dsh keeps this conversation in a store that Outrigger does not know.");
    await registry.archiveSession(id); // which takes its row from every open page
    await rm(basename(dirname(place.path)) === id ? dirname(place.path) : place.path, { recursive: true, force: true });
  }
  for (const workspace of registry.list()) await workspace.detachSession(id);
}
