import { UsageError } from "../../core/data/errors.js";
import type { Store } from "../../core/ports/store.js";
import { checkBudget } from "../../core/spend/options.js";
import { serveInspector } from "../inspector/server.js";
import { commandLine, type FlagValues, numberFlag } from "./command.js";
import { isJob } from "./job.js";
import { type pricesFlag, pricesOf } from "./prices.js";
import { type StoreFlag, storeWords } from "./store.js";
import { note, print } from "./view/text.js";

export const portFlag = {
  port: { value: "<n>", help: "The inspector's port on 127.0.0.1 (default: a free one)" },
} as const;

type Flags = FlagValues<typeof portFlag & typeof pricesFlag> & StoreFlag;

export function portOf(flags: Flags): number | undefined {
  const port = numberFlag("port", flags.port);
  if (port === undefined || (Number.isInteger(port) && port < 65_536)) return port;
  throw new UsageError(`--port takes a whole number below 65536, but got ${port}.`);
}

/** Serves the inspector for as long as `use` takes, which prints its address by calling `announce`. */
export async function withInspector(
  store: Store,
  flags: Flags,
  use: (announce: () => void) => Promise<unknown>,
): Promise<void> {
  const { prices } = checkBudget({ prices: pricesOf(flags) });
  const inspector = await serveInspector(store, {
    port: portOf(flags),
    prices,
    resumeCommand: ({ runId, input }, kept) =>
      isJob(input) ? commandLine("resume", runId, ...storeWords(flags), ...kept) : undefined,
  }).catch((error: NodeJS.ErrnoException) => {
    throw new UsageError(`Could not listen (${error.message}). Choose another --port.`);
  });
  function announce(): void {
    note("The inspector is at this address. Whoever has it can read and answer your runs.");
    print(inspector.url);
  }
  await use(announce).finally(() => inspector.close());
}
