import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Axis } from "./axis.js";
import { countChips, type Filter, isMark, matching, visible } from "./filter.js";
import { List } from "./list.js";
import type { TreeLine } from "./model.js";
import { Icon, MARK_NAMES, Marks } from "./parts.js";
import { Bars, extent, timeOf } from "./timeline.js";
import { date, digits, literal, span } from "./words.js";

const ROW_HEIGHT = 28;

interface TreeProps {
  readonly lines: readonly TreeLine[];
  readonly axis: Axis;
  readonly selected: string | undefined;
  readonly onSelect: (key: string) => void;
}

/** The tree with its filters, and beside each step its attempts on the timeline. */
export function Tree({ lines, axis, selected, onSelect }: TreeProps): VNode {
  const [text, setText] = useState("");
  const [chip, setChip] = useState<Filter["chip"]>();
  const [collapsed, setCollapsed] = useState<ReadonlySet<string>>(new Set());
  const counts = useMemo(() => [...countChips(lines)], [lines]);
  const shown = useMemo(
    () => visible(lines, { text, chip }, collapsed),
    [lines, text, chip, collapsed],
  );

  const isOpen = (line: TreeLine): boolean => line.hasChildren && !collapsed.has(line.key);

  function toggle({ key }: TreeLine): void {
    const next = new Set(collapsed);
    if (!next.delete(key)) next.add(key);
    setCollapsed(next);
  }

  function onKey(key: string, line: TreeLine): boolean {
    if (key === "Enter") document.getElementById("details")?.focus();
    else if (key !== "ArrowLeft" && key !== "ArrowRight") return false;
    else if (line.hasChildren && isOpen(line) === (key === "ArrowLeft")) toggle(line);
    else if (key === "ArrowLeft") onSelect((line.parent ?? line).key);
    else if (line.hasChildren) onSelect((shown[shown.indexOf(line) + 1] ?? line).key);
    return true;
  }

  function selectFirstMatch(): void {
    const matches = matching(lines, { text, chip });
    const first = matches.find(({ step }) => step) ?? matches[0];
    if (first === undefined) return;
    onSelect(first.key);
    document.querySelector<HTMLElement>("[role=tree]")?.focus();
  }

  return (
    <>
      <div class="toolbar">
        <input
          id="search"
          type="search"
          aria-label="Filter steps by id"
          placeholder="Filter by id   /"
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
          onKeyDown={({ key }) => key === "Enter" && selectFirstMatch()}
        />
        {counts
          .filter(([each, count]) => count > 0 || each === chip)
          .map(([each, count]) => (
            <button
              key={each}
              class={isMark(each) ? `chip ${each}` : "chip"}
              aria-pressed={each === chip}
              onClick={() => setChip(each === chip ? undefined : each)}
            >
              {!isMark(each) && <Icon status={each} />} {digits(count)}{" "}
              {isMark(each) ? MARK_NAMES[each] : each}
            </button>
          ))}
      </div>
      <div class="ruler" aria-hidden>
        <span class="name">Step</span>
        <span class="time">Time</span>
        <span class="track">
          {axis.stretches.map(({ start, from, to, left, width }) => (
            <span class="stretch" style={extent(left, left + width)} title={date(from)}>
              <b>Start {start}</b> · {span(to - from)}
            </span>
          ))}
        </span>
      </div>
      {shown.length === 0 && <p class="empty">{lines.length ? "No step matches." : "No steps."}</p>}
      <List
        role="tree"
        label="Steps"
        items={shown}
        rowHeight={ROW_HEIGHT}
        selected={selected}
        keyOf={({ key }) => key}
        onSelect={({ key }) => onSelect(key)}
        onKey={onKey}
        aria={(line) => ({
          "aria-level": line.depth + 1,
          "aria-expanded": line.hasChildren ? isOpen(line) : undefined,
        })}
      >
        {(line) => (
          <>
            <Name line={line} onToggle={() => toggle(line)} />
            <span class="time">{line.step && timeOf(line.step)}</span>
            <span class="track">{line.step && <Bars step={line.step} axis={axis} />}</span>
          </>
        )}
      </List>
    </>
  );
}

function Name({ line, onToggle }: { line: TreeLine; onToggle: () => void }): VNode {
  const { depth, type, id, step, hasChildren, below, worst } = line;
  const status = step?.status ?? worst;
  return (
    <span class={step?.isPast ? "name past" : "name"} style={{ "--depth": depth }} title={id}>
      <span class={hasChildren ? "twisty" : "leaf"} onClick={hasChildren ? onToggle : undefined} />
      {status && <Icon status={status} />}
      {!step && <span class="type">{type}</span>}
      {id !== undefined && <span class="id">{literal(id)}</span>}
      <small>{step ? step.kind !== "function" && step.kind : below > 0 && digits(below)}</small>
      {step && <Marks step={step} />}
    </span>
  );
}
