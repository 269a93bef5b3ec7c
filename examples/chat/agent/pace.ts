import { setTimeout } from "node:timers/promises";

/** Slows the script's words to a speed at which there is time to reload the page or kill the server. */
export function pace<Part>(): TransformStream<Part, Part> {
  return new TransformStream({
    transform: async (part, controller) => controller.enqueue(await setTimeout(60, part)),
  });
}
