// Outrigger as a provider, for a host that it did not launch. No token is stored:
// each request asks the program, which starts the server if it has to.
import { run } from "../relay.js";

/**
 * @typedef {import("../relay.js").Program} Program
 * @typedef {{name: string, npm: string, options: {baseURL: string, apiKey: string}, models: Record<string, object>}} Provider
 */

export const providerID = "outrigger";

/**
 * @param {Program} program
 * @returns {Promise<{url: string, token: string}>}
 */
function access(program) {
  return run(program, ["token", "--json"]);
}

/**
 * Returns a request with today's token, addressed to wherever the server now
 * listens. So the token goes to no other address, whatever the settings say.
 * @param {Program} program
 * @param {Request} request
 */
export async function redirected(program, request) {
  const { url, token } = await access(program);
  const { pathname, search } = new URL(request.url);
  const headers = new Headers(request.headers);
  headers.set("authorization", `Bearer ${token}`);
  const body = request.body && (await request.arrayBuffer());
  return new Request(url + pathname + search, { method: request.method, signal: request.signal, headers, body });
}

/**
 * Returns the hooks of OpenCode 1 that magpie loads too.
 * @param {Program} program
 * @param {Provider} provider as it was at connecting
 */
export function providerHooks(program, provider) {
  /** @type {(resource: string | URL | Request, init?: RequestInit) => Promise<Response>} */
  const send = async (resource, init) => {
    const request = await redirected(program, new Request(resource, init));
    // init has options of the runtime's own, such as the one that lifts its timeout.
    return fetch(request, { ...init, headers: request.headers, body: undefined });
  };
  const options = { ...provider.options, fetch: send };
  const signIn = async () => ({
    url: `${(await access(program)).url}/healthz`,
    instructions: "Outrigger runs on this machine, so there is nothing to enter.",
    method: "auto",
    callback: async () => ({ type: "success", key: options.apiKey }),
  });
  return {
    /** @param {{provider?: Record<string, Partial<Provider>>}} config */
    async config(config) {
      const theirs = (config.provider ??= {})[providerID];
      config.provider[providerID] = { ...provider, ...theirs, options: { ...options, ...theirs?.options } };
    },
    auth: { provider: providerID, loader: async () => options, methods: [{ type: "oauth", label: "Outrigger on this machine", authorize: signIn }] },
    provider: {
      id: providerID,
      /**
       * Leaves out the models that the server no longer lists.
       * @param {{models: Record<string, object>}} known
       */
      async models({ models }) {
        const reply = await send(`${options.baseURL}/models`).catch(() => undefined);
        if (!reply?.ok) return models;
        const { data } = /** @type {{data: {id: string}[]}} */ (await reply.json());
        return Object.fromEntries(data.filter(({ id }) => Object.hasOwn(models, id)).map(({ id }) => [id, models[id]]));
      },
    },
  };
}
