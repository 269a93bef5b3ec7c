// The small pieces that the panes share. Whatever comes from a run goes into a text node.
import type { ComponentChildren, VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { ErrorInfo } from "../../../core/data/errors.js";
import { type Mark, marksOf } from "./filter.js";
import type { Status, Step } from "./standing.js";
import { digits, literal } from "./words.js";

const PREVIEW_LENGTH = 10_000;

/** Each status has a shape as well as a colour. */
const GLYPHS: Record<Status, string> = {
  done: "M4.8 8.3l2.2 2.2 4.2-4.8",
  reused: "M6.5 4.8L4.6 6.7l1.9 1.9M4.8 6.7h4.4a2.2 2.2 0 010 4.4H7.5",
  failed: "M5.6 5.6l4.8 4.8M10.4 5.6l-4.8 4.8",
  waiting: "M6.4 5.4v5.2M9.6 5.4v5.2",
  running: "M8 4a4 4 0 014 4",
  interrupted: "M8 4.8v3.8M8 11.2v.1",
  aborted: "M5.2 8h5.6",
  queued: "M8 8v.1",
  answered: "M4.8 8h6.4M8.6 5.4L11.2 8l-2.6 2.6",
  expired: "M8 4.6V8l2.2 1.6",
  dropped: "M5.4 10.6l5.2-5.2",
};

export const MARK_NAMES: Record<Mark, string> = {
  cached: "from the cache",
  edited: "edited code",
  corrected: "corrected",
  final: "final",
};

export function Marks({ step }: { step: Step }): VNode {
  return (
    <>
      {marksOf(step).map((mark) => (
        <span class={`mark ${mark}`}>{MARK_NAMES[mark]}</span>
      ))}
    </>
  );
}

export function Icon({ status }: { status: Status }): VNode {
  return (
    <svg class={`icon ${status}`} viewBox="0 0 16 16" role="img" aria-label={status}>
      <circle cx="8" cy="8" r="8" />
      <path d={GLYPHS[status]} />
    </svg>
  );
}

export function Badge({ status }: { status: Status }): VNode {
  return <span class={`badge ${status}`}>{status}</span>;
}

export function Section(props: { title: string; children: ComponentChildren }): VNode {
  return (
    <section aria-label={props.title}>
      <h3>{props.title}</h3>
      {props.children}
    </section>
  );
}

/** A string as it is, and any other value as JSON. */
export function textOf(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value ?? null, null, 2);
}

/** A long value is cut until the reader asks. */
export function Value({ value, label }: { value: unknown; label?: string }): VNode {
  const [isWhole, setWhole] = useState(false);
  const isText = typeof value === "string";
  const text = useMemo(() => textOf(value), [value]);
  const isCut = !isWhole && text.length > PREVIEW_LENGTH;
  return (
    <div class="value">
      {label && <span class="label">{literal(label)}</span>}
      <pre class={isText ? "prose" : undefined}>
        {literal(isCut ? text.slice(0, PREVIEW_LENGTH) : text)}
      </pre>
      {isCut && (
        <button onClick={() => setWhole(true)}>Show all {digits(text.length)} characters</button>
      )}
    </div>
  );
}

export function Failure({ error }: { error: ErrorInfo }): VNode {
  return (
    <div class="failure">
      <Value label={error.name} value={error.message} />
    </div>
  );
}

export function Problem({ message }: { message: string | undefined }): VNode {
  return (
    <>
      {message !== undefined && (
        <p class="notice failed" role="alert">
          {message}
        </p>
      )}
    </>
  );
}
