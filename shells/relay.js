// Runs the outrigger program for a host's hooks and tools. It decides nothing,
// except that a tool call which cannot be checked is refused.
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";

/**
 * @typedef {object} Program
 * @property {string} binary the path of outrigger, or its name on the PATH
 * @property {string} [home] its state folder, if not the usual one
 * @property {boolean} [serve] have hooks start the server when a turn begins
 * @property {{id: string, proof: string, hookMillis: number}} [run] set if Outrigger runs this host as an engine
 *
 * @typedef {object} HookEvent
 * @property {"start" | "prompt" | "before-tool" | "after-tool" | "stop" | "compacted"} event
 * @property {string} [conversation]
 * @property {string} [parent]
 * @property {string} [folder]
 * @property {string} [text]
 * @property {boolean} [can_ask]
 * @property {boolean} [planning] whether the host is in its own plan mode, if that is known
 * @property {string} [id]
 * @property {string} [tool]
 * @property {unknown} [input]
 * @property {boolean} [failed]
 *
 * @typedef {object} Decision
 * @property {"none" | "ask" | "deny" | "continue"} decision
 * @property {string} reason
 * @property {string} context for the model
 * @property {string} warning for the user
 *
 * @typedef {{name: string, description: string, schema: Record<string, any>, effect: string}} Tool
 * @typedef {{text: string, images?: {type: string, data: string}[]}} Result whose images are in base64
 */

const verdicts = ["none", "ask", "deny", "continue"];
const patienceMillis = 30_000;
const mostOutputBytes = 64 << 20;

/** @param {Program} program */
export function environment({ home }) {
  return home ? { ...process.env, OUTRIGGER_HOME: home } : process.env;
}

/**
 * Runs one command and returns the JSON that it printed. Its error names the
 * cause and the fix. A timeout of zero is none.
 * @param {Program} program
 * @param {string[]} args
 * @param {{input?: unknown, signal?: AbortSignal, timeout?: number}} [options]
 * @returns {Promise<any>}
 */
export function run(program, args, { input, signal, timeout = patienceMillis } = {}) {
  const env = environment(program);
  return new Promise((resolve, reject) => {
    /** @param {string} fault */
    const broken = (fault) =>
      reject(new Error(`Outrigger's program (${program.binary}) ${fault}. Reinstall Outrigger and run \`outrigger doctor\`, or remove its plugin.`));
    const text = input === undefined ? "" : JSON.stringify(input);
    const options = { env, signal, timeout, maxBuffer: mostOutputBytes, windowsHide: true };
    const child = execFile(program.binary, args, options, (error, stdout, stderr) => {
      if (signal?.aborted) return reject(signal.reason);
      if (error?.killed) return broken("did not answer in time");
      if (error && stderr.trim()) return reject(new Error(stderr.trim()));
      if (error) return broken(`could not be run (${error.code ?? error.signal})`);
      try {
        resolve(JSON.parse(stdout));
      } catch {
        broken("gave an answer that is not JSON");
      }
    });
    child.stdin?.on("error", () => {}); // the exit status says why it stopped reading
    child.stdin?.end(text);
  });
}

/**
 * Puts an event to the hook pipeline. It never throws: if there is no answer, a
 * tool call is denied and anything else goes on with a warning.
 * @param {Program} program
 * @param {string} host
 * @param {HookEvent} event
 * @param {AbortSignal} [signal]
 * @returns {Promise<Decision>}
 */
export async function hook(program, host, event, signal) {
  const blank = { reason: "", context: "", warning: "" };
  try {
    const args = ["hook", host, ...(program.serve ? ["--serve"] : []), ...runFlag(program)];
    const answer = await run(program, args, { input: event, signal, timeout: program.run?.hookMillis });
    if (!verdicts.includes(answer?.decision)) {
      throw new Error(`Outrigger's program (${program.binary}) gave no decision. Run \`outrigger doctor\`.`);
    }
    return { ...blank, ...answer };
  } catch (error) {
    return event.event === "before-tool"
      ? { ...blank, decision: "deny", reason: `This call was refused because it could not be checked. ${messageOf(error)}` }
      : { ...blank, decision: "none", warning: messageOf(error) };
  }
}

/** @param {Program} program */
function runFlag({ run }) {
  return run ? [`--run=${run.id}`] : [];
}

/**
 * Tells the run, if this is one, that every tool call will now be put to the hooks.
 * @param {Program} program
 */
export function proveHooked({ run }) {
  if (run) writeFileSync(run.proof, "");
}

/**
 * Lists the tools that are switched on.
 * @param {Program} program
 * @returns {Promise<Tool[]>}
 */
export function listTools(program) {
  return run(program, ["tool", "list", "--json"]);
}

/**
 * Calls a tool. A tool's failure is thrown.
 * @param {Program} program
 * @param {string} name
 * @param {unknown} input
 * @param {{conversation?: string, folder?: string, signal?: AbortSignal}} caller
 * @returns {Promise<Result>}
 */
export function callTool(program, name, input, { conversation = "", folder = "", signal }) {
  const args = ["tool", "call", name, "-", `--conversation=${conversation}`, `--folder=${folder}`, ...runFlag(program), "--json"];
  return run(program, args, { input: input ?? {}, signal, timeout: 0 });
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
