import { type ReactNode, useEffect, useInsertionEffect, useMemo, useState } from "react";
import { useEnclosing } from "../hooks/use-enclosing.js";
import { useOwnCompletion } from "../hooks/use-own-completion.js";
import { bookkeeping } from "../renderer/effects.js";
import { BranchBoundary } from "../tree/branches.js";
import { type Child, listChildren } from "../tree/children.js";
import { useChunkedList } from "../tree/chunked-list.js";
import type { Enclosing } from "../tree/enclosing.js";
import { Host } from "../tree/host-element.js";

/** The props of `<Sequence>`. */
export interface SequenceProps {
  readonly children?: ReactNode;
}

/** Renders each child once everything under the one before it has finished. */
export function Sequence({ children }: SequenceProps): ReactNode {
  const enclosing = useEnclosing("<Sequence>");
  const [cursor] = useState(() => new Cursor());
  const list = useMemo(() => listChildren(children), [children]);
  useEffect(() => cursor.reorder(list), bookkeeping(cursor, list));
  const items = list.map((child) => (
    <Item key={child.key} within={enclosing} cursor={cursor} child={child} />
  ));
  return <Host type="Sequence">{useChunkedList(items)}</Host>;
}

/** The first unfinished child. Moving on renders the next child alone, however many there are. */
class Cursor {
  /** By the key of its child. */
  readonly items = new Map<string, { start(): void; finished: boolean }>();
  /** Until the sequence has been committed, its first child needs no telling. */
  isNew = true;
  #children: readonly Child[] = [];
  #index = 0;

  reorder(children: readonly Child[]): void {
    this.isNew = false;
    this.#children = children;
    this.#index = 0;
    this.#advance();
  }

  /** A child that had finished can get more to do, and then the cursor goes back to it. */
  report({ key, index }: Child, finished: boolean): void {
    const item = this.items.get(key);
    if (item) item.finished = finished;
    if (finished) this.#advance();
    else this.#index = Math.min(this.#index, index);
  }

  isBefore({ index }: Child): boolean {
    return this.#index < index;
  }

  #advance(): void {
    for (let child; (child = this.#children[this.#index]); this.#index++) {
      const item = this.items.get(child.key);
      if (!item?.finished) return item?.start();
    }
  }
}

interface ItemProps {
  readonly within: Enclosing;
  readonly cursor: Cursor;
  readonly child: Child;
}

function Item(props: ItemProps): ReactNode {
  const { cursor, child } = props;
  const [started, setStarted] = useState(cursor.isNew && child.index === 0);
  useInsertionEffect(
    () => {
      cursor.items.set(child.key, { start: () => setStarted(true), finished: false });
      return () => void cursor.items.delete(child.key);
    },
    bookkeeping(cursor, child.key),
  );
  return <Host index={child.index}>{started && <StartedItem {...props} />}</Host>;
}

function StartedItem({ within, cursor, child }: ItemProps): ReactNode {
  const inside = useOwnCompletion(within, {
    onChange: (finished) => cursor.report(child, finished),
    isEarly: () => cursor.isBefore(child),
  });
  return (
    <BranchBoundary within={inside} index={0}>
      {child.node}
    </BranchBoundary>
  );
}
