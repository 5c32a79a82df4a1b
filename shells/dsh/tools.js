// Registers Outrigger's tools as dsh's own.
import { callTool, listTools, messageOf } from "../relay.js";
import { giveWay } from "./names.js";

/** @import { Config, Context, Last, Warn } from "./index.js" */

/**
 * Returns a function that makes dsh's tools follow `outrigger tool list`. It
 * never fails: without a list, the last one stands.
 * @param {Context} ctx
 * @param {Config} config
 * @param {Warn} warn
 * @param {Last} last
 */
export function mountTools(ctx, config, warn, last) {
  /** @type {Map<string, () => void>} by name */
  const removers = new Map();
  let registered = "";

  /** @param {import("../relay.js").Tool} tool */
  function register({ name, description, schema }) {
    try {
      const remover = ctx.tools.register({
        name,
        description,
        parameters: schema,
        output: { schema: { type: "string" }, render: (/** @type {unknown} */ _, /** @type {string} */ text) => [{ type: "text", text }] },
        execute: (/** @type {unknown} */ input, /** @type {any} */ { agent, signal }) =>
          callTool(config, name, input, { conversation: agent?.id, folder: agent?.session.header.cwd, signal }),
      });
      removers.set(name, remover);
    } catch (error) {
      warn(`The tool ${name} was left to another plugin: ${messageOf(error)}`);
    }
  }

  /** @param {string} name */
  function remove(name) {
    removers.get(name)?.();
    return removers.delete(name);
  }

  last(() =>
    giveWay(ctx, ctx.tools, "register", (tool) => {
      if (!remove(tool?.name)) return false;
      warn(`The tool ${tool.name} was left to another plugin, which has that name.`);
      return true;
    }),
  );

  return async function sync() {
    try {
      const tools = await listTools(config);
      if (JSON.stringify(tools) === registered) return;
      registered = JSON.stringify(tools);
      last(() => {
        [...removers.keys()].forEach(remove);
        tools.forEach(register);
      });
    } catch (error) {
      warn(error);
    }
  };
}
