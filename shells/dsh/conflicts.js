// Keeps the later of two clashing plugins from starting, in a dsh that Outrigger did
// not launch. The bundle's row loads this file before dsh has imported any plugin.
import { messageOf, run } from "../relay.js";

/** @import { Context } from "./index.js" */

/** A service that nothing provides: a plugin that waits for it never starts. */
const never = "outriggerConflictResolved";

let protecting = false;

/**
 * dsh calls this whenever it looks at the row, and the first call counts.
 * @param {Context} ctx the row's
 * @param {import("../relay.js").Program} program
 */
export function protect(ctx, program) {
  if (protecting) return;
  protecting = true;
  const profile = ctx.fiber.entry?.subtree;
  const losers = decide(program);
  /**
   * The loader awaits this between importing a plugin and starting it.
   * @param {any} entry
   * @param {() => Promise<void>} next
   */
  async function hold({ options, parent }, next) {
    if (parent.tree === profile && (await losers).some(({ id, module }) => id === options.id && module === options.name)) {
      Object.assign(options, { disabled: true, inject: [never] });
    }
    return next();
  }
  ctx.on("loader/patch-context", hold, { global: true });
}

/**
 * @param {import("../relay.js").Program} program
 * @returns {Promise<{id: string, module: string}[]>}
 */
async function decide(program) {
  /** @param {string} text */
  const tell = (text) => process.stderr.write(`outrigger: ${text.replace(/\p{Cc}+/gu, " ")}\n`);
  try {
    const { disable, notices } = await run(program, ["conflicts", "--boot", "--", ...process.argv.slice(2)]);
    notices.forEach(tell);
    return [...disable];
  } catch (error) {
    tell(`dsh's plugins were not checked for conflicts: ${messageOf(error)}`);
    return [];
  }
}
