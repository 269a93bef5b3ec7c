import { Agent, Result, run } from "june";
import { Write } from "june/copy";
import { expect, test } from "vitest";
import { job } from "./support";

test("a later start collects the batch that has the draft of a <Write>", async () => {
  const { api, options } = await job("openai", { reply: () => "We open at ten." });
  const tree = (
    <Agent model={api.model} batch={api.provider}>
      <Write id="notice" brief="The shop opens late.">
        {({ text }) => <Result value={text} />}
      </Write>
    </Agent>
  );
  expect((await run(tree, options)).status).toBe("waiting");
  api.batches[0].end();
  expect((await run(tree, options)).value).toBe("We open at ten.");
  expect([api.batches.length, api.live.length]).toEqual([1, 0]);
});
