import type { Clock } from "../ports/clock.js";
import { entryFor } from "./model-name.js";
import { checkRateLimits, type RateLimit, type RateLimits } from "./options.js";
import { expiry, fits } from "./rate-policy.js";
import { first, RequestQueue } from "./request-queue.js";

/** One request's share of a rate limit. It counts from the moment it is served. */
export interface RateReservation {
  /** Resolves when the request fits. Undefined if it did at once. */
  readonly served: Promise<void> | undefined;
  /** The request goes out now. */
  start(): void;
  /** The request is over, and counts as this many tokens for the rest of its minute. */
  end(tokens: number): void;
  /** The request will not be sent. */
  cancel(): void;
}

interface CountedRequest {
  tokens: number;
  expiresAt: number;
}

/** Holds the requests to one model to its rate limit. */
export class RateWindow {
  readonly limit: RateLimit;
  readonly #queue = new RequestQueue();
  readonly #load = { requests: 0, tokens: 0 };
  // Two sets, so that each stays in order of expiry: one by start, one by the end of a quick reply.
  readonly #started = new Set<CountedRequest>();
  readonly #answered = new Set<CountedRequest>();

  constructor(limit: RateLimit) {
    this.limit = limit;
  }

  reserve(tokens: number, hasPaid: boolean, clock: Clock): RateReservation {
    const request = { tokens, expiresAt: Infinity };
    let counted = false;
    let startedAt = 0;
    const entry = this.#queue.join(hasPaid, () => (counted = this.#take(request, clock)));
    return {
      served: entry.served,
      start: () => {
        startedAt = clock.now();
        request.expiresAt = expiry(startedAt);
        this.#started.add(request);
        this.#queue.advance();
      },
      end: (used) => {
        if (!this.#started.has(request)) return;
        this.#load.tokens += used - request.tokens;
        request.tokens = used;
        const expiresAt = expiry(startedAt, clock.now());
        if (expiresAt < request.expiresAt) {
          request.expiresAt = expiresAt;
          this.#started.delete(request);
          this.#answered.add(request);
        }
        this.#queue.advance();
      },
      cancel: () => {
        if (!counted) return entry.leave();
        this.#count(request, -1);
        this.#queue.advance();
      },
    };
  }

  #take(request: CountedRequest, clock: Clock): boolean {
    const now = clock.now();
    const next = Math.min(this.#expire(this.#started, now), this.#expire(this.#answered, now));
    if (fits(this.limit, this.#load, request.tokens)) {
      this.#count(request, 1);
      return true;
    }
    if (next < Infinity) this.#queue.advanceAfter(next - now, clock);
    return false;
  }

  /** Drops the requests that no longer count, and says when the next one goes. */
  #expire(requests: Set<CountedRequest>, now: number): number {
    for (const request of requests) {
      if (request.expiresAt > now) break;
      requests.delete(request);
      this.#count(request, -1);
    }
    return first(requests)?.expiresAt ?? Infinity;
  }

  #count(request: CountedRequest, sign: 1 | -1): void {
    this.#load.requests += sign;
    this.#load.tokens += sign * request.tokens;
  }
}

/** Rate limits with their own count of the last minute. Runs that are given one share it. */
export class RateLimiter {
  readonly #windows: ReadonlyMap<string, RateWindow>;

  constructor(limits: RateLimits) {
    const checked = [...checkRateLimits(limits)];
    this.#windows = new Map(checked.map(([model, limit]) => [model, new RateWindow(limit)]));
  }

  /**
   * Static, so that the type that users see has no members.
   * @internal
   */
  static windowFor(limiter: RateLimiter, model: string): RateWindow | undefined {
    return entryFor(limiter.#windows, model);
  }
}

/** Rate limits for several runs to share: pass the result to each as its `rateLimits`. */
export function sharedRateLimits(limits: RateLimits): RateLimiter {
  return new RateLimiter(limits);
}
