import * as sdk from "ai";
import { chatHandler } from "june/chat";
import { memoryStore } from "june/core";
import { scriptedModel } from "june/testing";
import { expect } from "vitest";
import { z } from "zod";

export const API = "http://127.0.0.1/api/chat";

/** The SDK's own client, as `useChat` makes it, with the messages that the server has. */
export async function openPage(fetch, { api = API, id = "c", client = sdk, ...options } = {}) {
  const state = {
    status: "ready",
    error: undefined,
    messages: await (await fetch(`${api}/${encodeURIComponent(id)}`)).json(),
    pushMessage: (message) => (state.messages = [...state.messages, structuredClone(message)]),
    popMessage: () => (state.messages = state.messages.slice(0, -1)),
    replaceMessage: (at, message) =>
      (state.messages = state.messages.with(at, structuredClone(message))),
    snapshot: structuredClone.bind(globalThis),
  };
  return new (class extends client.AbstractChat {})({
    id,
    state,
    transport: new client.DefaultChatTransport({ api, fetch }),
    sendAutomaticallyWhen: client.lastAssistantMessageIsCompleteWithApprovalResponses,
    ...options,
  });
}

/** A handler over a scripted model, and ways to call it. */
export function serve(
  script,
  { tools, instructions, store = memoryStore(), ...options }: any = {},
) {
  const model = script?.doStream ? script : scriptedModel(script);
  const errors = [];
  const handler = chatHandler({
    store,
    authorize: () => true,
    agent: { model, tools, instructions, maxRetries: 0 },
    onError: (error) => void errors.push(error),
    ...options,
  });
  const fetch = (url, init?) => handler(new Request(url, init));
  return {
    store,
    model,
    errors,
    fetch,
    open: (pageOptions?) => openPage(fetch, pageOptions),
    messages: async () => (await fetch(`${API}/c`)).json(),
    stop: () => fetch(`${API}/c/stop`, { method: "POST" }),
    post: (body) =>
      fetch(API, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: typeof body === "string" ? body : JSON.stringify({ id: "c", ...body }),
      }),
  };
}

export const said = (text, id = text) => ({ id, role: "user", parts: [{ type: "text", text }] });

export const calling = (...names) => ({
  toolCalls: names.map((toolName) => ({ toolName, input: { order: "7" } })),
});

/** A tool that notes its inputs in `runs`. */
export function counted(options = {}, execute: any = () => "ok") {
  const runs = [];
  const tool = sdk.tool({
    inputSchema: z.object({ order: z.string() }),
    execute: (input, given) => (runs.push(input), execute(input, given)),
    ...options,
  });
  return Object.assign(tool, { runs });
}

/** A message in short: a line for each part that a person would see. */
export function lines({ parts }) {
  return parts.flatMap((part) => {
    if (part.type === "step-start") return [];
    if (part.type === "text") return part.text;
    if (part.type === "data-step") {
      return `${part.data.name}: ${part.data.status} ${part.data.text}`.trim();
    }
    return `${part.type}: ${part.state}`;
  });
}

export const until = (read) => expect.poll(read, { interval: 10, timeout: 20_000 });

export const untilShown = (page, expected) =>
  until(() => lines(page.lastMessage)).toEqual(expected);

/** Decides the approval that the page shows first, and waits for the stream that follows. */
export async function decide(page, decision) {
  const { approval } = page.lastMessage.parts.find(({ state }) => state === "approval-requested");
  await page.addToolApprovalResponse({ id: approval.id, ...decision });
  await until(
    () => page.status === "ready" && !lines(page.lastMessage).join().includes("responded"),
  ).toBe(true);
}

export function gate() {
  let open;
  const passed = new Promise((resolve) => (open = resolve));
  return { open, passed };
}
