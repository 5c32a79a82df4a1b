// Outrigger as a provider, for a host that it did not launch. No token is stored:
// each request asks the program, which starts the server if it has to.
import { run } from "../relay.js";

/**
 * @typedef {import("../relay.js").Program} Program
 * @typedef {{name: string, npm: string, options: {baseURL: string, apiKey: string}, models: Record<string, object>}} Provider
 */

export const providerID = "outrigger";

/** @param {Program} program */
export async function access(program) {
  const { url, token } = await run(program, ["token", "--json"]);
  return { baseURL: `${url}/v1`, authorization: `Bearer ${token}` };
}

/**
 * Returns a fetch that sends requests for the provider to the server, wherever
 * that now listens. The token goes to no other address.
 * @param {Program} program
 * @returns {typeof fetch}
 */
function fetchThrough(program) {
  return async (resource, options) => {
    const { baseURL, authorization } = await access(program);
    const request = resource instanceof Request ? resource : undefined;
    const { pathname, search } = new URL(request?.url ?? String(resource));
    const target = new URL(baseURL);
    Object.assign(target, { pathname, search });
    const headers = new Headers(options?.headers ?? request?.headers);
    headers.set("authorization", authorization);
    return fetch(request ? new Request(target, request) : target, { ...options, headers });
  };
}

/**
 * Returns the hooks of OpenCode 1 that magpie loads too.
 * @param {Program} program
 * @param {Provider} provider as it was at connecting
 */
export function providerHooks(program, provider) {
  const options = { ...provider.options, fetch: fetchThrough(program) };
  const signIn = async () => ({
    url: new URL("/healthz", (await access(program)).baseURL).href,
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
        const reply = await options.fetch(`${options.baseURL}/models`).catch(() => undefined);
        if (!reply?.ok) return models;
        const { data } = /** @type {{data: {id: string}[]}} */ (await reply.json());
        return Object.fromEntries(data.filter(({ id }) => Object.hasOwn(models, id)).map(({ id }) => [id, models[id]]));
      },
    },
  };
}
