import { generate } from "../../adapters/ai/generate.js";
import { errorInfo, LimitExceededError, quote, RunLockedError } from "../../core/data/errors.js";
import type { Row } from "../../core/data/snapshot.js";
import { driveWith } from "../../core/runtime/handle.js";
import { waitsOf } from "../../core/store/rows.js";
import type { WorkflowContext } from "../../core/workflow/context.js";
import { FunctionDriver } from "../../core/workflow/workflow.js";
import { Draft } from "./edits.js";
import type { HeldChat } from "./held-chat.js";
import type { Chat, TurnSettings } from "./options.js";
import { promptOf } from "./prompt.js";
import { replyId, type Turn } from "./records.js";
import { ReplyWriter } from "./reply-writer.js";
import type { Approvals } from "./tool-writer.js";
import { TurnLease } from "./turn-lease.js";

/** A turn that kills its process would otherwise do so at each load of its page. */
const MAX_DEATHS = 4;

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
  writer.rewind(
    held.entries.has(id) ? Infinity : held.journal.repliesAtStart,
    approvalsOf(held, id),
  );
  const lease = new TurnLease(held, turn, draft, rowsOfTurn(held, id));

  async function reply(ctx: WorkflowContext): Promise<void> {
    if (held.deaths >= MAX_DEATHS) throw diedTooOften(id);
    const prompt = promptOf(held.messages, held.entries);
    // A final step is found by its id alone, so a digest of the whole chat would be wasted.
    await ctx.step(id, generate({ ...settings.agent, prompt, stream: true }), {
      cacheKey: "reply",
    });
  }

  async function drive(): Promise<void> {
    // Until the rewind is saved, other streams would send text that is void.
    await lease.write([]);
    const { runOptions } = settings;
    const options = {
      ...runOptions,
      store: chat.store,
      runId: chat.runId,
      final: true,
      signal: AbortSignal.any([held.lost.signal, lease.stopped]),
      // Each prompt has the whole chat so far.
      history: { prompts: false },
      observers: [() => writer, ...(runOptions.observers ?? [])],
    };
    await driveWith(new FunctionDriver(reply), options, { lease }).then(
      ({ status }) => (status === "done" ? lease.end({ status }) : undefined),
      (error: unknown) => {
        held.lost.signal.throwIfAborted();
        if (lease.stopped.aborted) return lease.end({ status: "stopped" });
        return lease.end({ status: "failed", errorText: chat.report(error) }, errorInfo(error));
      },
    );
  }

  const over = drive().then(
    () => undefined,
    async (error: unknown) => {
      await lease.abandon();
      // Whoever has taken the run records the turn's end.
      return error instanceof RunLockedError ? undefined : chat.report(error);
    },
  );
  chat.waitUntil(over);
  return { draft, over };
}

function approvalsOf({ unfinished, journal }: HeldChat, stepId: string): Approvals {
  const unanswered = new Set<string>();
  const used = new Set<string | undefined>();
  for (const { id, wait, answered } of waitsOf(unfinished)) {
    if (answered) continue;
    if (wait.status === "answered") used.add(id);
    else if (wait.status === "open" || (wait.status === "expired" && wait.stepId === stepId)) {
      unanswered.add(wait.token);
    }
  }
  // A call's outcome replaces the record that names its wait.
  const calls = journal.allCalls.filter(({ record }) => used.has(record?.waitId));
  return { unanswered, interrupted: calls.map(({ part }) => part.toolCallId) };
}

/** Earlier turns' steps are never asked for, so the run need not load them. */
function rowsOfTurn({ lease, unfinished }: HeldChat, stepId: string): Row[] {
  const isNeeded = ({ table, id }: Row): boolean =>
    table === "spend" || (table === "steps" && (id === stepId || id.startsWith(`${stepId}/`)));
  return [...lease.rows.filter(isNeeded), ...unfinished];
}

function diedTooOften(stepId: string): LimitExceededError {
  return new LimitExceededError(
    `${MAX_DEATHS} processes in a row have died in step ${quote(stepId)}, so it was not taken up ` +
      "again. Look for a tool that ends its process. regenerate() tries once more.",
  );
}
