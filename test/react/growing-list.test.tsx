import { expect, test } from "vitest";
import { GrowingList } from "../../src/react/tree/growing-list.js";

const sizeOf = (level) => [...level.inner.values()].reduce((sum, it) => sum + sizeOf(it), 1);

test("a list whose elements come and go keeps no level that has emptied", () => {
  const list = new GrowingList(1);
  for (let at = 0; at < 1000; at++) {
    list.show(`${at}`);
    list.forget(`${at - 1}`);
  }
  // The top, and the way down to the one element.
  expect(sizeOf((list.render(new Map()) as any).props.level)).toBe(5);
});
