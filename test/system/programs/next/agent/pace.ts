import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";

/** In place of the example's: no delay, but a halt before the word that the file `halt` has. */
export function pace() {
  return new TransformStream({
    async transform(part, controller) {
      while (readFileSync("halt", "utf8") === part.delta) await setTimeout(20);
      controller.enqueue(part);
    },
  });
}
