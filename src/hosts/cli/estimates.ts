// What model calls that have yet to run would use, judged by their prompts and by their peers.
import type { Usage } from "../../core/data/usage.js";
import type { ModelRequest } from "../../core/ports/meter.js";
import type { Work } from "../../core/ports/work.js";
import { NOTHING } from "../../core/spend/counts.js";
import { modelName } from "../../core/spend/model-name.js";
import type { RequestGroup } from "../../core/spend/request-group.js";
import type { Plan } from "../../core/workflow/plan.js";
import { groupBy } from "./patterns.js";

export const GUESSED_OUTPUT_TOKENS = 500;
/** A request's own estimate is on the high side, at three bytes a token. Prose takes four. */
const USUAL_SHARE = 3 / 4;
const MAX_SAMPLES = 200;

export interface Estimate extends RequestGroup {
  /** No call like it has run, so the length of its reply is a guess. */
  readonly isGuess: boolean;
}

/** The mean of what some calls used. */
interface Sample {
  readonly requests: number;
  readonly inputTokens: number;
  readonly outputTokens: number;
}

type Works = ReadonlyMap<string, Work<unknown, unknown>>;

/**
 * A call's peers are those with its pattern. The ones that are reused ask as it does today, so they
 * say most. Next comes its own last time, and then theirs.
 */
export async function estimateCalls(
  { run, reused, usage }: Plan,
  works: Works,
  patternOf: (id: string) => string,
): Promise<Map<string, Estimate>> {
  const estimates = new Map<string, Estimate>();
  const saved = reported(usage.saved.byStep);
  const last = reported(usage.estimate.byStep);
  const reusedCalls = groupBy(
    reused.filter((id) => saved.has(id) && works.get(id)?.firstRequest !== undefined),
    patternOf,
  );

  for (const [pattern, ids] of groupBy(
    run.map(({ id }) => id),
    patternOf,
  )) {
    const peers = reusedCalls.get(pattern)?.slice(0, MAX_SAMPLES) ?? [];
    const measured = meanOf(peers, saved);
    const inputOf = measured ? fitted(measured, await meanSize(peers, works)) : usual;
    const earlier = meanOf(ids, last);

    for (const id of ids) {
      const request = await requestOf(id, works);
      if (request === undefined) continue;
      const like = measured ?? last.get(id) ?? earlier;
      // A first request says little of a tool loop.
      const loopInput = !measured && like && like.requests > 1 ? like.inputTokens : 0;
      const { maxOutputTokens = Infinity } = request;
      const guess = Math.min(GUESSED_OUTPUT_TOKENS, maxOutputTokens);
      const counts = {
        ...NOTHING,
        requests: Math.max(1, Math.round(like?.requests ?? 1)),
        inputTokens: Math.round(Math.max(loopInput, inputOf(request.inputTokens()))),
        outputTokens: Math.round(like?.outputTokens ?? guess),
      };
      const priceClass = { model: modelName(request), ...request.terms };
      estimates.set(id, { priceClass, counts, isGuess: !like && guess > 0 });
    }
  }
  return estimates;
}

async function requestOf(id: string, works: Works): Promise<ModelRequest | undefined> {
  try {
    return await works.get(id)?.firstRequest?.(id);
  } catch {
    // The call will fail with this error when it runs, which the workflow may catch.
    return undefined;
  }
}

function usual(size: number): number {
  return size * USUAL_SHARE;
}

/** Small peers are mostly overhead, which may count for little: that is no reason to price more text lower. */
function fitted({ inputTokens }: Sample, peerSize: number): (size: number) => number {
  const slope = Math.max(USUAL_SHARE, inputTokens / peerSize);
  return (size) => inputTokens + slope * (size - peerSize);
}

function reported(byStep: Readonly<Record<string, Usage>>): Map<string, Sample> {
  const known = Object.entries(byStep).filter(([, { atLeast }]) => atLeast === undefined);
  return new Map(known as [string, Sample][]);
}

function meanOf(ids: readonly string[], used: ReadonlyMap<string, Sample>): Sample | undefined {
  const samples = ids.flatMap((id) => used.get(id) ?? []);
  if (samples.length === 0) return undefined;
  const mean = (field: keyof Sample): number =>
    samples.reduce((sum, it) => sum + it[field], 0) / samples.length;
  return {
    requests: mean("requests"),
    inputTokens: mean("inputTokens"),
    outputTokens: mean("outputTokens"),
  };
}

async function meanSize(ids: readonly string[], works: Works): Promise<number> {
  let size = 0;
  for (const id of ids) size += (await requestOf(id, works))?.inputTokens() ?? 0;
  return size / ids.length;
}
