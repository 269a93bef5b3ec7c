import { readFile } from "node:fs/promises";
import { chatHandler } from "june/chat";
import { sqliteStore } from "june/store/sqlite";
import { cookies } from "next/headers";
import { model } from "../../../../agent/model";
import { tools } from "../../../../agent/tools";

const handler = chatHandler({
  store: sqliteStore(".june/runs.db"),
  // A chat belongs to the browser that began it. A real shop would ask who is logged in.
  authorize: async (_, chatId) => (await cookies()).get("chat")?.value === chatId,
  agent: async () => ({
    model,
    tools,
    instructions: await readFile("agent/instructions.txt", "utf8"),
  }),
});

export { handler as GET, handler as POST };
