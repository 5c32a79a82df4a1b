// Makes the calls that the Go tests ask for with the official SDKs: one JSON line
// in, one out. It judges nothing, but the SDKs' stream accumulators throw on
// events that are out of order.
import process from "node:process";
import { createInterface } from "node:readline";

import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";

/**
 * @typedef {object} Call
 * @property {string} url the gateway's root
 * @property {string} token
 * @property {string} method
 * @property {any} params
 */

/**
 * @template T
 * @param {AsyncIterable<T>} pages
 * @returns {Promise<{data: T[]}>}
 */
async function all(pages) {
  const data = [];
  for await (const item of pages) data.push(item);
  return { data };
}

/**
 * Of a field that OpenAI's own API lacks, the accumulator keeps only the last
 * piece. So a program that wants the reasoning joins it, as here.
 * @param {OpenAI} openai
 * @param {any} params
 */
async function streamChat(openai, params) {
  let reasoning = "";
  const completion = await openai.chat.completions
    .stream({ ...params, stream_options: { include_usage: true } })
    .on("chunk", ({ choices }) => {
      const delta = choices[0]?.delta ?? {};
      if ("reasoning_content" in delta) reasoning += delta.reasoning_content;
    })
    .finalChatCompletion();
  if (reasoning) Object.assign(completion.choices[0].message, { reasoning_content: reasoning });
  return completion;
}

/**
 * @param {Call} call
 * @returns {Promise<unknown>}
 */
function perform({ url, token, method, params }) {
  const options = { apiKey: token, maxRetries: 0, timeout: 120_000 };
  const openai = new OpenAI({ ...options, baseURL: `${url}/v1` });
  const anthropic = new Anthropic({ ...options, baseURL: url });
  switch (method) {
    case "chat":
      return openai.chat.completions.create(params);
    case "chat stream":
      return streamChat(openai, params);
    case "responses":
      return openai.responses.create(params);
    case "responses stream":
      return openai.responses.stream(params).finalResponse();
    case "messages":
      return anthropic.messages.create(params);
    case "messages stream":
      return anthropic.messages.stream(params).finalMessage();
    case "count_tokens":
      return anthropic.messages.countTokens(params);
    case "openai models":
      return all(openai.models.list());
    case "anthropic models":
      return all(anthropic.models.list());
    default:
      throw new TypeError(`unknown method ${method}`);
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  let answer;
  try {
    answer = { result: await perform(JSON.parse(line)) };
  } catch (error) {
    if (!(error instanceof Error)) throw error;
    answer = { class: error.constructor.name, message: error.message };
  }
  process.stdout.write(`${JSON.stringify(answer)}\n`);
}
