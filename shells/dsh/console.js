// Leads dsh's pages to Outrigger's console. Anything on this machine can call dsh's
// routes, so these give out only an address: the browser must be signed in already.
import { readFileSync } from "node:fs";
import { messageOf, run } from "../relay.js";

/**
 * @import { IncomingMessage, ServerResponse } from "node:http"
 * @import { Config, Context, Warn } from "./index.js"
 */

const prefix = "/outrigger";
const localNames = ["127.0.0.1", "localhost"];

/**
 * Whether a request comes from dsh's own page, on the machine that it runs on.
 * @param {IncomingMessage} request
 */
export function fromOwnPage({ headers: { host, origin } }) {
  return origin === `http://${host}` && localNames.includes(new URL(origin).hostname);
}

// dsh finds the browser's half of an installed bundle by itself, but not that of a launch.
const announce = `<script>{
const entries = window.__DSH_BOOT__?.entries;
if (entries?.every((entry) => entry.id !== "outrigger-dsh")) entries.push({ id: "outrigger-dsh", url: "${prefix}/client.js", rev: "0" });
}</script>`;

/**
 * @param {Context} ctx
 * @param {Config} config
 * @param {Warn} warn
 */
export function mountConsole(ctx, config, warn) {
  const client = readFileSync(new URL("client.js", import.meta.url));
  /**
   * @param {IncomingMessage} request
   * @param {ServerResponse} response
   */
  async function handler(request, response) {
    const asked = new URL(request.url ?? "", `http://${request.headers.host}`);
    if (asked.pathname === `${prefix}/client.js`) return void response.writeHead(200, { "content-type": "text/javascript" }).end(client);
    try {
      if (!localNames.includes(asked.hostname)) throw new Error("Outrigger's console opens only on the machine that it runs on, at 127.0.0.1.");
      const target = new URL((await run(config, ["console", `--frame=${request.socket.localPort}`, "--json"])).url);
      // A frame gets its cookie only from within the site that dsh is on.
      Object.assign(target, { hostname: asked.hostname, pathname: asked.pathname.slice(prefix.length), search: asked.search, hash: "" });
      response.writeHead(302, { location: target.href, "cache-control": "no-store" }).end();
    } catch (error) {
      response.writeHead(503, { "content-type": "text/plain; charset=utf-8", "x-content-type-options": "nosniff" }).end(messageOf(error));
    }
  }
  ctx.inject(["webServer"], (/** @type {Context} */ scope) => {
    const web = scope.webServer;
    try {
      if (web.register) scope.effect(() => web.register({ kind: "prefix", path: prefix, handler }));
      if (web.tapIndex) scope.effect(() => web.tapIndex((/** @type {string} */ html) => html.replace("</head>", () => `${announce}</head>`)));
    } catch (error) {
      warn(`The console cannot be shown inside dsh: ${messageOf(error)}`);
    }
  });
}
