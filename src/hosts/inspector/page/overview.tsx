import type { VNode } from "preact";
import type { Start } from "../../../core/history/reader.js";
import { call, useLoaded } from "./client.js";
import type { RunState } from "./feed.js";
import { Failure, Icon, Problem, Section, Value } from "./parts.js";
import { isRecorded } from "./standing.js";
import { Waits } from "./waits.js";
import { date, plural, span } from "./words.js";

const MAX_SHOWN_STARTS = 50;

/** The run as a whole, which is shown while no step is selected. */
export function Overview({ state }: { state: RunState }): VNode {
  const {
    run,
    history: { starts },
  } = state;
  const unclosed = (start: Start): "running" | "interrupted" =>
    start === starts.at(-1) && run.status === "running" ? "running" : "interrupted";
  return (
    <>
      <Waits runId={run.runId} />
      {run.error && <Failure error={run.error} />}
      {run.status === "done" && <Returned key={run.updatedAt} state={state} />}
      <Section title="Starts">
        {!isRecorded(state) && run.status !== "running" && (
          <p class="quiet">
            {starts.length === 0
              ? "This run has no history"
              : "History ends before its latest start"}
            , so its steps are shown as the store has them.
          </p>
        )}
        {starts.slice(-MAX_SHOWN_STARTS).map((start) => (
          <div class="attempt">
            <Icon status={start.closing?.status ?? unclosed(start)} />
            <span>
              Start {start.number} · {date(start.from)}
              <small>
                {plural(start.attempts.length, "attempt")}
                {start.closing && `, ${plural(start.closing.reused, "step")} reused`}
              </small>
              {start.closing?.error && <small class="failed">{start.closing.error.message}</small>}
            </span>
            <span>
              {start.closing || unclosed(start) !== "running"
                ? span(start.to - start.from)
                : "running"}
            </span>
          </div>
        ))}
      </Section>
      {run.input !== undefined && (
        <Section title="Input">
          <Value value={run.input} />
        </Section>
      )}
      <p class="keys quiet">
        <kbd>↑</kbd> <kbd>↓</kbd> move · <kbd>←</kbd> <kbd>→</kbd> fold · <kbd>/</kbd> filter ·{" "}
        <kbd>Esc</kbd> back here
      </p>
    </>
  );
}

function Returned({ state }: { state: RunState }): VNode {
  const { run, history } = state;
  const { value: body = {}, error } = useLoaded(
    () => call("value", { runId: run.runId }),
    undefined,
  );
  const { start, value, problem } = body;
  const isLatest =
    start === undefined || (isRecorded(state) && start === history.starts.at(-1)?.number);
  if (!isLatest || (problem ?? value) === undefined) return <Problem message={error} />;
  return (
    <Section title="Value">
      {problem ? <p class="quiet">It was not kept. {problem}</p> : <Value value={value} />}
    </Section>
  );
}
