import { eastAsianWidth } from "get-east-asian-width";
import type * as Sms from "sms-segments-calculator";
import { UsageError } from "../../core/index.js";
import { quote } from "../props.js";
import { type Peers, requirePeer } from "./peers.cjs";
import { countWords, graphemes } from "./words.js";

/** A way to measure text. */
export interface Unit {
  /** What is counted, in the plural: `"words"`. */
  readonly name: string;
  /** Tells a writer how it is counted, where that isn't obvious. */
  readonly explanation?: string;
  count(text: string): number;
  /** Says what makes this text count for more than it seems to. */
  diagnose?(text: string): string | undefined;
}

/** The units that June has built in. */
export type UnitName = "characters" | "words" | "bytes" | "width" | "x" | "sms";

// The v flag is newer than the compile target, though Node 20 has it.
const EMOJI = new RegExp(String.raw`\p{RGI_Emoji}`, "gv");

/** An export of an optional peer. In place of one that is missing, webpack gives an empty object. */
function fromPeer<Name extends keyof Peers, Key extends keyof Peers[Name]>(
  name: Name,
  key: Key,
  purpose: string,
): Peers[Name][Key] {
  const peer = requirePeer(name);
  if (peer[key]) return peer[key] as Peers[Name][Key];
  throw new UsageError(`Counting ${purpose} needs ${name}. Run: npm install ${name}`, {
    cause: peer.error,
  });
}

function weightOnX(text: string): number {
  const parseTweet = fromPeer("twitter-text", "parseTweet", "a post on X");
  // Its rule is that an emoji weighs 2, but it takes those newer than its tables for several.
  return parseTweet(text.replace(EMOJI, "😀")).weightedLength;
}

function asSms(text: string): Sms.SegmentedMessage {
  return new (fromPeer("sms-segments-calculator", "SegmentedMessage", "SMS segments"))(text);
}

function width(text: string): number {
  const codePoints = Array.from(
    text.normalize("NFC"),
    (character) => character.codePointAt(0) ?? 0,
  );
  return codePoints.reduce((sum, codePoint) => sum + eastAsianWidth(codePoint), 0);
}

const units: Readonly<Record<UnitName, Unit>> = {
  characters: { name: "characters", count: (text) => graphemes(text).length },
  words: { name: "words", count: countWords },
  bytes: { name: "bytes of UTF-8", count: (text) => new TextEncoder().encode(text).length },
  width: {
    name: "characters",
    explanation: "A Chinese, Japanese or Korean character or an emoji counts as 2.",
    count: width,
  },
  x: {
    name: "characters",
    explanation: "A link counts as 23, and an emoji or an East Asian character as 2.",
    count: weightOnX,
  },
  sms: {
    name: "SMS segment(s)",
    explanation:
      "One segment holds 160 plain characters, or 70 if any is outside the GSM-7 alphabet, " +
      "as emoji, curly quotes and long dashes are.",
    count: (text) => (text === "" ? 0 : asSms(text).segmentsCount),
    diagnose(text) {
      const outside = [...new Set(asSms(text).getNonGsmCharacters())].slice(0, 10);
      return outside.length === 0 ? undefined : `Outside GSM-7: ${outside.map(quote).join(", ")}.`;
    },
  },
};

export function toUnit(unit: UnitName | Unit = "characters"): Unit {
  if (typeof unit !== "string") return unit;
  if (Object.hasOwn(units, unit)) return units[unit];
  throw new UsageError(
    `There is no unit ${quote(unit)}. Use one of ${Object.keys(units).join(", ")}, or { name, count }.`,
  );
}
