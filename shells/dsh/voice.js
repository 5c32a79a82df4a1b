// Carries what is dictated in dsh's page to Outrigger's server, whose token the page never gets.
import { readFileSync } from "node:fs";
import { buffer, json } from "node:stream/consumers";
import { messageOf, run } from "../relay.js";
import { fromOwnPage } from "./console.js";

/**
 * @import { IncomingMessage, ServerResponse } from "node:http"
 * @import { Config, Context, Warn } from "./index.js"
 */

const largestBytes = 26 << 20;

/**
 * @param {Context} ctx
 * @param {Config} config
 * @param {import("./server.js").Server} server
 * @param {Warn} warn
 */
export function mountVoice(ctx, config, server, warn) {
  /** @param {IncomingMessage} request */
  async function transcribe(request) {
    const { "content-type": type, "content-length": length } = request.headers;
    if (!fromOwnPage(request)) {
      throw new Error("Voice input works only in dsh's own page, on the machine that it runs on.");
    }
    if (!(Number(length) <= largestBytes)) throw new Error("The recording is too long.");
    return json(await server.send("/v1/audio/transcriptions", { body: await buffer(request), type }));
  }
  /**
   * @param {IncomingMessage} request
   * @param {ServerResponse} response
   */
  async function handler(request, response) {
    if (request.method === "POST") {
      const [status, answer] = await transcribe(request).then((said) => [200, said], (error) => [400, { problem: messageOf(error) }]);
      response.writeHead(Number(status), { "content-type": "application/json" }).end(JSON.stringify(answer));
    } else if ((await run(config, ["config", "get", "features.speech", "--json"]).catch(warn)) === true) {
      response.writeHead(200, { "content-type": "text/javascript", "cache-control": "no-store" }).end(readFileSync(new URL("recorder.js", import.meta.url)));
    } else {
      response.writeHead(404).end();
    }
  }
  ctx.inject(["webServer"], (/** @type {Context} */ scope) => {
    try {
      if (scope.webServer.register) scope.effect(() => scope.webServer.register({ kind: "prefix", path: "/outrigger/voice", handler }));
    } catch (error) {
      warn(`Voice input cannot be offered inside dsh: ${messageOf(error)}`);
    }
  });
}
