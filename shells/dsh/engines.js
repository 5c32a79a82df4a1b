// Engines as groups of the picker. A turn on one is a command of Outrigger's, whose
// transcript becomes the reply and whose questions become approval cards.
import { spawn } from "node:child_process";
import { text as readAll } from "node:stream/consumers";
import { jsonLines } from "../protocol.js";
import { environment, messageOf, run } from "../relay.js";
import { canAsk, planning, textOf } from "./hooks.js";
import { lentTools, runErrand } from "./lend.js";

/**
 * @import { Config, Context } from "./index.js"
 * @typedef {{name: string, title: string, ready: boolean, gateway: boolean, own_login: boolean}} Engine
 */

const prefix = "outrigger-engine:"; // no provider's name has a colon
const ownLogin = "(own sign-in)";
const refreshMillis = 60_000;
// An engine keeps its own history within its own window.
const context = { contextWindow: 1_000_000 };

export class Engines {
  /** @type {Engine[]} */
  #ready = [];
  #ctx;
  #config;
  #picker;

  /**
   * @param {Context} ctx
   * @param {Config} config
   * @param {import("./picker.js").Picker} picker
   */
  constructor(ctx, config, picker) {
    this.#ctx = ctx;
    this.#config = config;
    this.#picker = picker;
  }

  /**
   * Returns the engine of a group, or "" if it is an ordinary one.
   * @param {string} [group]
   */
  static of(group) {
    return group?.startsWith(prefix) ? group.slice(prefix.length) : "";
  }

