// Registers Outrigger's tools as dsh's own.
import { callTool, listTools, messageOf } from "../relay.js";
import { giveWay } from "./names.js";

/** @import { Config, Context, Last, Warn } from "./index.js" */

/**
 * Returns a result's text or, if it has images, its blocks. dsh keeps an image as an attachment.
 * @param {Context} ctx
 * @param {import("../relay.js").Result} result
 */
async function valueOf(ctx, { text, images }) {
  if (!images) return text;
  const blocks = images.map(async ({ type, data }) => {
    try {
      return { type: "image", attachment: await ctx.get("attachments").saveImage({ data: Buffer.from(data, "base64"), mediaType: type }) };
    } catch (error) {
      return { type: "text", text: `(An image is not shown: ${messageOf(error)})` };
    }
  });
  return [{ type: "text", text }, ...(await Promise.all(blocks))];
}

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
        output: { schema: {}, render: (/** @type {unknown} */ _, /** @type {string | object[]} */ value) => (typeof value === "string" ? [{ type: "text", text: value }] : value) },
        execute: async (/** @type {unknown} */ input, /** @type {any} */ { agent, signal }) =>
          valueOf(ctx, await callTool(config, name, input, { conversation: agent?.id, folder: agent?.session.header.cwd, signal })),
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
