// Fingerprints rest on V8's internals and on source maps, so each loader is tried on each Node.
import { describe, expect, test } from "vitest";
import { FORMS_PROJECT } from "../code/cases.js";
import { fingerprintsUnder } from "../code/loaders.js";
import { testEdits } from "../code/suite.js";
import { otherNode } from "../support/nodes.js";

const node24 = () => otherNode(24);

describe.for(["tsx", "vitest"])("%s", (loader) => testEdits(loader));
describe.for(["june", "tsx", "vitest"])("%s on Node 24", (loader) => testEdits(loader, node24));

test("TypeScript that Node 24 runs by itself has the same fingerprint", async () => {
  const [expected] = await fingerprintsUnder("june", [FORMS_PROJECT]);
  expect(expected).toBeDefined();
  expect(await fingerprintsUnder("node", [FORMS_PROJECT], node24())).toEqual([expected]);
});

test.for(["june", "tsx"])(
  "under %s, an import is followed through tsconfig's paths",
  async (loader) => {
    const [fingerprint] = await fingerprintsUnder(loader, [
      {
        "main.ts": 'import { help } from "@/help"; export const code = [() => help()];',
        "help.ts": "export const help = () => 1;",
      },
    ]);
    expect(Object.keys(fingerprint.parts)).toEqual(["main.ts", "help.ts"]);
  },
);
