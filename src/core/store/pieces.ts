// A long agent loop saves an ever longer pause, which differs from the last in a few places. So a
// large pause is stored in pieces, and only new pieces are written.
import { type Change, change, type PauseRecord, type Row } from "../data/snapshot.js";

const MAX_WHOLE_LENGTH = 32_768;
/** A piece has at least this length, and less than twice it. Shorter text stays in the pause's own row. */
const PIECE_LENGTH = 4096;
/** Each piece that is not found costs a search of the whole text. */
const MAX_MISSES = 8;
const PIECE_KEY = "\0piece";

/** In place of its state, it has the parts of its whole row: text, or the number of a piece. */
interface SplitPause extends PauseRecord {
  readonly pieces?: readonly (string | number)[];
}

/** The texts of a pause's pieces by their numbers, in their order. */
export type Pieces = ReadonlyMap<number, string>;

const pieceId = (stepId: string, number: number): string => `${PIECE_KEY} ${number} ${stepId}`;
const isPiece = ({ table, id }: Change): boolean => table === "pauses" && id.startsWith(PIECE_KEY);

/** The step that a row of `pauses` belongs to, if the row is a piece. */
export function stepOfPiece(row: Row): string | undefined {
  return isPiece(row) ? row.id.replace(/^\S+ \d+ /, "") : undefined;
}

/** The changes that put `next`, which is small, or nothing in place of a pause as it is stored. */
export function replacePause(stepId: string, stored?: SplitPause, next?: PauseRecord): Change[] {
  const numbers = stored?.pieces?.filter((part) => typeof part === "number") ?? [];
  return [
    change("pauses", stepId, next),
    ...numbers.map((number) => change("pauses", pieceId(stepId, number))),
  ];
}

/** A run's rows with each pause whole, and the pieces of those that were not. */
export function joinPieces(rows: readonly Row[]): { rows: Row[]; split: Map<string, Pieces> } {
  const texts = new Map(rows.filter(isPiece).map(({ id, text }) => [id, text]));
  const split = new Map<string, Pieces>();

  function join(row: Row): Row {
    const parts = row.table === "pauses" && (JSON.parse(row.text) as SplitPause).pieces;
    if (!parts) return row;
    const pieces = new Map<number, string>();
    const whole = parts.map((part) => {
      if (typeof part === "string") return part;
      const { state } = JSON.parse(texts.get(pieceId(row.id, part)) as string) as PauseRecord;
      pieces.set(part, state.value as string);
      return state.value as string;
    });
    split.set(row.id, pieces);
    return { ...row, text: whole.join("") };
  }

  return {
    rows: texts.size === 0 ? [...rows] : rows.filter((it) => !isPiece(it)).map(join),
    split,
  };
}

/** What to write for `changes`, and the pieces that the pauses among them will then have. */
export function splitPauses(
  changes: readonly Change[],
  before: ReadonlyMap<string, Pieces>,
): { changes: readonly Change[]; split: ReadonlyMap<string, Pieces> } {
  const isConcerned = ({ table, id, text = "" }: Change): boolean =>
    table === "pauses" && (text.length > MAX_WHOLE_LENGTH || before.has(id));
  if (!changes.some(isConcerned)) return { changes, split: before };

  const split = new Map(before);
  const written = changes.flatMap((each) => {
    if (each.table !== "pauses") return each;
    const { id, text = "" } = each;
    const old: Pieces = split.get(id) ?? new Map();
    const isLarge = text.length > MAX_WHOLE_LENGTH;
    const { parts, pieces } = cut(isLarge ? text : "", old);
    if (isLarge) split.set(id, pieces);
    else split.delete(id);
    const head = isLarge && { ...(JSON.parse(text) as PauseRecord), state: {}, pieces: parts };
    return [head ? change("pauses", id, head) : each, ...changesOfPieces(id, old, pieces)];
  });
  return { changes: written, split };
}

function changesOfPieces(stepId: string, before: Pieces, after: Pieces): Change[] {
  const gone = [...before.keys()].filter((number) => !after.has(number));
  const added = [...after].filter(([number]) => !before.has(number));
  return [
    ...gone.map((number) => change("pauses", pieceId(stepId, number))),
    ...added.map(([number, value]) =>
      change("pauses", pieceId(stepId, number), {
        cacheKey: PIECE_KEY,
        state: { value },
        waits: [],
      }),
    ),
  ];
}

/** Cuts `text` into the old pieces that it still has, and new ones for what is between them. */
function cut(text: string, old: Pieces): { parts: (string | number)[]; pieces: Pieces } {
  const parts: (string | number)[] = [];
  const pieces = new Map<number, string>();
  let lastNumber = [...old.keys()].reduce((a, b) => Math.max(a, b), 0);
  let [done, misses] = [0, 0];

  function add(number: number, piece: string): void {
    parts.push(number);
    pieces.set(number, piece);
    done += piece.length;
  }

  function addUpTo(end: number): void {
    while (end - done >= PIECE_LENGTH) {
      const isLast = end - done < 2 * PIECE_LENGTH;
      // A slice would keep all of this version of the text alive.
      add(++lastNumber, structuredClone(text.slice(done, isLast ? end : done + PIECE_LENGTH)));
    }
    if (done < end) parts.push(text.slice(done, end));
    done = end;
  }

  for (const [number, piece] of old) {
    const at = text.startsWith(piece, done) ? done : text.indexOf(piece, done);
    if (at === -1 && ++misses > MAX_MISSES) break;
    if (at === -1) continue;
    addUpTo(at);
    add(number, piece);
  }
  addUpTo(text.length);
  return { parts, pieces };
}
