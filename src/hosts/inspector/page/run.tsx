import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { savedBy, sumOf } from "./amounts.js";
import { axisOf } from "./axis.js";
import { useLoaded } from "./client.js";
import { follow, type RunState } from "./feed.js";
import { Outlook } from "./outlook.js";
import { Overview } from "./overview.js";
import { Badge, Problem } from "./parts.js";
import { StepPane } from "./step.js";
import { Tree } from "./tree.js";
import { cost, date, literal, plural, spending } from "./words.js";

const POLL_MS = 500;

interface RunProps {
  /** The key of the selected line. */
  readonly selected: string | undefined;
  readonly onSelect: (key: string | undefined) => void;
  readonly onTag: (tag: string) => void;
}

export function RunPage({ runId, ...props }: RunProps & { runId: string }): VNode {
  const [refresh] = useState(() => follow(runId));
  const { value, error } = useLoaded(refresh, undefined, POLL_MS);
  return (
    <main>
      {value ? <Run state={value} error={error} {...props} /> : <Problem message={error} />}
    </main>
  );
}

/** Nothing above the details changes its height, or a request would move under the pointer. */
function Run(props: RunProps & { state: RunState; error: string | undefined }): VNode {
  const { state, selected, onSelect } = props;
  const { run, history, lines } = state;
  const { starts } = history;
  const now = run.status === "running" ? Date.now() : undefined;
  const isWaiting = run.waitCount > 0 || run.status === "waiting";
  const axis = useMemo(() => axisOf(starts, now, isWaiting), [run]);
  const used = run.usage.requests > 0 && sumOf([run.usage]);
  const saved = useMemo(() => savedBy(lines), [lines]);
  const step = lines.find(({ key }) => key === selected)?.step;
  return (
    <>
      <header>
        <div class="title">
          <h1 title={run.runId}>{literal(run.runId)}</h1>
          <Badge status={run.status} />
          {Object.entries(run.tags ?? {})
            .map((tag) => tag.join("="))
            .map((tag) => (
              <button
                class="mark"
                title="Find the runs with this tag"
                onClick={() => props.onTag(tag)}
              >
                {literal(tag)}
              </button>
            ))}
        </div>
        <p class="facts">
          {used && <span title="Over all of its starts">{spending(used)}</span>}
          {saved && (
            <span
              class="saving reused"
              title="What the results that its latest start reused had cost"
            >
              Reuse saved {cost(saved)}
            </span>
          )}
          {starts.length > 0 && <span>{plural(starts.length, "start")}</span>}
          <span>{date(run.createdAt)}</span>
        </p>
        {step && (
          <button onClick={() => onSelect(undefined)}>
            {run.waitCount > 0 ? plural(run.waitCount, "pending wait") : "Overview"}
          </button>
        )}
      </header>
      <div class="panes">
        <div class="tree">
          <Problem message={props.error} />
          <div role="status">
            <Outlook run={run} />
          </div>
          <Tree lines={lines} axis={axis} selected={selected} onSelect={onSelect} />
        </div>
        <aside id="details" key={step?.id} aria-label="Details" tabIndex={0}>
          {step ? <StepPane state={state} step={step} /> : <Overview state={state} />}
        </aside>
      </div>
    </>
  );
}
