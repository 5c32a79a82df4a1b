// Registers Outrigger's tools as dsh's own.
import { callTool, listTools, messageOf } from "../relay.js";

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
  /** @type {(() => void)[]} */
  let removers = [];
  let registered = "";

  /** @param {import("../relay.js").Tool} tool */
  function register({ name, description, schema }) {
    try {
      return ctx.tools.register({
        name,
        description,
        parameters: schema,
        output: { schema: { type: "string" }, render: (/** @type {unknown} */ _, /** @type {string} */ text) => [{ type: "text", text }] },
        execute: (/** @type {unknown} */ input, /** @type {any} */ { agent, signal }) =>
          callTool(config, name, input, { conversation: agent?.id, folder: agent?.session.header.cwd, signal }),
      });
    } catch (error) {
      warn(`The tool ${name} was left to another plugin: ${messageOf(error)}`);
      return () => {};
    }
  }

  return async function sync() {
    try {
      const tools = await listTools(config);
      if (JSON.stringify(tools) === registered) return;
      registered = JSON.stringify(tools);
      last(() => {
        for (const remove of removers) remove();
        removers = tools.map(register);
      });
    } catch (error) {
      warn(error);
    }
  };
}
