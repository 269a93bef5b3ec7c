import {
  Agent,
  Catch,
  DuplicateStepIdError,
  memoryStore,
  plan,
  Result,
  run,
  Step,
  useWorkflow,
} from "june";
import {
  avoid,
  channels,
  judge,
  length,
  prefer,
  require,
  Voice,
  Write,
  WriteError,
} from "june/copy";
import { scriptedModel } from "june/testing";
import { describe, expect, test } from "vitest";

const start = (model, children, options?) => run(<Agent model={model}>{children}</Agent>, options);
const Notice = (props) => <Write id="notice" brief="The shop opens late." {...props} />;
const objections = (...problems) => ({ output: { problems } });

describe("<Write>", () => {
  test("revises from the exact findings, in steps under its id", async () => {
    const model = scriptedModel(["Sadly we open at ten", " We commence at ten\n"]);
    const checks = [avoid("sadly"), prefer({ commence: "open" })];
    const { steps, value } = await start(
      model,
      <Notice checks={checks}>{({ text }) => <Result value={text} />}</Notice>,
    );

    expect(value).toBe("We commence at ten");
    expect(steps.notice).toMatchObject({ text: value, rounds: 2, findings: [{ rule: "prefer" }] });
    expect(Object.keys(steps).toSorted()).toEqual([
      "notice",
      "notice/draft-1",
      "notice/draft-2",
      "notice/review-1",
    ]);
    expect(model.calls[0].prompt).toContain('Never use "sadly".');
    expect(model.calls[1].prompt).toContain("<draft>\nSadly we open at ten\n</draft>");
    expect(model.calls[1].prompt).toContain('- error: Don\'t use "Sadly".');
  });

  test("throws with the best draft, whole, if errors remain", async () => {
    const model = scriptedModel(["a".repeat(30), "b".repeat(12), "c".repeat(20)]);
    const error = await start(
      model,
      <Notice checks={[length({ max: 10 })]} maxRevisions={2} />,
    ).then(null, (thrown) => thrown);

    expect(error).toBeInstanceOf(WriteError);
    expect(error.best).toMatchObject({
      text: "b".repeat(12),
      rounds: 3,
      findings: [{ rule: "length" }],
    });
    expect(error.message).toMatch(/"notice" still has errors after 3.*Has 12 characters/s);
  });

  test("never accepts a draft that the output cap cut off", async () => {
    const model = scriptedModel([{ text: "We open at", finishReason: "length" }, "At ten"]);
    expect((await start(model, <Notice />)).steps.notice).toMatchObject({
      text: "At ten",
      rounds: 2,
    });
  });

  test("writes named fields", async () => {
    const descriptions = ["From ten on Mondays.", "Same bread, later."];
    const model = scriptedModel([
      { output: { headlines: ["Later", "h".repeat(31), "At ten"], descriptions } },
      { output: { headlines: ["Later", "Mondays", "At ten"], descriptions } },
    ]);
    const { steps } = await start(model, <Notice channel={channels.searchAd} />);

    expect(steps.notice.fields).toEqual({
      headlines: ["Later", "Mondays", "At ten"],
      descriptions,
    });
    expect(model.calls[1].prompt).toContain("error in headlines[1]: Has 31 characters");
  });

  test("asks the judge only about drafts that pass the free checks", async () => {
    const writer = scriptedModel(["Late", "At ten, as ever", "At ten"]);
    const critic = scriptedModel([
      objections({ quote: "as ever", message: "The hour is new." }),
      objections(),
    ]);
    const checks = [require("ten"), judge("It is true to the brief.", { model: critic })];
    const { steps } = await start(writer, <Notice checks={checks} />);

    expect(steps.notice).toEqual({ text: "At ten", findings: [], rounds: 3 });
    expect(critic.calls).toHaveLength(2);
    expect(steps["notice/review-2"].findings).toMatchObject([
      { rule: "judge", span: { start: 8, end: 15 } },
    ]);
    expect(writer.calls[2].prompt).toContain("The hour is new.");
  });

  test("passes no draft that its judge could not judge", async () => {
    const critic = scriptedModel({ output: { verdict: "fine" } });
    const notice = <Notice checks={[judge("It is kind.", { model: critic })]} />;
    const { steps, failed } = await start(
      scriptedModel("At ten"),
      <Catch fallback={() => null}>{notice}</Catch>,
    );
    expect(steps.notice).toBeUndefined();
    expect(failed.notice.message).toContain("did not match schema");
  });

  test("doesn't hold back its siblings", async () => {
    const { promise: stepAsked, resolve } = withResolvers();
    const model = scriptedModel(({ prompt }) =>
      prompt === "Hi" ? (resolve(), "Ho") : stepAsked.then(() => "At ten"),
    );
    const Both = () => (
      <>
        <Notice />
        <Step id="greet" prompt="Hi" />
      </>
    );
    expect((await start(model, <Both />)).steps.notice.text).toBe("At ten");
  });

  test.each([
    [{ brief: " " }, '<Write> "notice" needs brief'],
    [{ channel: "sms" }, 'channels.x or the like, or { name, max }, but got "sms"'],
    [{ maxRevisions: -1 }, "maxRevisions"],
    [{ checks: ["short"] }, "Expected a check"],
  ])("refuses %j before any call", async (props, message) => {
    const model = scriptedModel("At ten");
    await expect(start(model, <Notice {...props} />)).rejects.toThrow(message);
    expect(model.calls).toEqual([]);
  });
});

