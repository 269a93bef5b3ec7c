import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { VersionView } from "./attempt.js";
import { call, useLoaded } from "./client.js";
import { VersionDiff } from "./diff.js";
import { follow, type RunState } from "./feed.js";
import { Problem } from "./parts.js";
import type { Step } from "./standing.js";
import { attemptBehind, loadVersion, type Version } from "./version.js";
import { literal } from "./words.js";

const MAX_OFFERED_RUNS = 6;

interface CompareProps {
  readonly state: RunState;
  readonly step: Step;
  readonly version: Version;
}

/** A version of a step, as it is or as a diff from another attempt or from that step in another run. */
export function Comparable({ state, step, version }: CompareProps): VNode {
  /** The index of an attempt, "run", or nothing. */
  const [choice, choose] = useState("");
  const [otherRun, setOtherRun] = useState<string>();
  const { attempts } = step;
  const attempt = attempts[Number.parseInt(choice)];
  const at = version.attempt ? attempts.indexOf(version.attempt) : -1;
  const names = { own: at < 0 ? "Saved outcome" : `Attempt ${at + 1}`, run: state.run.runId };

  let body = <VersionView version={version} />;
  if (choice === "run" && otherRun !== undefined) {
    const load = (): Promise<Version> => versionIn(otherRun, step.id);
    body = (
      <Comparison
        key={`run ${otherRun}`}
        load={load}
        after={version}
        names={[otherRun, names.run]}
      />
    );
  } else if (attempt && attempt !== version.attempt) {
    const load = (): Promise<Version> => loadVersion(state, step, attempt);
    const name = `Attempt ${attempts.indexOf(attempt) + 1}`;
    body = <Comparison key={choice} load={load} after={version} names={[name, names.own]} />;
  }
  return (
    <>
      <div class="compare">
        <select
          aria-label="Compare with"
          value={choice}
          onInput={(event) => choose(event.currentTarget.value)}
        >
          <option value="">Compare with…</option>
          {attempts.map((_, index) => (
            <option value={index} disabled={index === at}>
              Attempt {index + 1}
            </option>
          ))}
          <option value="run">Another run</option>
        </select>
        {choice === "run" && <RunPicker own={names.run} picked={otherRun} onPick={setOtherRun} />}
      </div>
      {body}
    </>
  );
}

async function versionIn(runId: string, id: string): Promise<Version> {
  const state = await follow(runId)();
  const step = state.lines.find((line) => line.step?.id === id)?.step;
  if (step === undefined) throw new Error(`Run "${runId}" has no step "${id}".`);
  return loadVersion(state, step, attemptBehind(step));
}

function Comparison(props: {
  load: () => Promise<Version>;
  after: Version;
  names: readonly [string, string];
}): VNode {
  const { value, error } = useLoaded(props.load, undefined);
  if (value === undefined) return <Problem message={error} />;
  return (
    <>
      <p class="facts">
        <del>{literal(props.names[0])}</del> <ins>{literal(props.names[1])}</ins>
      </p>
      <VersionDiff before={value} after={props.after} />
    </>
  );
}

function RunPicker(props: {
  own: string;
  picked: string | undefined;
  onPick: (runId: string) => void;
}): VNode {
  const [idPart, setIdPart] = useState("");
  const { value, error } = useLoaded(
    () => call("runs", { idPart, limit: MAX_OFFERED_RUNS }),
    idPart,
  );
  return (
    <>
      <input
        type="search"
        aria-label="Search the run to compare with"
        placeholder="Search by id"
        value={idPart}
        onInput={(event) => setIdPart(event.currentTarget.value)}
      />
      <div>
        {value?.runs
          .filter(({ runId }) => runId !== props.own)
          .map(({ runId }) => (
            <button
              class="mark"
              aria-pressed={runId === props.picked}
              onClick={() => props.onPick(runId)}
            >
              {literal(runId)}
            </button>
          ))}
        <Problem message={error} />
      </div>
    </>
  );
}
