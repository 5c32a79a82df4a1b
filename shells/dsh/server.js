// Reaches Outrigger's server, starting it if need be.
import { Agent, request } from "node:http";
import { json } from "node:stream/consumers";
import { run } from "../relay.js";

/**
 * @import { IncomingMessage } from "node:http"
 * @typedef {{url: string, token: string}} Access
 * @typedef {{body?: string | Buffer, type?: string, signal?: AbortSignal, start?: boolean}} Options
 */

const patienceMillis = 30_000;

export class Server {
  #program;
  #agent = new Agent(); // the shared one may send prompts and the token to a proxy
  /** @type {Access | undefined} */
  #access;

  /** @param {import("../relay.js").Program} program */
  constructor(program) {
    this.#program = program;
  }

  /**
   * Returns a successful response. If the server has stopped, moved or changed
   * its token, it is found again first, unless start is false.
   * @param {string} path
   * @param {Options} options
   */
  async send(path, options) {
    const { signal, start = true } = options;
    let response = this.#access && (await this.#send(this.#access, path, options).catch(() => undefined));
    signal?.throwIfAborted();
    if (!response || response.statusCode === 401) {
      response?.resume();
      if (!start) throw new Error("Outrigger's server is not answering. The next request will start it.");
      const access = await run(this.#program, ["token", "--json"], { signal });
      this.#access = access;
      response = await this.#send(access, path, options);
    }
    if (response.statusCode === 200) return response;
    const refusal = /** @type {any} */ (await json(response).catch(() => undefined));
    throw new Error(refusal?.error?.message ?? `Outrigger's server answered ${response.statusCode}. Run \`outrigger doctor\`.`);
  }

  /**
   * @param {string} path
   * @param {Options} [options]
   * @returns {Promise<any>}
   */
  async get(path, options) {
    return json(await this.send(path, { signal: AbortSignal.timeout(patienceMillis), ...options }));
  }

  /**
   * Describes a model, or throws the reason that it cannot be chosen.
   * @param {string} id
   * @param {"user" | "agent"} chooser
   */
  describe(id, chooser) {
    return this.get(`/v1/dsh/model?${new URLSearchParams({ id, chooser })}`);
  }

  /**
   * @param {Access} access
   * @param {string} path
   * @param {Options} options
   * @returns {Promise<IncomingMessage>}
   */
  #send({ url, token }, path, { body, type = "application/json", signal }) {
    const headers = { authorization: `Bearer ${token}`, "content-type": type };
    return new Promise((resolve, reject) => {
      request(url + path, { method: body ? "POST" : "GET", headers, agent: this.#agent, signal }, resolve).on("error", reject).end(body);
    });
  }
}
