import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { isDue } from "../../../core/data/wait.js";
import type { RunStatus } from "../../../core/ports/store.js";
import type { ListedRun, RunSearch } from "../protocol.js";
import { call, useLoaded } from "./client.js";
import { List } from "./list.js";
import { Icon, Problem } from "./parts.js";
import { ago, literal, plural } from "./words.js";

const POLL_MS = 1500;
const ROW_HEIGHT = 52;
const PAGE = 50;
const STATUSES: RunStatus[] = ["running", "waiting", "failed", "interrupted", "aborted", "done"];

/** What is typed into the search. A tag is `name=value`. */
export interface Search {
  readonly id: string;
  readonly status: RunStatus | "";
  readonly tag: string;
}

export const NO_SEARCH: Search = { id: "", status: "", tag: "" };

interface RunsProps {
  readonly search: Search;
  readonly onSearch: (search: Search) => void;
  readonly selected: string | undefined;
  readonly onSelect: (runId: string) => void;
  /** Hears which run is the newest, or that there is none. */
  readonly onNewest: (runId: string | undefined) => void;
}

/** The search, and the newest runs that pass it. More are loaded as the reader gets to them. */
export function Runs({ search, onSearch, selected, onSelect, onNewest }: RunsProps): VNode {
  const [grown, grow] = useState({ search, limit: PAGE });
  const limit = grown.search === search ? grown.limit : PAGE;
  const query = { ...toQuery(search), limit };
  const { value, error } = useLoaded(() => call("runs", query), JSON.stringify(query), POLL_MS);
  const isSearch = Object.values(search).some(Boolean);
  const needsValue = search.tag !== "" && query.tags === undefined;

  useEffect(() => {
    if (value && !isSearch) onNewest(value.runs[0]?.runId);
  }, [value]);

  /** The list may still be that of an earlier search. */
  function onKeyDown({ key }: KeyboardEvent): void {
    if (key !== "Enter") return;
    call("runs", { ...query, limit: 1 }).then(
      ({ runs: [first] }) => first && onSelect(first.runId),
      () => {}, // The list shows the same error.
    );
  }

  const field = (name: keyof Search): object => ({
    value: search[name],
    onInput: ({ currentTarget }: { currentTarget: HTMLInputElement }) =>
      onSearch({ ...search, [name]: currentTarget.value }),
  });

  return (
    <>
      <header>
        <img src="icon.svg" alt="" /> <strong>June</strong>
        <span class="quiet">
          {value &&
            (value.hasMore ? `${value.runs.length}+ runs` : plural(value.runs.length, "run"))}
        </span>
      </header>
      <search onKeyDown={onKeyDown}>
        <input
          type="search"
          aria-label="Search runs by id"
          placeholder="Search by id"
          {...field("id")}
        />
        <select aria-label="Status of runs" {...field("status")}>
          <option value="">Any status</option>
          {STATUSES.map((status) => (
            <option>{status}</option>
          ))}
        </select>
        <input type="search" aria-label="Tag of runs" placeholder="tag=value" {...field("tag")} />
        {needsValue && <small>Write a tag as name=value.</small>}
      </search>
      {(isSearch || selected === undefined) && <Problem message={error} />}
      {isSearch && value?.runs.length === 0 && <p class="empty">No run matches.</p>}
      <List
        role="listbox"
        label="Runs"
        items={value?.runs ?? []}
        rowHeight={ROW_HEIGHT}
        selected={selected}
        keyOf={({ runId }) => runId}
        onSelect={({ runId }) => onSelect(runId)}
        onEnd={() => value?.hasMore && grow({ search, limit: value.runs.length + PAGE })}
      >
        {(run) => (
          <>
            <Icon status={run.status} />
            <span title={run.runId}>
              <span class="id">{literal(run.runId)}</span>
              <small>
                {stateOf(run)} · {ago(run.updatedAt)}
              </small>
            </span>
          </>
        )}
      </List>
    </>
  );
}

function toQuery({ id, status, tag }: Search): RunSearch {
  const [, name, value = ""] = /^(.+?)=(.*)$/s.exec(tag.trim()) ?? [];
  return {
    idPart: id.trim(),
    status: status || undefined,
    tags: name ? { [name]: value } : undefined,
  };
}

function stateOf(run: ListedRun): string {
  if (run.questions > 0) return `needs ${plural(run.questions, "answer")}`;
  return isDue(run, Date.now()) ? "ready to go on" : run.status;
}
