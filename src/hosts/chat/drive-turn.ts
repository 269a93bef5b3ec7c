import { generate } from "../../adapters/ai/generate.js";
import { Journal } from "../../adapters/ai/journal.js";
import { errorInfo, RunLockedError } from "../../core/data/errors.js";
import type { Row } from "../../core/data/snapshot.js";
import { decodeValue } from "../../core/data/value.js";
import { driveWith } from "../../core/runtime/handle.js";
import { recordsOf, waitsOf } from "../../core/store/rows.js";
import type { WorkflowContext } from "../../core/workflow/context.js";
import { FunctionDriver } from "../../core/workflow/workflow.js";
import { Draft } from "./edits.js";
import type { HeldChat } from "./held-chat.js";
import type { Chat, TurnSettings } from "./options.js";
import { promptOf } from "./prompt.js";
import { replyId, type Turn } from "./records.js";
import { ReplyWriter } from "./reply-writer.js";
import { TurnLease } from "./turn-lease.js";

/** A turn that this process drives. */
export interface DrivenTurn {
  readonly draft: Draft;
  /** Resolves once the chat is let go of: after a fault of the store, with what the page is told. */
  readonly over: Promise<string | undefined>;
}

/** Drives the chat's last turn from wherever it has got to, until it ends or parks. */
export function driveTurn(chat: Chat, held: HeldChat, settings: TurnSettings): DrivenTurn {
  const turn = held.last as Turn;
  const id = replyId(turn.number);
  const draft = new Draft(turn.reply.parts);
  const writer = new ReplyWriter(draft, id);
  const open = waitsOf(held.unfinished).filter((it) => it.wait.status === "open" && !it.answered);
  writer.rewind(savedRounds(held, id), new Set(open.map(({ wait }) => wait.token)));
  const lease = new TurnLease(held, turn, draft, rowsOfTurn(held, id));
  const { signal } = held.lost;

  async function run(): Promise<"done" | "waiting"> {
    const { agent, runOptions } = settings;
    const work = generate({ ...agent, prompt: promptOf(held.turns, held.entries), stream: true });
    // A final step is found by its id alone, so a digest of the whole chat would be wasted.
    const driver = new FunctionDriver((ctx: WorkflowContext) =>
      ctx.step(id, work, { cacheKey: "reply" }),
    );
    const outcome = await driveWith(
      driver,
      {
        ...runOptions,
        store: chat.store,
        runId: chat.runId,
        final: true,
        signal,
        // Each prompt has the whole chat so far.
        history: { prompts: false },
        observers: [() => writer, ...(runOptions.observers ?? [])],
      },
      { lease },
    );
    return outcome.status;
  }

  const over = run()
    .then(
      (status) => (status === "done" ? lease.end({ status }) : undefined),
      (error: unknown) => {
        signal.throwIfAborted();
        return lease.end({ status: "failed", errorText: chat.report(error) }, errorInfo(error));
      },
    )
    .then(
      () => undefined,
      async (error: unknown) => {
        await lease.abandon();
        // A stop takes the run away, and records the turn's end itself.
        return error instanceof RunLockedError ? undefined : chat.report(error);
      },
    );
  chat.waitUntil(over);
  return { draft, over };
}

/** How many of the model's answers a resume will find, and not ask for again. */
function savedRounds({ entries, unfinished }: HeldChat, id: string): number {
  if (entries.has(id)) return Infinity;
  const pause = recordsOf("pauses", unfinished).get(id);
  return new Journal(pause && decodeValue(pause.state)).repliesAtStart;
}

function rowsOfTurn({ lease, unfinished }: HeldChat, stepId: string): Row[] {
  const isNeeded = ({ table, id }: Row): boolean =>
    table === "spend" || (table === "steps" && (id === stepId || id.startsWith(`${stepId}/`)));
  return [...lease.rows.filter(isNeeded), ...unfinished];
}
