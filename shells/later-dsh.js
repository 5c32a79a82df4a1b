// A stand-in for the versions of dsh after 0.1.0, written from a description of what
// they change. It runs the bundle against a scripted program and server.
import { once } from "node:events";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import * as bundle from "./dsh/index.js";

/** @typedef {Parameters<NonNullable<Parameters<typeof import("node:test").test>[0]>>[0]} TestContext */

const model = { provider: "outrigger", id: "auto", name: "[free] auto" };

const llmModule = `export class LlmAdapter {
  #prepared = 0; // so that only a true instance can run prepareCall
  async prepareCall(provider, id) {
    return { serial: ++this.#prepared, model: await this.resolveModel(provider, id), stream: (request) => this.stream(request) };
  }
}`;

/**
 * Its hooks answer each event with the event's name, and a stop with its last words.
 * @param {string} url
 */
const program = (url) => `#!/usr/bin/env node
const [command, verb] = process.argv.slice(2);
const { event, text } = JSON.parse(require("node:fs").readFileSync(0, "utf8") || "{}");
const decision = { stop: "continue", "before-tool": "ask" }[event] ?? "none";
console.log(JSON.stringify({
  token: { url: "${url}", token: "dummy" },
  tool: verb === "list" ? [{ name: "outrigger_status", description: "", schema: {} }] : { text: "Well." },
  engine: [],
  hook: { decision, context: event, reason: "after " + text },
}[command]));`;

/**
 * Its model replies with the request that it was sent.
 * @param {TestContext} t
 */
async function serve(t) {
  const server = createServer(async (request, response) => {
    if (request.method === "GET") return response.end(JSON.stringify({ groups: [{ id: model.provider, name: "Outrigger", models: [model] }] }));
    response.end(`${JSON.stringify({ type: "finish", reason: { kind: "stop" }, sent: await json(request) })}\n`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => void server.close());
  return `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`;
}

/** @param {TestContext} t */
async function install(t) {
  const dir = await mkdtemp(join(tmpdir(), "later-dsh-"));
  t.after(() => rm(dir, { recursive: true }));
  const llm = join(dir, "node_modules/@deepseek-ai/dsh-llm/index.mjs");
  const binary = join(dir, "outrigger.cjs");
  await mkdir(dirname(llm), { recursive: true });
  await writeFile(llm, llmModule);
  await writeFile(join(dirname(llm), "package.json"), `{"exports": "./index.mjs"}`);
  await writeFile(binary, program(await serve(t)), { mode: 0o700 });
  const { LlmAdapter } = await import(pathToFileURL(llm).href);
  return { binary, LlmAdapter, baseUrl: pathToFileURL(`${dir}/`).href };
}

export class LaterDsh {
  /** @type {Map<string, any>} */
  adapters = new Map();
  /** @type {Map<string, any>} */
  tools = new Map();
  /** @type {Map<string, Function[]>} */
  listeners = new Map();
  /** @type {any[]} the messages that plugins have added to the conversation */
  added = [];
  /** @type {Set<string | symbol>} the members of the session that plugins have read */
  touched = new Set();
  /** @type {string[]} */
  complaints = [];
  /** @type {any} */
  LlmAdapter;

  agent = {
    id: "session-1",
    steer: (/** @type {unknown} */ message) => this.added.push(message),
    session: new Proxy({ header: {}, append() {} }, { get: (session, key) => (this.touched.add(key), Reflect.get(session, key)) }),
  };

  /**
   * @param {TestContext} t
   * @param {Record<string, object>} [others] its services, besides those for models and tools
   */
  async boot(t, others) {
    const { binary, LlmAdapter, baseUrl } = await install(t);
    this.LlmAdapter = LlmAdapter;
    t.mock.method(process.stderr, "write", (/** @type {string} */ text) => this.complaints.push(text));
    /** @type {Record<string, object>} */
    const services = { ...others, llm: this.#llm(), tools: { register: (/** @type {any} */ tool) => (this.tools.set(tool.name, tool), () => this.tools.delete(tool.name)) } };
    const missing = (/** @type {string[]} */ names) => names.filter((name) => !services[name]);
    if (missing(bundle.inject).length > 0) throw new Error(`dsh cannot boot: a plugin waits for ${missing(bundle.inject)}`);
    /** @type {(names: string[]) => object} a context, which has only the services that it asked for */
    const scope = (names) => ({
      ...Object.fromEntries(names.map((name) => [name, services[name]])),
      baseUrl,
      get: (/** @type {string} */ name) => services[name],
      on: (/** @type {string} */ event, /** @type {Function} */ listener) => this.listeners.set(event, [...(this.listeners.get(event) ?? []), listener]),
      effect: (/** @type {() => () => void} */ start) => t.after(start()),
      inject: (/** @type {string[]} */ more, /** @type {Function} */ use) => missing(more).length === 0 && use(scope([...names, ...more])),
    });
    await bundle.apply(scope(bundle.inject), { binary, start: { provider: model.provider, model: model.id } });
    return this;
  }

  #llm() {
    return {
      listProviders: () => [...this.adapters.keys()].map((id) => ({ id })),
      registerAdapter: (/** @type {string[]} */ ids, /** @type {unknown} */ adapter) => {
        const replace = (/** @type {string[]} */ next) => (this.adapters = new Map(next.map((id) => [id, adapter])));
        replace(ids);
        return { replace };
      },
    };
  }

  /**
   * Runs a turn with one reply, one tool call and a compaction. It never emits
   * agent/session-start, nor the deprecated agent/request.
   * @param {object[]} messages
   */
  async turn(messages) {
    const { agent } = this;
    const step = async (/** @type {number} */ step, /** @type {object[]} */ messages) => {
      const entered = await this.#ask("agent/pre-step", [{ agent, messages, step }], { kind: "enter", messages });
      this.added.push(...entered.messages.slice(messages.length));
    };
    const tell = (/** @type {string} */ type, /** @type {object} */ data) => this.#ask("session/event", [agent.session, { type, data }]);

    await this.#ask("agent/created", [{ agent }]);
    await step(1, messages);
    const call = await this.adapters.get(model.provider).prepareCall(model.provider, model.id);
    const chunks = [];
    for await (const chunk of call.stream({ model: model.id, sessionId: agent.id, messages })) chunks.push(chunk);
    const exec = { agent, callId: "call-1", name: "outrigger_status", arguments: {} };
    const verdict = await this.#ask("tools/pre-execute", [exec], { kind: "allow" });
    const result = await this.#ask("tools/execute", [exec], await this.tools.get(exec.name).execute({}, exec));
    this.added.push(...(await this.#ask("tools/post-execute", [exec, { content: [] }], { kind: "accept" })).additionalContexts);
    await tell("compaction/end", {});
    await step(2, []);
    await tell("assistant/message", { message: { content: [{ type: "text", text: "Done." }] } });
    await this.#ask("agent/turn-stopping", [{ agent }]);
    return { model: call.model, chunks, verdict, result };
  }

  /**
   * @param {string} event
   * @param {unknown[]} args
   * @param {any} [answer] dsh's own, which each listener may change
   */
  async #ask(event, args, answer) {
    for (const listener of this.listeners.get(event) ?? []) answer = await listener(...args, async () => answer);
    return answer;
  }
}
