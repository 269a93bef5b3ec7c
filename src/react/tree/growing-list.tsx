import { memo, type ReactElement, type ReactNode, useInsertionEffect, useState } from "react";
import { bookkeeping } from "../renderer/effects.js";
import { groupOf, pathTo, unnestedIn } from "./list-layout.js";

/** Keyed elements, by their keys. */
type Elements = ReadonlyMap<string, ReactElement>;

class Level {
  readonly keys = new Set<string>();
  readonly inner = new Map<number, Level>();
  rerender: (() => void) | undefined;
}

/** A list whose elements are shown one by one. Showing one more renders only the level that gains it. */
export class GrowingList {
  readonly #top = new Level();
  readonly #levels = new Map<string, Level>();
  readonly #unnested: number;
  #nextPosition = 0;

  constructor(expectedLength: number) {
    this.#unnested = unnestedIn(expectedLength);
  }

  /** Call it between renders, or before the first. */
  show(key: string): void {
    let level = this.#top;
    for (const digit of pathTo(groupOf(this.#nextPosition++, this.#unnested))) {
      if (!level.inner.has(digit)) {
        level.inner.set(digit, new Level());
        level.rerender?.();
      }
      level = level.inner.get(digit) as Level;
    }
    this.#levels.set(key, level);
    level.keys.add(key);
    level.rerender?.();
  }

  /** For a key whose element is gone. If that comes back, it is not shown. */
  forget(key: string): void {
    this.#levels.get(key)?.keys.delete(key);
    this.#levels.delete(key);
  }

  /** Those of `elements` that have been shown. */
  render(elements: Elements): ReactNode {
    return <LevelView level={this.#top} elements={elements} />;
  }
}

const LevelView = memo(function Shown(props: { level: Level; elements: Elements }): ReactNode {
  const { level, elements } = props;
  const [, rerender] = useState<object>();
  useInsertionEffect(() => void (level.rerender = () => rerender({})), bookkeeping(level));
  const parts: ReactNode[] = [];
  for (const key of level.keys) parts.push(elements.get(key));
  for (const [digit, inner] of level.inner) {
    parts.push(<LevelView key={`level-${digit}`} level={inner} elements={elements} />);
  }
  return parts;
});
