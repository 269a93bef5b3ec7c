import { quote, UsageError } from "../../../core/data/errors.js";
import type { Tags } from "../../../core/data/tags.js";
import type { RunStatus, RunSummary } from "../../../core/ports/store.js";
import { commandLine, defineCommand, flagWords, jsonFlag, numberFlag } from "../command.js";
import { storeFlag, storeWords, withStore } from "../store.js";
import { count, moment, note, oneLine, print, table, showJson } from "../view/text.js";

export const command = defineCommand({
  args: [],
  flags: {
    status: {
      value: "<status>",
      help: "Only runs that are running, interrupted, waiting, done, failed or aborted",
    },
    tag: { value: "<name=value>...", help: "Only runs that have this tag. It may be repeated" },
    limit: { value: "<count>", help: "List at most this many runs" },
    after: { value: "<run id>", help: "List the runs that follow this one" },
    "newest-first": { help: "Start with the run that was created last" },
    ...storeFlag,
    ...jsonFlag,
  },
  async run(_, { tag = [], json, store: location, ...page }) {
    const { after, "newest-first": newestFirst } = page;
    const limit = numberFlag("limit", page.limit);
    const filter = {
      status: page.status as RunStatus,
      tags: tagsOf(tag),
      limit,
      after,
      newestFirst,
    };
    const runs = await withStore({ store: location }, (store) => store.list(filter));
    if (json) return print(showJson(runs));
    const last = runs.at(-1);
    if (last === undefined) {
      if (after !== undefined) return note("There are no more runs.");
      if (filter.status ?? filter.tags) return note("No run matches.");
      return note('There are no runs yet. Start one with "june run <file>".');
    }
    print(table([["RUN", "STATUS", "UPDATED"], ...runs.map(rowOf)]));
    if (runs.length !== limit) return;
    const words = [...tag.map((it) => `--tag=${it}`), ...flagWords({ ...page, after: last.runId })];
    note(
      oneLine(`Next page: ${commandLine("runs", ...words, ...storeWords({ store: location }))}`),
    );
  },
});

function tagsOf(words: readonly string[]): Tags | undefined {
  const pairs = words.map((word) => {
    const [, name, value] = /^([^=]+)=(.*)$/s.exec(word) ?? [];
    if (name !== undefined && value !== undefined) return [name, value] as const;
    throw new UsageError(
      `--tag takes a name and a value, as in customer=acme, but got ${quote(word)}.`,
    );
  });
  if (new Map(pairs).size < pairs.length) {
    throw new UsageError("A run has one value for a tag, so give each --tag another name.");
  }
  return pairs.length > 0 ? Object.fromEntries(pairs) : undefined;
}

function rowOf({ runId, status, updatedAt, waiting, error, tags = {} }: RunSummary): string[] {
  return [
    runId,
    status,
    moment(updatedAt),
    error?.name ?? (waiting.length > 0 ? count(waiting.length, "wait") : ""),
    Object.entries(tags)
      .map((pair) => pair.join("="))
      .join(" "),
  ];
}
