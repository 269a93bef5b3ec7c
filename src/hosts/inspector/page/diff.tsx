import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { Section, textOf } from "./parts.js";
import { fieldsOf, gistOf, type Part, partsOfPrompt, type Version } from "./version.js";
import { hunksOf } from "./word-diff.js";
import { digits, literal } from "./words.js";

/** How much unchanged text is shown on each side of a change. */
const CONTEXT = 160;

export function VersionDiff({ before, after }: { before: Version; after: Version }): VNode {
  return (
    <>
      <PartsDiff title="Prompt" sides={[before, after].map(({ asked }) => partsOfPrompt(asked))} />
      <PartsDiff title="Result" sides={[before, after].map(partsOfOutcome)} />
    </>
  );
}

function partsOfOutcome({ saved, error }: Version): Part[] {
  if (error) return [["error", `${error.name}: ${error.message}`]];
  if (saved === undefined) return [];
  const { value, toolCalls = [] } = gistOf(saved.result);
  // A call's id is new each time, and so is no difference.
  const calls = toolCalls
    .map(fieldsOf)
    .map(({ toolName, toolCallId: _, ...call }): Part => [String(toolName), call]);
  return [...calls, [undefined, value]];
}

/** Pairs the parts that have the same label, in their order. */
function PartsDiff({ title, sides }: { title: string; sides: readonly Part[][] }): VNode | null {
  if (sides.every((parts) => parts.length === 0)) return null;
  const pairs = new Map<string, { label: Part[0]; texts: [string, string] }>();
  for (const [side, parts] of sides.entries()) {
    const uses = new Map<Part[0], number>();
    for (const [label, value] of parts) {
      uses.set(label, (uses.get(label) ?? 0) + 1);
      const key = JSON.stringify([label, uses.get(label)]);
      const pair = pairs.get(key) ?? { label, texts: ["", ""] };
      pair.texts[side] = textOf(value);
      pairs.set(key, pair);
    }
  }
  const changed = [...pairs.values()].filter(({ texts }) => texts[0] !== texts[1]);
  return (
    <Section title={title}>
      {sides.some((parts) => parts.length === 0) && (
        <p class="quiet">Only one of the two has a {title.toLowerCase()} on record.</p>
      )}
      {changed.map(({ label, texts }) => (
        <TextDiff label={label} before={texts[0]} after={texts[1]} />
      ))}
      {changed.length < pairs.size && (
        <p class="quiet">{changed.length > 0 ? "The rest is the same." : "They are the same."}</p>
      )}
    </Section>
  );
}

function TextDiff(props: { label: Part[0]; before: string; after: string }): VNode {
  const { label, before, after } = props;
  const hunks = useMemo(() => hunksOf(before, after), [before, after]);
  return (
    <div class="value">
      {label && <span class="label">{literal(label)}</span>}
      <pre>
        {hunks.map(({ same, removed, added }) => (
          <>
            <Unchanged text={same} />
            {removed && <del>{literal(removed)}</del>}
            {added && <ins>{literal(added)}</ins>}
          </>
        ))}
      </pre>
    </div>
  );
}

function Unchanged({ text }: { text: string }): VNode {
  if (text.length <= 3 * CONTEXT) return <>{literal(text)}</>;
  return (
    <>
      {literal(text.slice(0, CONTEXT))}
      <span class="fold">{digits(text.length - 2 * CONTEXT)} unchanged characters</span>
      {literal(text.slice(-CONTEXT))}
    </>
  );
}
