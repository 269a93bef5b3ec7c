import type { SegmentedMessage } from "sms-segments-calculator";

export interface Peers {
  "twitter-text": { parseTweet(text: string): { weightedLength: number } };
  "sms-segments-calculator": { SegmentedMessage: typeof SegmentedMessage };
}

/** The exports of an optional peer, or why it could not be loaded. */
export function requirePeer<Name extends keyof Peers>(
  name: Name,
): Partial<Peers[Name]> & { error?: unknown };