  /**
   * Keeps the list fresh wherever there is a picker.
   * @param {() => void} onChange
   */
  watch(onChange) {
    const refresh = async () => {
      /** @type {Engine[]} */
      const all = await run(this.#config, ["engine", "list", "--cached", "--json"], { timeout: 0 });
      const ready = all.filter((engine) => engine.ready && engine.own_login && engine.name !== "dsh");
      if (JSON.stringify(ready) === JSON.stringify(this.#ready)) return;
      this.#ready = ready;
      onChange();
    };
    this.#ctx.inject(["webServer"], (/** @type {Context} */ scope) => {
      const attempt = () => void refresh().catch(this.#picker.warn);
      const timer = setInterval(attempt, refreshMillis).unref();
      scope.effect(() => () => clearInterval(timer));
      attempt();
    });
  }

  groups() {
    return this.#ready.map(({ name }) => prefix + name);
  }

  /** @param {string} group */
  #find(group) {
    return this.#ready.find(({ name }) => name === Engines.of(group));
  }

  /** @param {string} group */
  title(group) {
    return Engines.of(group) ? `Engine: ${this.#find(group)?.title ?? Engines.of(group)}` : undefined;
  }

  /** @param {string} group */
  rows(group) {
    const engine = this.#find(group);
    const models = engine?.gateway ? this.#picker.list.groups.flatMap(({ models }) => models.map(({ id }) => id)) : [];
    return Promise.all((engine ? [ownLogin, ...models] : []).map((id) => this.describe(group, id)));
  }

  /**
   * @param {string} provider
   * @param {string} id
   */
  async describe(provider, id) {
    const model = id === ownLogin ? "its own sign-in" : (await this.#picker.describe(id)).name.replace(/\] .*/, () => `] ${id}`);
    return { provider, id, name: `${this.#find(provider)?.title ?? Engines.of(provider)} · ${model}`, context, inputModalities: ["text"] };
  }

  /**
   * Returns the model of a request that is not a turn.
   * @param {{model: string}} request
   */
  ordinary({ model }) {
    return model === ownLogin ? "auto" : model;
  }

  /** @param {any} request */
  async *stream({ provider, model, sessionId, messages, tools, signal }) {
    const ctx = this.#ctx;
    const agent = ctx.get("agents").get(sessionId);
    const child = spawn(this.#config.binary, ["engine", "dsh", "turn"], { env: environment(this.#config), windowsHide: true });
    const complaint = Promise.race([new Promise((resolve) => child.on("error", resolve)), readAll(child.stderr)]);
    const send = (/** @type {object} */ value) => child.stdin.write(`${JSON.stringify(value)}\n`);
    const errands = new AbortController();
    const stop = () => {
      errands.abort();
      child.stdin.end();
    };
    const cards = new Cards(ctx, agent, this.title(provider) ?? "", send);
    child.stdin.on("error", () => {}); // the complaint says why it stopped reading
    signal?.addEventListener("abort", stop);
    try {
      signal?.throwIfAborted();
      send({
        conversation: sessionId, folder: agent.session.header.cwd, engine: Engines.of(provider), model: model === ownLogin ? "" : model,
        read_only: Boolean(planning(ctx, agent)) || ctx.get("sandboxPolicy")?.resolve?.({ session: agent.session }).mode === "read-only",
        can_ask: canAsk(ctx, agent), tools: lentTools(tools),
        messages: messages.map((/** @type {any} */ m) => ({ id: m.id, from: m.source.kind, text: textOf(m.content) })),
      });
      const blocks = new Blocks();
      let end;
      for await (const entry of jsonLines(child.stdout)) {
        if (entry.kind === "end") end = entry;
        if (entry.kind === "errand") void runErrand(ctx, agent, entry.errand, errands.signal).then((result) => send({ errand: entry.errand.id, result }));
        cards.follow(entry);
        yield* blocks.add(entry);
      }
      signal?.throwIfAborted();
      yield* blocks.close();
      const message = end ? end.text || "The turn was interrupted." : messageOf(await complaint).trim() || "The turn ended early.";
      // dsh retries no failure with this code, which would have the work done twice.
      yield { type: "finish", reason: end?.state === "done" ? { kind: "stop" } : { kind: "error", failure: { code: "ENGINE", message } } };
    } finally {
      signal?.removeEventListener("abort", stop);
      cards.withdraw();
      stop();
    }
  }
}

/** The approval cards of one turn. */
class Cards {
  /** @type {Map<string, AbortController>} by question */
  #shown = new Map();
  #ask;

  /**
   * @param {Context} ctx
   * @param {any} agent
   * @param {string} toolName
   * @param {(answer: object) => void} send
   */
  constructor(ctx, agent, toolName, send) {
    /** @type {(entry: any, signal: AbortSignal) => Promise<void>} */
    this.#ask = async ({ id, text, reason }, signal) => {
      const outcome = await ctx.get("approval").request({ agent, toolName, reason: `${text}\n${reason}`, signal }).catch(String);
      if (!signal.aborted) send({ question: id, yes: outcome === "allowed-once" });
    };
  }

  /** @param {any} entry */
  follow(entry) {
    if (entry.kind === "answer") this.#shown.get(entry.id)?.abort(); // it may have been given in the console
    if (entry.kind !== "question") return;
    const card = new AbortController();
    this.#shown.set(entry.id, card);
    void this.#ask(entry, card.signal);
  }

  withdraw() {
    for (const card of this.#shown.values()) card.abort();
  }
}

/** Turns a transcript into chunks. A step is shown as reasoning, since dsh would run a tool call itself. */
class Blocks {
  /** @type {{type: string, text: string} | undefined} */
  #open;
  #index = -1;

  /** @param {any} entry */
  *add({ kind, text = "", tool, failed, diff }) {
    /** @type {Record<string, string>} */
    const steps = { call: `▸ ${tool} ${text}`, notice: `! ${text}`, result: failed ? `✗ ${text.slice(0, 400)}` : (diff?.slice(0, 4000) ?? "") };
    const piece = kind === "text" || kind === "reasoning" ? text : steps[kind] && `${steps[kind].trim()}\n`;
    if (!piece) return;
    const type = kind === "text" ? "text" : "reasoning";
    if (kind === "call" || this.#open?.type !== type) yield* this.close();
    if (!this.#open) {
      this.#open = { type, text: "" };
      yield { type: "block-start", index: ++this.#index, blockType: type };
    }
    this.#open.text += piece;
    yield { type: `${type}-delta`, index: this.#index, text: piece };
  }

  *close() {
    if (this.#open) yield { type: "block-end", index: this.#index, block: this.#open };
    this.#open = undefined;
  }
}
