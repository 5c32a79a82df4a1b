// One test for each way in which later versions of dsh differ from the one that the
// end-to-end tests run.
import assert from "node:assert/strict";
import { test } from "node:test";
import { LaterDsh } from "./later-dsh.js";

/** @type {(role: string, kind: string) => object} */
const message = (role, kind) => ({ role, source: { kind }, content: [{ type: "text", text: "Hello." }] });
const prompt = [message("user", "user")];
const everyHook = ["start", "prompt", "after-tool", "compacted", "after Done."];

/** @param {LaterDsh} dsh */
const heard = (dsh) => dsh.added.map((added) => added.content[0].text);

test("the adapter inherits prepareCall from the host's LlmAdapter", async (t) => {
  const dsh = await new LaterDsh().boot(t);
  assert.ok(dsh.adapters.get("outrigger") instanceof dsh.LlmAdapter);
  const { model, chunks } = await dsh.turn(prompt);
  assert.deepEqual([model.name, chunks[0].reason.kind], ["[free] auto", "stop"]);
});

test("messages with the later roles reach the server unchanged", async (t) => {
  const dsh = await new LaterDsh().boot(t);
  const messages = [message("system", "system"), message("developer", "system"), ...prompt, { ...message("tool", "tool"), toolCallId: "c", isError: true }];
  assert.deepEqual((await dsh.turn(messages)).chunks[0].sent.messages, messages);
});

test("every message that is added names its plugin in the source's kind", async (t) => {
  const dsh = await new LaterDsh().boot(t);
  await dsh.turn(prompt);
  assert.deepEqual(dsh.added.map((added) => added.source), everyHook.map(() => ({ kind: "plugin:outrigger" })));
});

test("hooks need neither session.events nor agent/session-start", async (t) => {
  const dsh = await new LaterDsh().boot(t);
  await dsh.turn(prompt);
  assert.deepEqual(heard(dsh), everyHook);
  assert.ok(!dsh.listeners.has("agent/session-start"));
  assert.ok(!dsh.touched.has("events"));
});

test("nothing is appended to the session, of which only the header is read", async (t) => {
  const dsh = await new LaterDsh().boot(t);
  await dsh.turn(prompt);
  assert.deepEqual([...dsh.touched], ["header"]);
});

const services = { loader: {}, webServer: {}, approval: {}, sandboxPolicy: {}, agentDefaultModel: {}, attachments: {} };
for (const [fate, others] of Object.entries({ "have vanished": {}, "have lost their methods": services })) {
  test(`a turn runs when the other services ${fate}`, async (t) => {
    const dsh = new LaterDsh();
    await dsh.boot(t, others === services ? { ...others, agents: { get: () => dsh.agent } } : others);
    const picture = { ...prompt[0], content: [{ type: "image", attachment: { attachmentId: "a" } }] };
    const { chunks, verdict, result } = await dsh.turn([picture]);
    assert.deepEqual([chunks[0].sent.images, verdict.kind, result], [{}, "ask", "Well."]);
    assert.deepEqual([heard(dsh), dsh.complaints], [everyHook, []]);
  });
}
