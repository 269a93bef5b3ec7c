import type { Command } from "./command.js";

interface Entry {
  readonly summary: string;
  /** A command is loaded on use, so that none pays for the imports of another. */
  load(): Promise<{ command: Command }>;
}

/** Every command, in the order of `june --help`. */
export const commands: Readonly<Record<string, Entry>> = {
  init: {
    summary: "Write a starter workflow that runs offline",
    load: () => import("./commands/init.js"),
  },
  run: {
    summary: "Run a workflow, reusing the steps it finished before",
    load: () => import("./commands/run.js"),
  },
  plan: {
    summary: "Say what a run would reuse and what it would run, and why",
    load: () => import("./commands/plan.js"),
  },
  resume: {
    summary: "Go on with a stored run, with its file and props",
    load: () => import("./commands/resume.js"),
  },
  accept: {
    summary: "Keep a run's results although their code was edited",
    load: () => import("./commands/accept.js"),
  },
  serve: {
    summary: "Serve workflows with the embedded worker, and the inspector",
    load: () => import("./commands/serve.js"),
  },
  worker: {
    summary: "Serve workflows as a worker of a Temporal fleet",
    load: () => import("./commands/worker.js"),
  },
  runs: { summary: "List the stored runs", load: () => import("./commands/runs.js") },
  show: {
    summary: "Show a run, its failures, or the result of one of its steps",
    load: () => import("./commands/show.js"),
  },
  diff: { summary: "Compare the results of two runs", load: () => import("./commands/diff.js") },
  ui: {
    summary: "Serve the inspector, a web page over the stored runs",
    load: () => import("./commands/ui.js"),
  },
  approve: { summary: "Approve a pending request", load: () => import("./commands/approve.js") },
  deny: { summary: "Deny a pending request", load: () => import("./commands/deny.js") },
  send: {
    summary: "Send a value to a step that receives one",
    load: () => import("./commands/send.js"),
  },
  set: { summary: "Correct a step's result by hand", load: () => import("./commands/set.js") },
  drop: {
    summary: "Forget steps, so that they run again",
    load: () => import("./commands/drop.js"),
  },
  prune: {
    summary: "Forget the steps that a finished run no longer reaches",
    load: () => import("./commands/prune.js"),
  },
  cache: {
    summary: "Show the size of the cache, or prune it",
    load: () => import("./commands/cache.js"),
  },
  fork: { summary: "Copy a run under a new id", load: () => import("./commands/fork.js") },
  rm: { summary: "Delete runs", load: () => import("./commands/rm.js") },
  export: {
    summary: "Print a run's snapshot, or its results as JSON lines or CSV",
    load: () => import("./commands/export.js"),
  },
  import: {
    summary: "Make a run from an exported snapshot",
    load: () => import("./commands/import.js"),
  },
};
