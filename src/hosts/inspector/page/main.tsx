/*! This page includes Preact: MIT License, Copyright (c) 2015-present Jason Miller. */
import { render, type VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { RunPage } from "./run.js";
import { NO_SEARCH, Runs } from "./runs.js";
import { Signature } from "./signature.js";

/** What is selected. The address keeps it, so that a reload comes back to the same place. */
interface Selected {
  readonly run?: string;
  readonly line?: string;
}

function selectedInAddress(): Selected {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

function App(): VNode {
  const [{ run, line }, setSelected] = useState(selectedInAddress);
  const [search, setSearch] = useState(NO_SEARCH);
  const [isEmpty, setEmpty] = useState(false);

  /** Each run is an entry in the browser's history, so Back goes to the one before. */
  function select(run: string, line?: string): void {
    const from = selectedInAddress().run ?? run;
    const hash = `#${new URLSearchParams({ run, ...(line && { line }) }).toString()}`;
    history[from === run ? "replaceState" : "pushState"](null, "", hash);
    setSelected({ run, line });
  }

  function onNewest(newest: string | undefined): void {
    setEmpty(newest === undefined);
    if (newest !== undefined && selectedInAddress().run === undefined) select(newest);
  }

  useEffect(() => {
    if (run !== undefined) document.title = `${run} · June`;
  }, [run]);

  useEffect(() => {
    addEventListener("popstate", () => setSelected(selectedInAddress()));
    addEventListener("keydown", (event) => {
      const isTyping = (event.target as Element).matches("input, textarea, select");
      const { run } = selectedInAddress();
      if (event.key === "Escape") {
        document.querySelector<HTMLElement>("[role=tree]")?.focus();
        if (!isTyping && run !== undefined) select(run);
      } else if (event.key === "/" && !isTyping) {
        event.preventDefault();
        document.getElementById("search")?.focus();
      }
    });
  }, []);

  return (
    <>
      <nav>
        <Runs
          search={search}
          onSearch={setSearch}
          selected={run}
          onSelect={select}
          onNewest={onNewest}
        />
        <Signature />
      </nav>
      {run === undefined ? (
        <main>
          {isEmpty && (
            <p class="empty">
              There are no runs yet. Start one with <code>june run &lt;file&gt;</code>.
            </p>
          )}
        </main>
      ) : (
        <RunPage
          key={run}
          runId={run}
          selected={line}
          onSelect={(line) => select(run, line)}
          onTag={(tag) => setSearch({ ...NO_SEARCH, tag })}
        />
      )}
    </>
  );
}

render(<App />, document.body);
