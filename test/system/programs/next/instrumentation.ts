export async function register() {
  if (process.env.NEXT_RUNTIME === "nodejs") {
    const { createWorker } = await import("june/worker");
    const { Greet, store } = await import("./app/probe/queue/greet");
    await createWorker({ store, workflows: [Greet] });
  }
}
