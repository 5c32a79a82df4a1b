// Lines of JSON, and over them an agent's side of ACP, for the engines that lack one.
import { messageOf } from "./relay.js";

/**
 * Yields the JSON on each line that is not empty. Node's own line reader would
 * also split at the Unicode separators that a JSON string may hold.
 * @param {import("node:stream").Readable} stream
 */
export async function* jsonLines(stream) {
  let unfinished = "";
  for await (const text of stream.setEncoding("utf8")) {
    const lines = text.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop();
    for (const line of lines) if (line) yield JSON.parse(line);
  }
}

/** @param {object} message */
function send(message) {
  process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
}

/** @param {{prompt: {text?: string}[]}} params */
export function promptOf({ prompt }) {
  return prompt.map((part) => part.text ?? "").join("\n");
}

/** Outrigger, at the other end of standard input and output. */
export class Client {
  /** @type {Map<number, (result: any) => void>} */
  #waiting = new Map();
  #asked = 0;

  /**
   * Answers requests until the input ends.
   * @param {Record<string, (params: any) => unknown>} methods
   */
  async serve(methods) {
    for await (const { id, method, params, result } of jsonLines(process.stdin)) {
      if (!method) this.#waiting.get(id)?.(result);
      else if (methods[method]) void this.#answer(id, () => methods[method](params));
      else if (id !== undefined) send({ id, error: { code: -32601, message: `${method} is not offered` } });
    }
  }

  /**
   * @param {number | undefined} id
   * @param {() => unknown} work
   */
  async #answer(id, work) {
    const answer = await Promise.resolve().then(work).then((result) => ({ result: result ?? {} }), (error) => ({ error: { code: -32603, message: messageOf(error) } }));
    if (id !== undefined) send({ id, ...answer });
  }

  /**
   * @param {string} sessionId
   * @param {"message" | "thought"} kind
   * @param {string} text
   */
  say(sessionId, kind, text) {
    this.update(sessionId, { sessionUpdate: `agent_${kind}_chunk`, content: { type: "text", text } });
  }

  /**
   * @param {string} sessionId
   * @param {object} update
   */
  update(sessionId, update) {
    send({ method: "session/update", params: { sessionId, update } });
  }

  /**
   * Asks whether a call may run. Anything but a yes is a no.
   * @param {string} sessionId
   * @param {object} toolCall
   * @param {string} [reason]
   */
  async permits(sessionId, toolCall, reason) {
    const id = ++this.#asked;
    const options = ["allow_once", "reject_once"].map((kind) => ({ kind, optionId: kind, name: kind }));
    send({ id, method: "session/request_permission", params: { sessionId, toolCall, options, _meta: { outriggerReason: reason } } });
    const result = await new Promise((resolve) => this.#waiting.set(id, resolve));
    this.#waiting.delete(id);
    return result?.outcome?.optionId === "allow_once";
  }
}
