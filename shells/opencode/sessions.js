// Turns what either OpenCode says of its sessions into hook events.
import { callTool, hook, listTools, messageOf } from "../relay.js";

/**
 * @typedef {import("../relay.js").Program} Program
 * @typedef {import("../relay.js").HookEvent} HookEvent
 * @typedef {{parent?: string, folder?: string, agent?: string}} Place
 * @typedef {{id: string, tool: string, input: unknown}} Call
 *
 * @typedef {object} Host
 * @property {string} folder for a session that names none
 * @property {(id: string) => Promise<Place>} locate
 * @property {(text: string) => void} warn
 */

export class Sessions {
  /** @type {Map<string, Promise<string>>} what each was told at its start, or its last compaction */
  #standing = new Map();
  /** @type {Set<string>} */
  #compacted = new Set();
  /** @type {Map<string, string>} the agent that each was last prompted as */
  #agents = new Map();
  #program;
  #host;

  /**
   * @param {Program} program
   * @param {Host} host
   */
  constructor(program, host) {
    this.#program = program;
    this.#host = host;
  }

  /**
   * Asked each time, because a session can move to another folder.
   * @param {string} id
   */
  async #place(id) {
    const { parent, folder, agent = this.#agents.get(id) } = await this.#host.locate(id).catch(() => /** @type {Place} */ ({}));
    return { conversation: id, parent, folder: folder ?? this.#host.folder, planning: agent ? agent === "plan" : undefined };
  }

  /**
   * @param {string} id
   * @param {HookEvent} event
   */
  async #relay(id, event) {
    const answer = await hook(this.#program, "opencode", { ...(await this.#place(id)), ...event });
    if (answer.warning) this.#host.warn(answer.warning);
    return answer;
  }

  /**
   * Returns the text for a request's system prompt. OpenCode builds that afresh
   * every time, so the text is held here, and stays the same for providers' caches.
   * @param {string} id
   */
  standing(id) {
    const compacted = this.#compacted.delete(id);
    let held = this.#standing.get(id);
    if (!held || compacted) {
      held = this.#relay(id, { event: compacted ? "compacted" : "start" }).then((answer) => answer.context);
      this.#standing.set(id, held);
    }
    return held;
  }

  /**
   * Notes a session's agent, for an OpenCode that tells it only with each message.
   * @param {string} id
   * @param {string} [agent]
   */
  runsAs(id, agent) {
    if (agent) this.#agents.set(id, agent);
  }

  /** @param {string} id */
  compacted(id) {
    this.#compacted.add(id);
  }

  /**
   * Returns what the model should read with a prompt. A refusal is thrown.
   * @param {string} id
   * @param {string} text
   */
  async prompt(id, text) {
    await this.standing(id);
    const answer = await this.#relay(id, { event: "prompt", text });
    if (answer.decision === "deny") throw new Error(answer.reason);
    return answer.context;
  }

  /**
   * Throws unless there is no objection, which is how a plugin refuses a call.
   * @param {string} id
   * @param {Call} call
   */
  async beforeTool(id, call) {
    const answer = await this.#relay(id, { event: "before-tool", ...call });
    if (answer.decision !== "none") throw new Error(answer.reason);
  }

  /**
   * Returns what the model should read after a call's result.
   * @param {string} id
   * @param {Call & {text?: string, failed?: boolean}} call
   */
  async afterTool(id, call) {
    const { reason, context } = await this.#relay(id, { event: "after-tool", ...call });
    return [reason, context].filter(Boolean).join("\n");
  }

  /**
   * Returns the prompt to go on with, or "" if the turn may end.
   * @param {string} id
   * @param {string} [text] the agent's last message
   */
  async stop(id, text) {
    const answer = await this.#relay(id, { event: "stop", text });
    return answer.decision === "continue" ? answer.reason : "";
  }

  /** Lists Outrigger's tools. If it cannot, OpenCode starts without them. */
  tools() {
    return listTools(this.#program).catch((error) => {
      this.#host.warn(messageOf(error));
      return [];
    });
  }

  /**
   * @param {string} id
   * @param {string} name
   * @param {unknown} input
   * @param {AbortSignal} [signal]
   */
  async call(id, name, input, signal) {
    const { text, images = [] } = await callTool(this.#program, name, input, { ...(await this.#place(id)), signal });
    return { text, files: images.map(({ type, data }) => ({ mime: type, url: `data:${type};base64,${data}` })) };
  }
}

/**
 * Returns the text among the parts of a message or a result.
 * @param {string | readonly {type: string, text?: string}[] | undefined} parts
 */
export function textOf(parts = []) {
  return typeof parts === "string" ? parts : parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}
