import * as Hash from "effect/Hash";
import * as HashMap from "effect/HashMap";

/**
 * An immutable map by id that takes its changes in batches. A step changes several times in quick
 * succession, and only the last of those is worth a path through a large `HashMap`.
 */
export interface BufferedMap<V> {
  readonly map: HashMap.HashMap<string, V>;
  /** The changes that `map` doesn't have yet, latest first. */
  readonly buffer: Change<V> | undefined;
  /** Between `open` and `seal`, changes are made in place. */
  readonly isOpen: boolean;
}

interface Change<V> {
  readonly id: string;
  readonly hash: number;
  /** Undefined removes the id. */
  readonly value: V | undefined;
  readonly earlier: Change<V> | undefined;
  readonly length: number;
}

const BUFFER_LENGTH = 128;

export function empty<V>(): BufferedMap<V> {
  return { map: HashMap.empty(), buffer: undefined, isOpen: false };
}

export function get<V>({ map, buffer }: BufferedMap<V>, id: string): V | undefined {
  const hash = Hash.string(id);
  for (let change = buffer; change; change = change.earlier) {
    if (change.hash === hash && change.id === id) return change.value;
  }
  const found = HashMap.getHash(map, id, hash);
  return "value" in found ? found.value : undefined;
}

/** Sets the value of `id` or, given none, removes it. */
export function set<V>(self: BufferedMap<V>, id: string, value: V | undefined): BufferedMap<V> {
  const { map, buffer: earlier } = self;
  if (self.isOpen) {
    put(map, id, value);
    return self;
  }
  const length = (earlier?.length ?? 0) + 1;
  const next = {
    map,
    buffer: { id, hash: Hash.string(id), value, earlier, length },
    isOpen: false,
  };
  return length < BUFFER_LENGTH ? next : seal(open(next));
}

/** A private copy with no buffer, for a burst of changes to different ids. */
export function open<V>({ map, buffer }: BufferedMap<V>): BufferedMap<V> {
  const draft = HashMap.beginMutation(map);
  const seen = new Set<string>();
  for (let change = buffer; change; change = change.earlier) {
    if (!seen.has(change.id)) put(draft, change.id, change.value);
    seen.add(change.id);
  }
  return { map: draft, buffer: undefined, isOpen: true };
}

/** Makes what `open` gave immutable. */
export function seal<V>({ map }: BufferedMap<V>): BufferedMap<V> {
  return { map: HashMap.endMutation(map), buffer: undefined, isOpen: false };
}

export function toHashMap<V>(self: BufferedMap<V>): HashMap.HashMap<string, V> {
  return seal(open(self)).map;
}

function put<V>(draft: HashMap.HashMap<string, V>, id: string, value: V | undefined): void {
  if (value === undefined) HashMap.remove(draft, id);
  else HashMap.set(draft, id, value);
}