function withResolvers() {
  let resolve;
  return { promise: new Promise((given) => (resolve = given)), resolve };
}

describe("ids", () => {
  const step = <Step id="notice" prompt="Hi" />;

  test.each([
    ["a <Step> beside it", [<Notice key="a" />, <Step key="b" id="notice" prompt="Hi" />]],
    ["a <Step> after it", <Notice>{step}</Notice>],
    [
      "a <Step> before it",
      <Step id="notice" prompt="Hi">
        <Notice />
      </Step>,
    ],
    ["a <Write> with another brief", [<Notice key="a" />, <Notice key="b" brief="Closed." />]],
    [
      "a <Write> under other settings",
      [
        <Notice key="a" />,
        <Agent key="b" temperature={0}>
          <Notice />
        </Agent>,
      ],
    ],
  ])("its id in %s is a duplicate", async (_, tree) => {
    const error = await start(scriptedModel("At ten"), tree).then(null, (thrown) => thrown);
    expect(error).toBeInstanceOf(DuplicateStepIdError);
    expect(error.id).toBe("notice");
  });

  test("the same <Write> twice is written once", async () => {
    const model = scriptedModel("At ten");
    await start(model, [
      <Notice key="a" />,
      <Notice key="b">
        <Notice />
      </Notice>,
    ]);
    expect(model.calls).toHaveLength(1);
  });
});

describe("on resume", () => {
  const before = [avoid("sadly")];
  const firstRun = () =>
    start(
      scriptedModel(["Sadly late", "Open at ten"]),
      <Notice checks={before} maxRevisions={1} />,
    );

  async function resume(props, replies = [], options?) {
    const { snapshot } = await firstRun();
    const model = scriptedModel(replies, options);
    const { steps } = await start(model, <Notice maxRevisions={1} {...props} />, { snapshot });
    return { ...steps.notice, calls: model.calls };
  }

  test.each([
    ["the same checks", before, "Open at ten"],
    ["a check that only the first draft fails", [...before, require("ten")], "Open at ten"],
    ["a check removed", [], "Sadly late"],
  ])("%s: no call", async (_, checks, text) => {
    expect(await resume({ checks })).toMatchObject({ text, calls: [] });
  });

  test("a check that every saved draft fails gets its revision", async () => {
    const monday = (text) => (text.includes("Monday") ? undefined : "Name the day.");
    const { text, calls } = await resume({ checks: [...before, monday] }, [
      "Open at ten on Monday",
    ]);
    expect(text).toBe("Open at ten on Monday");
    expect(calls.map(({ prompt }) => prompt)).toEqual([
      expect.stringMatching(/Open at ten.*Name the day/s),
    ]);
  });

  test("so does one that only the last draft fails", async () => {
    expect(await resume({ checks: [...before, avoid("open")] }, ["From ten"])).toMatchObject({
      text: "From ten",
    });
  });

  test("another brief or model starts over", async () => {
    expect(await resume({ brief: "Closed." }, ["Closed"])).toMatchObject({
      text: "Closed",
      rounds: 1,
    });
    expect(await resume({}, ["New"], { modelId: "other" })).toMatchObject({
      text: "New",
      rounds: 1,
    });
  });

  test("a plan sees the drafts", async () => {
    const { snapshot } = await firstRun();
    const tree = (
      <Agent model={scriptedModel([])}>
        <Notice checks={before} />
      </Agent>
    );
    expect(await plan(tree, { snapshot })).toMatchObject({
      run: [],
      reused: expect.arrayContaining(["notice/draft-2"]),
    });
  });
});

test("voices nest, feed prompt and checks, and reach into ctx.render", async () => {
  const model = scriptedModel(["Sadly, folks", "Hello"]);
  const Indirect = () => useWorkflow("outer", (ctx) => ctx.render("inner", <Notice />));
  const { steps } = await start(
    model,
    <Voice guide="Be warm." examples={["Come in!"]} checks={[avoid("sadly")]}>
      <Voice guide="Be brief." checks={[avoid("folks")]}>
        <Indirect />
      </Voice>
    </Voice>,
  );
  expect(model.calls[0].prompt).toMatch(/Be warm.*Be brief.*Come in!/s);
  expect(steps["outer/inner/notice/review-1"].findings).toHaveLength(2);
  expect(steps["outer/inner/notice"].text).toBe("Hello");
});

describe("a draft", () => {
  test("that was corrected by hand is the copy", async () => {
    const model = scriptedModel(["We open at nine"]);
    const options = { store: memoryStore(), runId: "r" };
    await start(model, <Notice />, options);
    await options.store.correct("r", "notice/draft-1", "We open at ten", (saved) => saved);
    expect((await start(model, <Notice />, options)).steps.notice.text).toBe("We open at ten");
  });

  test("is not taken from a cache, where it may have been written for other checks", async () => {
    const model = scriptedModel(["We open at nine", "We open at ten"]);
    const cache = memoryStore();
    await start(model, <Notice />, { cache });
    const { steps } = await start(model, <Notice checks={[avoid("sadly")]} />, { cache });
    expect(steps.notice.text).toBe("We open at ten");
  });
});
