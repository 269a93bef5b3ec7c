import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { type BatchProgress, isQuestion, type Wait } from "../../../core/data/wait.js";
import type { Fate } from "../protocol.js";
import { call, useLoaded } from "./client.js";
import { type Answer, WaitCard } from "./wait.js";
import { date, digits, literal, plural } from "./words.js";

const POLL_MS = 500;

interface Card {
  readonly wait: Wait;
  fate?: Fate;
}

/**
 * The waits of a run or of one step. A question that has been shown keeps its place whatever becomes
 * of it, and a new one goes last, so that no click can land on one that was never read.
 */
export function Waits({ runId, stepId }: { runId: string; stepId?: string }): VNode | null {
  /** By token, so a request that changes gets a new card, and no edit carries over to it. */
  const [cards] = useState(() => new Map<string, Card>());
  const [answers, setAnswers] = useState(0);

  async function refresh(): Promise<{ others: Wait[]; more: number }> {
    const open = [...cards.values()].filter(({ fate }) => fate === undefined);
    const shown = open.map(({ wait: { id, token } }) => ({ id, token }));
    const { waits, more, fates } = await call("waits", { runId, stepId, shown });
    for (const wait of waits.filter(isQuestion)) {
      if (!cards.has(wait.token)) cards.set(wait.token, { wait });
    }
    for (const [token, card] of cards) card.fate ??= fates[token];
    return { others: waits.filter((wait) => !isQuestion(wait)), more };
  }

  const answer: Answer = async ({ id, token }, value) => {
    await call("answer", { runId, id, token, value }).finally(() => setAnswers((n) => n + 1));
  };

  const { others = [], more = 0 } = useLoaded(refresh, answers, POLL_MS).value ?? {};
  if (cards.size + others.length === 0) return null;
  return (
    <section aria-label="Waits">
      {[...cards].map(([token, card]) => (
        <WaitCard key={token} {...card} answer={answer} />
      ))}
      {others.map((wait) =>
        wait.batch ? (
          <BatchCard key={wait.id} batch={wait.batch} wakeAt={wait.wakeAt} />
        ) : (
          <WaitCard key={wait.token} wait={wait} answer={answer} />
        ),
      )}
      {more > 0 && <p class="quiet">{digits(more)} more are shown with their steps.</p>}
    </section>
  );
}

function BatchCard({ batch, wakeAt }: { batch: BatchProgress; wakeAt: Wait["wakeAt"] }): VNode {
  const { provider, id, requests, done } = batch;
  const size = plural(requests, "request");
  return (
    <fieldset class="wait" aria-label={`Batch at ${provider}`}>
      <header>
        <strong>Batch</strong> <code>{literal(`${provider} ${id ?? ""}`)}</code>
      </header>
      <progress max={requests} value={done} aria-label="Requests done" />
      <p>
        {id === undefined
          ? `Its ${size} may have reached the provider.`
          : `${digits(done)} of ${size} done.`}
      </p>
      {wakeAt !== undefined && <p class="quiet">Due to be asked about on {date(wakeAt)}.</p>}
    </fieldset>
  );
}
