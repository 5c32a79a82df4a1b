// Serves dsh's web_search from the service that the user picked. With none picked, dsh's own
// search stays as it is, with its own key.
import { messageOf, run } from "../relay.js";

/** @import { Config, Context, Warn } from "./index.js" */

const patienceMillis = 3 * 60_000;

/**
 * dsh fixes its provider when it boots, whereas ours is read at each search: so we stand before it.
 * @param {Context} ctx
 * @param {Config} config
 * @param {Warn} warn
 */
export function mountSearch(ctx, config, warn) {
  ctx.inject(["web"], (/** @type {Context} */ scope) => {
    const { web } = scope;
    const theirs = web.search;
    if (typeof theirs !== "function") return warn("This dsh's web search cannot be served by Outrigger.");
    web.search = async function (/** @type {{query: string, maxResults?: number}} */ request, /** @type {AbortSignal} */ signal) {
      const args = ["search", "--json", "--optional", `--most=${request.maxResults ?? 0}`, "--", request.query];
      const found = await run(config, args, { signal, timeout: patienceMillis });
      if (!found.unavailable) return { ...(found.answer && { content: found.answer }), sources: found.sources, truncated: false };
      try {
        return await theirs.call(this, request, signal);
      } catch (error) {
        if (error instanceof Error && !signal?.aborted) error.message = `${messageOf(error)}\nOutrigger's ${found.unavailable}.`;
        throw error;
      }
    };
    scope.effect(() => () => void (web.search = theirs));
  });
}
