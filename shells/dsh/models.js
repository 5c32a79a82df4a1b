// The model adapter: dsh's requests go to the server, and its chunks come back.
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { jsonLines } from "../protocol.js";
import { messageOf } from "../relay.js";
import { Engines } from "./engines.js";
import { giveWay } from "./names.js";
import { isOurs, mainGroup } from "./picker.js";

/**
 * @import { Config, Context, Last } from "./index.js"
 * @import { Picker } from "./picker.js"
 */

const refreshMillis = 2000;

/**
 * Imports one of dsh's packages. It is found from the profile, since a launch mounts us from elsewhere.
 * @param {Context} ctx
 * @param {string} name
 */
export function hostModule(ctx, name) {
  return import(pathToFileURL(createRequire(ctx.baseUrl).resolve(`@deepseek-ai/${name}`)).href);
}

/**
 * @param {Context} ctx
 * @param {Config} config
 * @param {Picker} picker
 * @param {Last} last
 * @param {() => unknown} onChange
 */
export async function mountModels(ctx, config, picker, last, onChange) {
  const engines = new Engines(ctx, config, picker);
  const adapter = await newAdapter(ctx, config, picker, engines);
  // Groups that have gone stay registered, as does that of dsh's default model, so
  // that their conversations are told what is wrong.
  const ours = new Set();
  /** @type {any} */
  let registration;
  /** @param {string} id */
  const tellLeft = (id) => picker.warn(`The model group ${id} was left to another plugin, which has that name.`);
  function register() {
    const taken = ctx.llm.listProviders().map((/** @type {{id: string}} */ provider) => provider.id);
    const saved = ctx.get("agentDefaultModel")?.currentSelection?.().provider ?? "";
    for (const id of [mainGroup, ...picker.list.groups.map((group) => group.id), ...engines.groups(), saved].filter(isOurs)) {
      if (!taken.includes(id)) ours.add(id);
      else if (!ours.has(id)) tellLeft(id);
    }
    if (registration) registration.replace([...ours]);
    else if (ours.size > 0) registration = ctx.llm.registerAdapter([...ours], adapter);
  }
  /** @param {string[]} ids */
  function giveUp(ids) {
    const freed = registration ? ids.filter((id) => ours.delete(id)) : [];
    if (freed.length === 0) return false;
    registration.replace([...ours]);
    freed.forEach(tellLeft);
    return true;
  }
  last(() => giveWay(ctx, ctx.llm, "registerAdapter", giveUp));
  picker.onChange = () => {
    last(register);
    onChange();
  };
  last(register);
  engines.watch(() => last(register));
  ctx.effect(() => {
    // This starts no server, or `outrigger stop` would not stop it.
    const timer = setInterval(() => picker.refresh(false).catch(picker.warn), refreshMillis).unref();
    return () => clearInterval(timer);
  });
  await picker.refresh(true);
}

/**
 * @param {Context} ctx
 * @param {Config} config
 * @param {Picker} picker
 * @param {Engines} engines
 */
async function newAdapter(ctx, config, picker, engines) {
  // Adapters gain methods with each version, so ours inherits from the running one's.
  const { LlmAdapter } = await hostModule(ctx, "dsh-llm");
  return Object.assign(new LlmAdapter(), {
    /** @param {string} id */
    providerInfo: (id) => ({ id, name: (picker.group(id)?.name ?? engines.title(id) ?? "Outrigger") + (picker.outage && picker.group(id) ? " (reconnecting)" : "") }),
    providerRetryPolicy: () => picker.list.retry,
    /** @param {string} id */
    listModels: (id) => (Engines.of(id) ? engines.rows(id) : picker.rows(id)),
    /** @type {(provider: string, id: string) => Promise<object>} */
    resolveModel: async (provider, id) => ({ ...(await (Engines.of(provider) ? engines.describe(provider, id) : picker.describe(id))), provider, id }),
    /** @param {any} request */
    stream: (request) => {
      if (!Engines.of(request.provider)) return stream(ctx, config, picker, request);
      // Titles and summaries are no work for an agent.
      return request.purpose ? stream(ctx, config, picker, { ...request, model: engines.ordinary(request) }) : engines.stream(request);
    },
  });
}

/**
 * @param {Context} ctx
 * @param {Config} config
 * @param {Picker} picker
 * @param {any} request
 */
async function* stream(ctx, config, picker, { signal, ...request }) {
  const session = ctx.get("agents")?.get(request.sessionId)?.session;
  const body = JSON.stringify({
    ...request,
    smallModel: config.small,
    sandboxMode: session && ctx.get("sandboxPolicy")?.resolve?.({ session }).mode,
    images: await readImages(ctx, request.messages, signal),
  });
  const response = await picker.server.send("/v1/dsh/stream", { body, signal });
  let cause = "it ended early";
  try {
    for await (const chunk of jsonLines(response)) {
      if (chunk.reason?.failure?.code === "RATE_LIMIT") picker.warn(chunk.reason.failure.message); // a terminal has no countdown
      yield chunk;
      if (chunk.type === "finish") return;
    }
  } catch (error) {
    signal?.throwIfAborted();
    cause = messageOf(error);
  }
  // Without this, dsh would take a reply that was cut short for a whole one.
  yield { type: "finish", reason: { kind: "error", failure: { code: "TRANSPORT", message: `Outrigger's server was lost during the reply: ${cause}.` } } };
}

/**
 * Returns the base64 data of each image that messages refer to, by its id. The
 * server notes in the prompt any that is missing.
 * @param {Context} ctx
 * @param {any[]} messages
 * @param {AbortSignal} [signal]
 */
async function readImages(ctx, messages, signal) {
  /** @type {(holder: any) => any[]} */
  const refs = (holder) => (holder.type === "image" ? [holder.attachment] : Array.isArray(holder.content) ? holder.content.flatMap(refs) : []);
  /** @type {Record<string, string>} */
  const images = {};
  for (const ref of messages.flatMap(refs)) {
    const image = await ctx.get("attachments")?.readImage?.(ref, signal).catch(() => undefined);
    if (image) images[ref.attachmentId] = Buffer.from(image.data).toString("base64");
  }
  return images;
}
