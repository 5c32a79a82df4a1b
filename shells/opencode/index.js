// One module serves three loaders: OpenCode 1 calls `server`, OpenCode 2 calls
// `setup`, and magpie calls the exported function.
import { readFileSync } from "node:fs";
import packaged from "../program.cjs";
import { proveHooked } from "../relay.js";
import { providerHooks } from "./provider.js";
import { firstLineHooks } from "./v1.js";
import { setUpSecondLine } from "./v2.js";

/**
 * What Outrigger wrote beside this file.
 * @typedef {object} Attachment
 * @property {import("../relay.js").Program} program
 * @property {string} [yieldsTo] a mark in OPENCODE_CONFIG_CONTENT that means a launch has brought its own copy
 * @property {import("./provider.js").Provider} [provider] set if the plugin must find the server and its token
 */

/** @returns {Attachment | undefined} nothing, if another copy does the work */
function attachment() {
  /** @type {Attachment} */
  const found = JSON.parse(readFileSync(new URL("attachment.json", import.meta.url), "utf8"));
  found.program.binary ||= packaged;
  return found.yieldsTo && process.env.OPENCODE_CONFIG_CONTENT?.includes(found.yieldsTo) ? undefined : found;
}

/** @param {import("./v1.js").Input} input */
export async function Outrigger(input) {
  const found = attachment();
  if (!found) return {};
  const { program, provider } = found;
  const hooks = await firstLineHooks(program, input);
  proveHooked(program);
  return { ...hooks, ...(provider && providerHooks(program, provider)) };
}

export default {
  // OpenCode 2 keeps one plugin of each id, and it could be the copy that yields.
  id: attachment() ? "outrigger" : "outrigger-idle",
  server: Outrigger,
  /** @param {import("./v2.js").Context} context */
  async setup(context) {
    const found = attachment();
    if (!found) return;
    await setUpSecondLine(found.program, context, Boolean(found.provider));
    proveHooked(found.program);
  },
};
