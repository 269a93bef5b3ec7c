import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

const OVERSCAN = 8;

interface ListProps<T> {
  readonly role: "listbox" | "tree";
  readonly label: string;
  readonly items: readonly T[];
  readonly rowHeight: number;
  readonly selected: string | undefined;
  readonly keyOf: (item: T) => string;
  readonly onSelect: (item: T) => void;
  /** Gets the keys that don't move the selection, and says whether it used one. */
  readonly onKey?: (key: string, item: T) => boolean;
  /** Called when the last row has come into view. */
  readonly onEnd?: () => void;
  readonly aria?: (item: T) => { "aria-level": number; "aria-expanded"?: boolean };
  readonly children: (item: T) => ComponentChildren;
}

/** A list with one selected item, which is one tab stop and renders only the rows in view. */
export function List<T>(props: ListProps<T>): VNode {
  const { role, label, items, rowHeight, selected, keyOf, onSelect } = props;
  const element = useRef<HTMLDivElement>(null);
  const [view, setView] = useState({ top: 0, height: 0 });
  const index = items.findIndex((item) => keyOf(item) === selected);

  function measure(): void {
    const { scrollTop = 0, clientHeight = 0 } = element.current ?? {};
    setView({ top: scrollTop, height: clientHeight });
  }

  useLayoutEffect(() => {
    const observer = new ResizeObserver(measure);
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, []);

  useLayoutEffect(() => {
    const list = element.current;
    if (list === null || index < 0) return;
    const top = index * rowHeight;
    list.scrollTop = Math.min(top, Math.max(list.scrollTop, top + rowHeight - list.clientHeight));
    measure();
  }, [selected, index < 0]);

  function onKeyDown(event: KeyboardEvent): void {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const page = Math.floor(view.height / rowHeight) - 1;
    const moves: Record<string, number> = {
      ArrowDown: 1,
      j: 1,
      ArrowUp: -1,
      k: -1,
      PageDown: page,
      PageUp: -page,
      End: Infinity,
      Home: -Infinity,
    };
    const move = moves[event.key];
    const item = items[Math.max(0, Math.min(index + (move ?? 0), items.length - 1))];
    if (item === undefined) return;
    if (move !== undefined) onSelect(item);
    else if (!props.onKey?.(event.key, item)) return;
    event.preventDefault();
  }

  const count = Math.ceil(view.height / rowHeight) + 2 * OVERSCAN;
  const first = Math.max(
    0,
    Math.min(Math.floor(view.top / rowHeight) - OVERSCAN, items.length - count),
  );
  const isAtEnd = first + count >= items.length;
  useLayoutEffect(() => {
    if (isAtEnd) props.onEnd?.();
  }, [isAtEnd, items.length]);
  return (
    <div
      ref={element}
      class="list"
      role={role}
      aria-label={label}
      aria-activedescendant={index < 0 ? undefined : `${role}-${index}`}
      tabIndex={0}
      onScroll={measure}
      onKeyDown={onKeyDown}
    >
      <div role="presentation" style={{ height: `${items.length * rowHeight}px` }}>
        {items.slice(first, first + count).map((item, at) => (
          <div
            key={keyOf(item)}
            id={`${role}-${first + at}`}
            class="item"
            role={role === "tree" ? "treeitem" : "option"}
            aria-selected={first + at === index}
            {...props.aria?.(item)}
            style={{ top: `${(first + at) * rowHeight}px`, height: `${rowHeight}px` }}
            onClick={() => onSelect(item)}
          >
            {props.children(item)}
          </div>
        ))}
      </div>
    </div>
  );
}
