import type { AgentSettings } from "../../adapters/ai/types.js";
import { quote, UsageError } from "../../core/data/errors.js";
import { checkFields } from "../../core/data/fields.js";
import { checkCount } from "../../core/data/limits.js";
import type { Store } from "../../core/ports/store.js";
import type { RunOptions } from "../../core/runtime/options.js";

/** A value, or a function that gives it for the request that starts a turn or takes it up again. */
type PerTurn<T> = T | ((chatId: string, request: Request) => T | PromiseLike<T>);

/** The options of a run that a chat may give each of its turns. */
export type ChatRunOptions = Pick<
  RunOptions,
  "budget" | "rateLimits" | "concurrency" | "maxSteps" | "cache" | "onEvent" | "observers"
>;

/** The options of `chatHandler`. */
export interface ChatOptions {
  /** Keeps each chat as the run `chat:<id>`. */
  readonly store: Store;
  /** Whether this request may read and continue this chat, which may be new. Only `true` lets it. */
  readonly authorize: (request: Request, chatId: string) => boolean | PromiseLike<boolean>;
  /** The model, its instructions and tools, and any other setting of a model call. */
  readonly agent: PerTurn<AgentSettings>;
  /** Options of the chat's run. A budget is for the whole chat. */
  readonly runOptions?: PerTurn<ChatRunOptions>;
  /** The path that the routes are under, as the page's transport has it. The default is `/api/chat`. */
  readonly api?: string;
  /** The largest body that is read. The default is 10,000,000. */
  readonly maxBodyBytes?: number;
  /** Hears of each failure, and may return what the page is to be told. The default logs it. */
  readonly onError?: (error: unknown, chatId: string) => string | void;
  /** Keeps a serverless function alive for a turn whose page has left, as Next.js's `after` does. */
  readonly waitUntil?: (turn: Promise<unknown>) => void;
}

const NAMES = Object.keys({
  store: true,
  authorize: true,
  agent: true,
  runOptions: true,
  api: true,
  maxBodyBytes: true,
  onError: true,
  waitUntil: true,
} satisfies Record<keyof ChatOptions, true>);

export function checkChatOptions(options: ChatOptions): void {
  checkFields(options, "The argument of chatHandler", NAMES);
  const { store, authorize, agent, api = "/" } = options;
  if (typeof store?.open !== "function") refuse("a store, such as sqliteStore(path)", store);
  if (typeof authorize !== "function") {
    refuse("authorize, a function (request, chatId) that says who may use which chat", authorize);
  }
  if (typeof agent !== "function" && !agent?.model) {
    refuse("an agent, which is { model, ... } or a function that gives that", agent);
  }
  if (typeof api !== "string" || !api.startsWith("/")) refuse('an api such as "/api/chat"', api);
  checkCount(options.maxBodyBytes, "The maxBodyBytes of chatHandler");
}

function refuse(needed: string, got: unknown): never {
  throw new UsageError(`chatHandler needs ${needed}, but got ${quote(got)}.`);
}

/** What a turn is driven with. */
export interface TurnSettings {
  readonly agent: AgentSettings;
  readonly runOptions: ChatRunOptions;
}

/** One chat, as one authorized request has it. */
export interface Chat {
  readonly store: Store;
  readonly runId: string;
  settings(): Promise<TurnSettings>;
  /** Reports a failure, and gives what the page may know of it. */
  report(error: unknown): string;
  waitUntil(turn: Promise<unknown>): void;
}

export function chatOf(options: ChatOptions, chatId: string, request: Request): Chat {
  const { store, agent, runOptions = {}, onError = log, waitUntil } = options;
  const resolve = async <T extends object>(given: PerTurn<T>): Promise<T> =>
    typeof given === "function" ? given(chatId, request) : given;

  async function settings(): Promise<TurnSettings> {
    const given = { agent: await resolve(agent), runOptions: await resolve(runOptions) };
    if (!given.agent?.model) refuse("its agent to give { model, ... }", given.agent);
    if (!given.runOptions) refuse("its runOptions to give an object, such as {}", given.runOptions);
    return given;
  }

  /** It never throws, since a turn whose page has left has nobody to throw to. */
  function report(error: unknown): string {
    try {
      const text = onError(error, chatId);
      if (typeof text === "string") return text;
    } catch (thrown) {
      log(thrown, chatId);
    }
    return "Something went wrong.";
  }

  return {
    store,
    runId: `chat:${chatId}`,
    settings,
    report,
    waitUntil(turn) {
      try {
        waitUntil?.(turn);
      } catch (error) {
        report(error);
      }
    },
  };
}

/** Not the error itself: a provider's holds the whole request. */
function log(error: unknown, chatId: string): void {
  console.error(`Chat ${quote(chatId)}: ${error instanceof Error ? error.stack : quote(error)}`);
}
