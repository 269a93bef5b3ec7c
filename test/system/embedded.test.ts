import { afterAll, beforeAll, describe } from "vitest";
import { newFleet } from "../support/fleet.js";
import { everydayTests } from "./suites/everyday.js";
import { lossTests } from "./suites/losses.js";
import { productionTests } from "./suites/production.js";

describe.each(["SQLite", "Postgres"])("the embedded engine on %s", (engine) => {
  describe("under june serve", async () => {
    const fleet = await newFleet(engine);
    // With room for more, the first worker to look would take all the runs.
    beforeAll(() => fleet.staff(2, "--max-runs", "10"));
    afterAll(() => fleet.close());
    everydayTests(fleet);
    lossTests(fleet);
  });

  describe("in production", () => productionTests(engine));
});
