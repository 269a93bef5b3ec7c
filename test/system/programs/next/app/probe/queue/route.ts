import { createClient } from "june/worker";
import { Greet, store } from "./greet";

export async function POST() {
  const run = await createClient({ store }).start(Greet, { name: "worker" });
  return Response.json(await run.result());
}
