import { expect, test } from "vitest";
import { lines, openPage, until, untilShown } from "../chat/support.js";
import { program } from "../support/program.js";
import { durableLocations } from "../support/stores.js";

const start = program(new URL("programs/chat-server.ts", import.meta.url));

test.for(durableLocations)(
  "on %s, a turn outlasts two kills, is followed from other processes, and repeats no finished effect",
  { timeout: 90_000 },
  async ([, newLocation]) => {
    const location = await newLocation();
    async function serve(name, hangIn?) {
      const server = start({ location, name, hangIn });
      const { port } = await server.reported("listening");
      return {
        ...server,
        open: () => openPage(fetch, { api: `http://127.0.0.1:${port}/api/chat` }),
        kill: () => (server.child.kill("SIGKILL"), server.ended),
        effects: () => server.reports.flatMap(({ id }) => id ?? []),
      };
    }
    const [a, b, c] = await Promise.all([serve("A", "mail"), serve("B", "just"), serve("C")]);
    const looked = ["Looking.", "tool-look: output-available"];
    const refunded = [...looked, "tool-refund: output-available", "pay: done", "mail: done"];

    await (await c.open()).sendMessage({ text: "Refund it." });
    const onA = await a.open();
    expect(lines(onA.lastMessage)).toEqual([...looked, "tool-refund: approval-requested"]);
    await onA.addToolApprovalResponse({
      id: onA.lastMessage.parts.at(-1).approval.id,
      approved: true,
    });
    await a.reported("effect", "mail");

    // B follows A through the store, and takes the turn up when A dies.
    const onB = await b.open();
    void onB.resumeStream();
    await until(() => onB.status).toBe("streaming");
    await untilShown(onB, [
      ...looked,
      "tool-refund: input-available",
      "pay: done",
      "mail: running",
    ]);
    await a.kill();
    await untilShown(onB, [...refunded, "Refunded by B "]);
    await until(async () => lines((await c.open()).lastMessage)).toContain("Refunded by B ");
    await b.kill();

    const onC = await c.open();
    await onC.resumeStream();
    expect(onC.error).toBeUndefined();
    for (const { messages } of [onC, await c.open()]) {
      expect(messages.map(lines)).toEqual([
        ["Refund it."],
        [...refunded, "Refunded by C just now."],
      ]);
    }
    // Only the effect that was in flight at a kill is begun again.
    expect([c, a, b].map((it) => it.effects())).toEqual([["look"], ["pay", "mail"], ["mail"]]);
  },
);
