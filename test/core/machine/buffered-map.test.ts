import * as fc from "fast-check";
import { expect, test } from "vitest";
import { empty, get, open, seal, set, toHashMap } from "../../../src/core/machine/buffered-map.js";
import { seeded } from "../../support/properties.js";

// The last two have the same hash.
const IDS = [...Array.from({ length: 60 }, (_, at) => `step-${at}`), "fF", "AA"];
const anyChange = fc.tuple(fc.constantFrom(...IDS), fc.option(fc.nat(), { nil: undefined }));

test("every version of a buffered map reads as a Map did at that time", () => {
  const changes = fc.array(anyChange, { minLength: 300, maxLength: 400 });
  const property = fc.property(changes, (all) => {
    const versions = [[empty(), new Map()]];
    for (const [id, value] of all) {
      const [map, model] = versions.at(-1);
      const next = new Map(model).set(id, value);
      if (value === undefined) next.delete(id);
      versions.push([set(map, id, value), next]);
    }
    for (const [map, model] of versions.filter((_, at) => at % 50 === 0)) {
      const burst = IDS.reduce(
        (draft, id) => set(draft, id, model.has(id) ? -1 : undefined),
        open(map),
      );
      versions.push([seal(burst), new Map([...model.keys()].map((id) => [id, -1]))]);
    }
    for (const [map, model] of versions) {
      expect(IDS.map((id) => get(map, id)).join()).toBe(IDS.map((id) => model.get(id)).join());
    }
    const [map, model] = versions.at(-1);
    expect(new Map(toHashMap(map))).toEqual(model);
  });
  fc.assert(property, seeded(20));
});
