import { Fifo } from "./fifo.ts";

/** As a source or a tag, matches any. */
export enum Match {
  Any = -1,
}

/** A message that waits for a receive, or a receive that waits for a message. */
export interface Entry<Self> {
  readonly contextHigh: number;
  readonly contextLow: number;
  readonly source: number;
  readonly tag: number;
  readonly lane: number;
  queued: boolean;
  arrival: number;
  previous: Self | undefined;
  next: Self | undefined;
}

type Key = Pick<Entry<unknown>, "contextHigh" | "contextLow" | "source" | "tag" | "lane">;

/** Queues up to this length are searched from the front, which beats any index. */
const LONGEST_SCAN = 64;

const hasWildcard = (key: Key): boolean => key.source === Match.Any || key.tag === Match.Any;

function matches(a: Key, b: Key): boolean {
  return (
    (a.tag === b.tag || a.tag === Match.Any || b.tag === Match.Any) &&
    (a.source === b.source || a.source === Match.Any || b.source === Match.Any) &&
    a.contextLow === b.contextLow &&
    a.contextHigh === b.contextHigh &&
    a.lane === b.lane
  );
}

function keyText(key: Key, source: number = key.source, tag: number = key.tag): string {
  return `${key.contextHigh} ${key.contextLow} ${source} ${tag} ${key.lane}`;
}

/** Entries in the order they came. A long queue gains an index, so that matching out of order is not quadratic. */
export class MatchQueue<Item extends Entry<Item>> {
  first: Item | undefined = undefined;
  private last: Item | undefined = undefined;
  private length = 0;
  private arrivals = 0;
  private index: Map<string, Fifo<Item>> | undefined = undefined;

  add(item: Item): void {
    item.queued = true;
    item.previous = this.last;
    if (this.last === undefined) this.first = item;
    else this.last.next = item;
    this.last = item;
    this.length++;
    item.arrival = this.arrivals++;
    if (this.index !== undefined) addToIndex(this.index, item);
  }

  remove(item: Item): void {
    const { previous, next } = item;
    if (previous === undefined) this.first = next;
    else previous.next = next;
    if (next === undefined) this.last = previous;
    else next.previous = previous;
    item.queued = false;
    item.previous = item.next = undefined;
    if (--this.length < LONGEST_SCAN / 2) this.index = undefined;
    else if (this.index !== undefined) pruneIndex(this.index, item);
  }

  /** The earliest entry that matches. */
  find(key: Key): Item | undefined {
    let item = this.first;
    if (item === undefined || matches(item, key)) return item;
    if (this.length > LONGEST_SCAN && !hasWildcard(key)) return this.lookUp(key);
    do item = item.next;
    while (item !== undefined && !matches(item, key));
    return item;
  }

  toArray(): Item[] {
    const items: Item[] = [];
    for (let item = this.first; item !== undefined; item = item.next) items.push(item);
    return items;
  }

  private lookUp(key: Key): Item | undefined {
    if (this.index === undefined) {
      this.index = new Map();
      for (const item of this.toArray()) addToIndex(this.index, item);
    }
    let earliest: Item | undefined;
    for (const source of [key.source, Match.Any]) {
      for (const tag of [key.tag, Match.Any]) {
        const item = this.index.get(keyText(key, source, tag))?.first;
        if (item !== undefined && (earliest === undefined || item.arrival < earliest.arrival)) earliest = item;
      }
    }
    return earliest;
  }
}

function addToIndex<Item extends Entry<Item>>(index: Map<string, Fifo<Item>>, item: Item): void {
  const text = keyText(item);
  if (!index.has(text)) index.set(text, new Fifo());
  index.get(text)!.push(item);
}

/** An entry that was removed from the middle of its kind stays in the index until it reaches the front. */
function pruneIndex<Item extends Entry<Item>>(index: Map<string, Fifo<Item>>, removed: Item): void {
  const text = keyText(removed);
  const alike = index.get(text)!;
  while (alike.first?.queued === false) alike.shift();
  if (alike.first === undefined) index.delete(text);
}
