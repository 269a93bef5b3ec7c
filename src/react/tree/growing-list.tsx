import { memo, type ReactElement, type ReactNode, useInsertionEffect, useState } from "react";
import { bookkeeping } from "../renderer/effects.js";
import { groupOf, pathTo, unnestedIn } from "./list-layout.js";

/** Keyed elements, by their keys. */
type Elements = ReadonlyMap<string, ReactElement>;

class Level {
  readonly keys = new Set<string>();
  readonly inner = new Map<number, Level>();
  rerender: (() => void) | undefined;

  /** Removes `key` from the end of `path`, and the levels on the way that this leaves empty. */
  remove(key: string, [digit, ...rest]: readonly number[]): void {
    if (digit === undefined) return void this.keys.delete(key);
    const level = this.inner.get(digit) as Level;
    level.remove(key, rest);
    if (level.keys.size + level.inner.size === 0) this.inner.delete(digit);
  }
}

/** A list whose elements are shown one by one. Showing one more renders only the level that gains it. */
export class GrowingList {
  readonly #top = new Level();
  readonly #paths = new Map<string, readonly number[]>();
  readonly #unnested: number;
  #nextPosition = 0;

  constructor(expectedLength: number) {
    this.#unnested = unnestedIn(expectedLength);
  }

  /** Call it between renders, or before the first. */
  show(key: string): void {
    const path = pathTo(groupOf(this.#nextPosition++, this.#unnested));
    let level = this.#top;
    for (const digit of path) {
      if (!level.inner.has(digit)) {
        level.inner.set(digit, new Level());
        level.rerender?.();
      }
      level = level.inner.get(digit) as Level;
    }
    this.#paths.set(key, path);
    level.keys.add(key);
    level.rerender?.();
  }

  /** For a key whose element is gone. If that comes back, it is not shown. */
  forget(key: string): void {
    this.#top.remove(key, this.#paths.get(key) ?? []);
    this.#paths.delete(key);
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
