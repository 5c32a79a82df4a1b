// Lends the tools of other plugins to an engine. dsh runs each call itself, so the
// plugin keeps its validation, permissions and cancellation.
import { messageOf } from "../relay.js";
import { textOf } from "./hooks.js";

/** @import { Context } from "./index.js" */

// These are dsh's own. An engine has their like, or they act on dsh's loop, which is not running.
const stock = `bash pwsh read read_image write edit str_replace_editor glob grep skill todo_write web_search web_fetch ask_user_question exit_plan_mode
  job_list job_output job_kill create_goal get_goal update_goal subagent subagent_fork list_agents send_message interrupt_agent workflow ralph run_code`.split(/\s+/);

/**
 * Returns those of a request's tools that are neither dsh's nor ours.
 * @param {{name: string, description?: string, parameters?: object}[]} tools
 */
export function lentTools(tools = []) {
  return tools
    .filter(({ name }) => !stock.includes(name) && !name.startsWith("outrigger_"))
    .map(({ name, description, parameters }) => ({ name, description, schema: parameters }));
}

/**
 * Runs a call as if dsh's own model had made it. It never throws.
 * @param {Context} ctx
 * @param {any} agent
 * @param {{id: string, name: string, input: unknown}} errand
 * @param {AbortSignal} signal
 */
export async function runErrand(ctx, agent, { id, name, input }, signal) {
  try {
    const { content, isError } = await ctx.tools.execute({ callId: id, name, arguments: input, agent, signal });
    const images = [];
    for (const { type, attachment } of content) {
      if (type === "image") images.push(Buffer.from((await ctx.get("attachments").readImage(attachment, signal)).data).toString("base64"));
    }
    return { text: textOf(content), images, failed: Boolean(isError) };
  } catch (error) {
    return { text: messageOf(error), failed: true };
  }
}
