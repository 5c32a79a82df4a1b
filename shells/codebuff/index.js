// Codebuff's official SDK as an agent that speaks ACP, under the user's own key. It asks
// before each read, search, change and command. Its argument is where the SDK is installed.
import { randomUUID } from "node:crypto";
import fs from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import { Client, promptOf } from "../protocol.js";

const load = createRequire(join(process.argv[2], "package.json"));
const { CodebuffClient, ToolHelpers } = load("@codebuff/sdk");
const client = new Client();
const sessionId = randomUUID();
const cwd = process.cwd();
const state = { agent: "base", previousRun: undefined, turn: new AbortController() };

/**
 * Does the work if the guards agree, and reports it either way.
 * @template T
 * @param {string} title
 * @param {string} kind
 * @param {object} rawInput
 * @param {() => Promise<T>} work
 */
async function guarded(title, kind, rawInput, work) {
  const call = { toolCallId: randomUUID(), title, kind, rawInput };
  let status = "failed";
  client.update(sessionId, { sessionUpdate: "tool_call", ...call });
  try {
    if (!(await client.permits(sessionId, call))) throw new Error("Outrigger's guards, or the user, refused this call.");
    const result = await work();
    status = "completed";
    return result;
  } finally {
    client.update(sessionId, { sessionUpdate: "tool_call_update", toolCallId: call.toolCallId, status });
  }
}

const guardedFiles = {
  ...fs,
  async mkdir() {}, // left to the write, which may be refused
  /** @type {(path: string, content: string) => Promise<void>} */
  writeFile: (path, content) => guarded("write_file", "edit", { path }, () => fs.mkdir(dirname(path), { recursive: true }).then(() => fs.writeFile(path, content))),
  /** @param {string} path */
  unlink: (path) => guarded("delete_file", "delete", { path }, () => fs.unlink(path)),
};

const options = {
  cwd,
  fsSource: guardedFiles,
  overrideTools: {
    /** @param {{command: string, cwd?: string}} input */
    run_terminal_command(input) {
      const placed = { ...input, cwd: resolve(cwd, input.cwd ?? ".") };
      return guarded("run_terminal_command", "execute", placed, () => ToolHelpers.runTerminalCommand(placed));
    },
    /**
     * Its flags go to ripgrep, and may name files or a program, so it is judged as that command.
     * @param {{pattern: string, flags?: string, cwd?: string}} input
     */
    code_search(input) {
      const command = ["rg", ...(input.flags ?? "").split(" ").filter(Boolean), "--", input.pattern, "."];
      const judged = { command, pattern: input.pattern, cwd: resolve(cwd, input.cwd ?? ".") };
      return guarded("code_search", "execute", judged, () => ToolHelpers.codeSearch({ ...input, projectPath: cwd }));
    },
    /** @param {{filePaths: string[]}} input */
    async read_files({ filePaths }) {
      const files = {};
      for (const path of filePaths) {
        const read = guarded("read_files", "read", { path }, () => ToolHelpers.getFiles({ filePaths: [path], cwd, fs }));
        Object.assign(files, await read.catch((error) => ({ [path]: error.message })));
      }
      return files;
    },
  },
  /** @param {string | {type: string, chunk: string}} piece */
  handleStreamChunk(piece) {
    if (typeof piece === "string") client.say(sessionId, "message", piece);
    else if (piece.type === "reasoning_chunk") client.say(sessionId, "thought", piece.chunk);
  },
};

await client.serve({
  initialize: () => ({ protocolVersion: 1, agentInfo: { name: "codebuff", version: load("@codebuff/sdk/package.json").version } }),
  "session/new": () => ({ sessionId }),
  "session/set_model": ({ modelId }) => void (state.agent = modelId),
  async "session/prompt"(params) {
    const { signal } = (state.turn = new AbortController());
    const codebuff = new CodebuffClient({ ...options, apiKey: process.env.CODEBUFF_API_KEY });
    const run = await codebuff.run({ agent: state.agent, prompt: promptOf(params), previousRun: state.previousRun, signal });
    if (run.sessionState) state.previousRun = run;
    if (signal.aborted) return { stopReason: "cancelled" };
    if (run.output.type === "error") throw new Error(run.output.message);
    return { stopReason: "end_turn" };
  },
  "session/cancel": () => state.turn.abort(),
});
process.exit(0);
