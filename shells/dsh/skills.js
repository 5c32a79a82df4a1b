// Outrigger's skills, as one more provider of dsh's own registry.
import { run } from "../relay.js";

const provider = "outrigger";
// After every root of dsh's, so that a skill of the user's there keeps its name.
const rank = 550;

/**
 * @param {import("./index.js").Context} ctx
 * @param {import("./index.js").Config} config
 * @param {import("./index.js").Warn} warn
 */
export function mountSkills(ctx, config, warn) {
  /** @param {any} skill */
  const candidate = ({ name, description, by_name, dir, body }) => ({
    name,
    description,
    provider,
    rank,
    source: "custom",
    invocation: { modelInvocable: !by_name, userInvocable: true },
    resourceBase: { kind: "directory", path: dir },
    locator: body,
  });
  /** @param {{cwd?: string, signal?: AbortSignal}} options */
  async function list({ cwd, signal }) {
    try {
      return (await run(config, ["skill", "offer", `--folder=${cwd ?? ""}`, "--json"], { signal })).map(candidate);
    } catch (error) {
      if (!signal?.aborted) warn(error);
      return { candidates: [], complete: false };
    }
  }
  ctx.inject(["skills"], (/** @type {any} */ scope) => {
    try {
      scope.skills.registerProvider((/** @type {any} */ { invalidate }) => {
        scope.on("agent/created", () => invalidate()); // so a new conversation has what was installed since
        return { name: provider, list, get: async (/** @type {any} */ found) => ({ ...found, content: found.locator }) };
      });
    } catch (error) {
      warn(error);
    }
  });
}
