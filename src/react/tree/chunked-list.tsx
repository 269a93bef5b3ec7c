import { Fragment, type ReactElement, type ReactNode, useState } from "react";
import { groupOf, pathTo, unnestedIn } from "./list-layout.js";

interface Level {
  readonly elements: ReactElement[];
  readonly inner: Map<number, Level>;
}

/** Lays out keyed elements in nested fragments. A key keeps its position, so nothing remounts. */
export function useChunkedList(elements: readonly ReactElement[]): ReactNode {
  const [{ positions, unnested }] = useState(() => ({
    positions: new Map<string | null, number>(),
    unnested: unnestedIn(elements.length),
  }));
  for (const { key } of elements) if (!positions.has(key)) positions.set(key, positions.size);
  if (positions.size <= unnested) return elements;

  const top: Level = { elements: [], inner: new Map() };
  const leaves = new Map<number, Level>();
  for (const element of elements) {
    const group = groupOf(positions.get(element.key) as number, unnested);
    if (!leaves.has(group)) leaves.set(group, pathTo(group).reduce(descend, top));
    leaves.get(group)?.elements.push(element);
  }
  return renderLevel(top);
}

function descend(level: Level, digit: number): Level {
  const next = level.inner.get(digit) ?? { elements: [], inner: new Map() };
  level.inner.set(digit, next);
  return next;
}

function renderLevel({ elements, inner }: Level): ReactElement[] {
  const nested = Array.from(inner, ([digit, level]) => (
    <Fragment key={`level-${digit}`}>{renderLevel(level)}</Fragment>
  ));
  return [...elements, ...nested];
}
