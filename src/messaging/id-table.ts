/** A link's messages in transit, by number. There is usually just one, and a Map is slow to fill and empty again. */
export class IdTable<Item extends { readonly id: number }> {
  private only: Item | undefined = undefined;
  private readonly others = new Map<number, Item>();

  get isEmpty(): boolean {
    return this.only === undefined && this.others.size === 0;
  }

  add(item: Item): void {
    if (this.only === undefined) this.only = item;
    else this.others.set(item.id, item);
  }

  has(id: number): boolean {
    return this.only?.id === id || this.others.has(id);
  }

  get(id: number): Item {
    return this.only?.id === id ? this.only : this.others.get(id)!;
  }

  take(id: number): Item {
    const item = this.get(id);
    if (item === this.only) this.only = undefined;
    else this.others.delete(id);
    return item;
  }

  toArray(): Item[] {
    return [...(this.only ? [this.only] : []), ...this.others.values()];
  }
}
