// Where each element of a long list goes among nested levels of 8, so that a commit for one of them
// walks a few dozen siblings and not all.

/** A short list is not nested, since each level counts toward the depth that React can commit. */
const SHORT = 32;
const WIDTH = 8;

/** How many positions stay at the top of a list that begins with this length. */
export function unnestedIn(length: number): number {
  return length > SHORT ? 1 : SHORT;
}

/** The positions of a group are side by side. Group 0 is the top. */
export function groupOf(position: number, unnested: number): number {
  return position < unnested ? 0 : 1 + Math.floor((position - unnested) / WIDTH);
}

/** The way down to a group. The top leads to levels of 8², 8³ and so on, each one deeper. */
export function pathTo(group: number): number[] {
  const digits: number[] = [];
  for (let rest = group; rest > 0; rest = Math.floor(rest / WIDTH)) {
    digits.unshift(rest % WIDTH);
  }
  return digits.length === 0 ? digits : [digits.length, ...digits];
}
