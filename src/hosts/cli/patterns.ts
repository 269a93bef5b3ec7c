// Patterns of step ids, in which `*` stands for any text.
import { matches } from "../../core/data/pattern.js";

/** A word or a number, with the mark after it. */
const TOKEN = /^(\p{L}+|\p{N}+)?[^\p{L}\p{N}]?/u;
/** The name of a step inside a scope, as in `docs/a.md/summary`. */
const LAST_NAME = /\/[\p{L}_-]+$/u;
/** Ids that part in more ways than this differ by their items there, and not by their jobs. */
const MAX_BRANCHES = 4;
const MAX_STRAYS = 10;

/** The ids that a word on the command line means. An id that exists means itself alone. */
export function select(word: string, ids: ReadonlySet<string>): string[] {
  return ids.has(word) ? [word] : [...ids].filter((id) => matches(word, id));
}

/** Gives each id the pattern of those that seem to do the same job, or itself if it is alone. */
export function patternsOf(ids: Iterable<string>): (id: string) => string {
  const patterns = new Map<string, string>();

  function name(group: readonly string[], pattern: string): void {
    for (const id of group) patterns.set(id, pattern);
  }

  function branchesOf(
    group: readonly string[],
    prefix: string,
    suffix: string,
  ): Map<string, string[]> {
    const rest = (id: string): string => id.slice(prefix.length, id.length - suffix.length);
    return groupBy(group, (id) => TOKEN.exec(rest(id))?.[0] ?? "");
  }

  function descend(group: readonly string[], prefix: string, suffix: string): void {
    const branches = [...branchesOf(group, prefix, suffix)];
    // A step in a scope has its job in its last name, so all that is before that is its item.
    const most = suffix === "" ? MAX_BRANCHES : 1;
    const areJobs = branches.every(
      ([token, { length }]) => /^\p{L}/u.test(token) && length > MAX_BRANCHES,
    );
    const isShared = branches.length === 1 && branches[0]?.[0] !== "";
    if (!isShared && (!areJobs || branches.length > most)) {
      return name(group, `${prefix}*${suffix}`);
    }
    for (const [token, branch] of branches) descend(branch, prefix + token, suffix);
  }

  const unscoped: string[][] = [];
  for (const [suffix, group] of groupBy(new Set(ids), (id) => LAST_NAME.exec(id)?.[0] ?? "")) {
    if (suffix !== "" && group.length > 1) descend(group, "", suffix);
    else unscoped.push(group);
  }
  const strays: string[] = [];
  for (const [token, group] of branchesOf(unscoped.flat(), "", "")) {
    if (group.length > 1) descend(group, token, "");
    else strays.push(...group);
  }
  if (strays.length > MAX_STRAYS) name(strays, "*");
  return (id) => patterns.get(id) ?? id;
}

export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** For `a/b/c`, that is `a` and `a/b`. */
export function idsAround(id: string): string[] {
  return Array.from(id.matchAll(/\//g), ({ index }) => id.slice(0, index));
}
