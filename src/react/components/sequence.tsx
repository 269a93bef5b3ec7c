import { type ReactNode, useEffect, useMemo, useState } from "react";
import { useEnclosing } from "../hooks/use-enclosing.js";
import { useOwnCompletion } from "../hooks/use-own-completion.js";
import { bookkeeping } from "../renderer/effects.js";
import { BranchBoundary } from "../tree/branches.js";
import { type Child, listChildren } from "../tree/children.js";
import type { Enclosing } from "../tree/enclosing.js";
import { GrowingList } from "../tree/growing-list.js";
import { Host } from "../tree/host-element.js";

/** The props of `<Sequence>`. */
export interface SequenceProps {
  readonly children?: ReactNode;
}

/** Renders each child once everything under the one before it has finished. */
export function Sequence({ children }: SequenceProps): ReactNode {
  const enclosing = useEnclosing("<Sequence>");
  const list = useMemo(() => listChildren(children), [children]);
  const [cursor] = useState(() => new Cursor(list));
  useEffect(() => cursor.reorder(list), bookkeeping(cursor, list));
  const items = new Map(
    list.map((child) => [
      child.key,
      <Item key={child.key} within={enclosing} cursor={cursor} child={child} />,
    ]),
  );
  return <Host type="Sequence">{cursor.started.render(items)}</Host>;
}

/** The first unfinished child. Moving on renders the next child alone, however many there are. */
class Cursor {
  readonly started: GrowingList;
  /** Whether each child that has started has finished, by its key. */
  readonly #finished = new Map<string, boolean>();
  #children: readonly Child[];
  #index = 0;

  constructor(children: readonly Child[]) {
    this.started = new GrowingList(children.length);
    this.#children = children;
    this.#advance();
  }

  reorder(children: readonly Child[]): void {
    const keys = new Set(children.map(({ key }) => key));
    for (const key of this.#finished.keys()) {
      if (keys.has(key)) continue;
      this.#finished.delete(key);
      this.started.forget(key);
    }
    this.#children = children;
    this.#index = 0;
    this.#advance();
  }

  /** A child that had finished can get more to do, and then the cursor goes back to it. */
  report({ key, index }: Child, finished: boolean): void {
    this.#finished.set(key, finished);
    if (finished) this.#advance();
    else this.#index = Math.min(this.#index, index);
  }

  isBefore({ index }: Child): boolean {
    return this.#index < index;
  }

  #advance(): void {
    let child: Child | undefined;
    while ((child = this.#children[this.#index]) && this.#finished.get(child.key)) this.#index++;
    if (child === undefined || this.#finished.has(child.key)) return;
    this.#finished.set(child.key, false);
    this.started.show(child.key);
  }
}

interface ItemProps {
  readonly within: Enclosing;
  readonly cursor: Cursor;
  readonly child: Child;
}

function Item({ within, cursor, child }: ItemProps): ReactNode {
  const inside = useOwnCompletion(within, {
    onChange: (finished) => cursor.report(child, finished),
    isEarly: () => cursor.isBefore(child),
  });
  return (
    <BranchBoundary within={inside} index={child.index}>
      {child.node}
    </BranchBoundary>
  );
}
