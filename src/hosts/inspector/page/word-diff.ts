import { diffWordsWithSpace } from "diff";

/** Texts that take longer to compare have little in common, and are shown whole. */
const TIMEOUT_MS = 300;

/** Text that two versions share, and the change that follows it. */
export interface Hunk {
  same: string;
  removed: string;
  added: string;
}

/** The changes by word. Those with just a space between them read better as one. */
export function hunksOf(before: string, after: string): Hunk[] {
  const changes = diffWordsWithSpace(before, after, { timeout: TIMEOUT_MS });
  if (changes === undefined) return [{ same: "", removed: before, added: after }];
  let last: Hunk = { same: "", removed: "", added: "" };
  const hunks = [last];
  for (const [at, { value, added, removed }] of changes.entries()) {
    const isJoint = value === " " && at > 0 && at < changes.length - 1;
    if (added || removed || isJoint) {
      if (!added) last.removed += value;
      if (!removed) last.added += value;
    } else hunks.push((last = { same: value, removed: "", added: "" }));
  }
  return hunks;
}
