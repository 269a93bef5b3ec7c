import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Attempt } from "../../../core/history/reader.js";
import { sumOf, usagesOf, usedBy } from "./amounts.js";
import { useLoaded } from "./client.js";
import { Comparable } from "./compare.js";
import { causeOf, explain } from "./explain.js";
import type { RunState } from "./feed.js";
import { Badge, Icon, Marks, Problem, Section } from "./parts.js";
import type { Status, Step } from "./standing.js";
import { attemptBehind, loadVersion } from "./version.js";
import { Waits } from "./waits.js";
import { cost, date, digits, literal, span, spending } from "./words.js";

const MAX_SHOWN_ATTEMPTS = 50;

export function StepPane({ state, step }: { state: RunState; step: Step }): VNode {
  const { id, kind, status, attempts, result } = step;
  const [picked, pick] = useState<Attempt>();
  const attempt = picked ?? attemptBehind(step);
  const { value: version, error } = useLoaded(
    () => loadVersion(state, step, attempt),
    [status, result?.at, attempt && attempts.indexOf(attempt), attempt?.end].join(),
  );
  const used = sumOf(usagesOf(attempts));
  const saved = status === "reused" && sumOf([result?.usage]);
  return (
    <>
      <header class="title">
        <h2>{literal(id)}</h2>
        <Badge status={status} />
      </header>
      <Waits runId={state.run.runId} stepId={id} />
      <div class="summary">
        <p class="facts">
          <span>{kind}</span> <Marks step={step} />
          {used && attempts.length > 1 && <span>{cost(used)} in all</span>}
          {saved && <span class="saving reused">Reuse saved {cost(saved)}</span>}
        </p>
        <p>{literal(explain(step))}</p>
      </div>
      {attempts.length > 0 && (
        <Attempts
          step={step}
          shown={attempt}
          onPick={(it) => pick(it === picked ? undefined : it)}
        />
      )}
      <Problem message={error} />
      {version && version.attempt === attempt && (
        <Comparable state={state} step={step} version={version} />
      )}
    </>
  );
}

function Attempts(props: {
  step: Step;
  shown: Attempt | undefined;
  onPick: (attempt: Attempt) => void;
}): VNode {
  const { attempts, maker, status } = props.step;
  const unended = (attempt: Attempt): Status => {
    if (attempt === maker) return "done";
    return attempt === attempts.at(-1) && status === "running" ? status : "interrupted";
  };
  const row = (attempt: Attempt): VNode => {
    const { start, from, to, end, error } = attempt;
    const used = usedBy(attempt, attempts);
    return (
      <button
        class="attempt"
        aria-pressed={attempt === props.shown}
        onClick={() => props.onPick(attempt)}
      >
        <Icon status={end ?? unended(attempt)} />
        <span>
          Attempt {attempts.indexOf(attempt) + 1} · {date(from)}
          {attempts.length > 1 && (
            <small>
              Start {start.number}. {causeOf(attempt, attempts)}
            </small>
          )}
          {used && <small>{spending(used)}</small>}
          {error && attempt !== props.shown && (
            <small class="failed">{literal(error.message)}</small>
          )}
        </span>
        <span>{to !== undefined && span(to - from)}</span>
      </button>
    );
  };
  return (
    <Section title={`Attempts (${digits(attempts.length)})`}>
      <div class="attempts">{attempts.slice(-MAX_SHOWN_ATTEMPTS).toReversed().map(row)}</div>
    </Section>
  );
}
