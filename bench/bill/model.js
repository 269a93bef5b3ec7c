// A model on loopback that speaks OpenAI's chat protocol, and counts every request that reaches it.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { CONCURRENCY, replyTo } from "./week.js";

const LATENCY_MS = 50;

const completion = (content) => ({
  choices: [{ message: { role: "assistant", content }, finish_reason: "stop" }],
  usage: { prompt_tokens: 1, completion_tokens: 1 },
});

/**
 * It answers `answers` requests and holds the rest. `onFull` is called when it holds as many as a
 * pipeline may have in flight, so that a crash at that moment costs every library the same.
 */
export async function startModel({ answers = Infinity, onFull } = {}) {
  let paid = 0;
  const server = createServer(async (request, response) => {
    const [instructions, prompt] = (await json(request)).messages.map((it) => it.content);
    paid += 1;
    if (paid === answers + CONCURRENCY) onFull();
    if (paid > answers) return;
    await sleep(LATENCY_MS);
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify(completion(replyTo(instructions, prompt))));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    paid: () => paid,
    stop: () => server.close(),
  };
}
