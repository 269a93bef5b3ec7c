// A step's time, and its attempts as bars.
import type { VNode } from "preact";
import type { Attempt } from "../../../core/history/reader.js";
import type { Axis } from "./axis.js";
import type { Step } from "./standing.js";
import { span } from "./words.js";

const MAX_BARS = 100;

export function timeOf({ status, attempts }: Step): string {
  const last = attempts.at(-1);
  if (status === "running" && last) return span(Date.now() - last.from);
  const hasEnded = status === "done" || status === "failed" || status === "aborted";
  if (!hasEnded || last?.to === undefined) return hasEnded ? "" : status;
  // A step that went on from a wait has taken as long as its wait.
  const first = attempts.findLast(({ resumed }) => !resumed) ?? last;
  return span((last.waitedUntil?.at ?? last.to) - first.from);
}

export function Bars({ step, axis }: { step: Step; axis: Axis }): VNode {
  const { attempts, status, maker } = step;
  function barsOf(attempt: Attempt, next: Attempt | undefined): VNode[] {
    const { from, to, start, end, waitedUntil } = attempt;
    const left = axis.place(from, start);
    const right = axis.place(to ?? Infinity, start);
    const unended = !next && status === "running" ? status : "interrupted";
    const look = waitedUntil ? "waiting" : (end ?? (attempt === maker ? "done" : unended));
    const bar = <i class={`bar ${look}`} style={extent(left, right)} />;
    if (look !== "waiting") return [bar];
    const until = waitedUntil ?? (next && { at: next.from, start: next.start });
    const waited = extent(right, until ? axis.place(until.at, until.start) : 1);
    return [<i class="bar thin waiting" style={waited} />, bar];
  }
  const shown = attempts.slice(-MAX_BARS);
  const latest = axis.stretches.find(({ start }) => start === axis.stretches.at(-1)?.start);
  return (
    <>
      {shown.flatMap((attempt, at) => barsOf(attempt, shown[at + 1]))}
      {status === "reused" && latest && (
        <i class="bar dot reused" style={extent(latest.left, latest.left)} />
      )}
    </>
  );
}

export function extent(from: number, to: number): { left: string; width: string } {
  return { left: `${from * 100}%`, width: `${(to - from) * 100}%` };
}
