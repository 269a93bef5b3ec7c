import { checkCount } from "../../core/data/limits.js";
import type { RunOptions } from "../../core/runtime/options.js";
import { type Budget, checkBudget } from "../../core/spend/options.js";
import { cacheFlags, cacheWords, chooseCache } from "./cache.js";
import { rerunEditedFlag } from "./code.js";
import { type FlagValues, flagWords, jsonFlag, numberFlag } from "./command.js";
import { pricesFlag, pricesOf } from "./prices.js";

export const keepFailuresFlag = {
  "keep-failures": {
    help: "Give a step that failed before that failure again, without running it",
  },
} as const;

/** The flags that become run options. A suggested `june resume` repeats them. */
export const optionFlags = {
  concurrency: { value: "<n>", help: "How many steps may run at once (default: 16)" },
  "budget-tokens": {
    value: "<n>",
    help: "The most tokens that the run may use, over all restarts",
  },
  "budget-usd": { value: "<n>", help: "The same in US dollars" },
  ...pricesFlag,
  ...cacheFlags,
  ...rerunEditedFlag,
  ...keepFailuresFlag,
  "no-prompts": { help: "Keep prompts out of the store" },
} as const;

export const runFlags = {
  ...optionFlags,
  quiet: { help: "Show no progress: only the result, warnings and errors" },
  ...jsonFlag,
} as const;

export type RunFlags = FlagValues<typeof runFlags>;

/** Checks the flags here and now, so that a slip is found before `--fresh` deletes anything. */
export function runOptionsOf(
  flags: RunFlags,
): Pick<RunOptions, "concurrency" | "budget" | "history" | "keepFailures"> {
  const concurrency = numberFlag("concurrency", flags.concurrency);
  checkCount(concurrency, "--concurrency");
  const budget: Budget = {
    tokens: numberFlag("budget-tokens", flags["budget-tokens"]),
    usd: numberFlag("budget-usd", flags["budget-usd"]),
    prices: pricesOf(flags),
  };
  checkBudget(budget);
  chooseCache(flags);
  return {
    concurrency,
    budget,
    keepFailures: flags["keep-failures"],
    history: { prompts: !flags["no-prompts"] },
  };
}

export function optionWords(flags: RunFlags): string[] {
  const plain = Object.entries(flags).filter(
    ([name]) => name in optionFlags && !(name in cacheFlags),
  );
  return [...cacheWords(flags), ...flagWords(Object.fromEntries(plain))];
}
