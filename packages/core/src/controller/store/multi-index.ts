/** Sets of items, by any key. */
export class Index<Item> {
  private readonly sets = new Map<string, Set<Item>>()
  private readonly keys = new Map<Item, string[]>()

  get(key: string): Item[] {
    return [...(this.sets.get(key) ?? [])]
  }

  add(item: Item, keys: string[]): void {
    if (keys.length > 0) this.keys.set(item, keys)
    for (const key of keys) this.sets.set(key, (this.sets.get(key) ?? new Set<Item>()).add(item))
  }

  /** Files the item under these keys and no others. Says whether that changed anything. */
  update(item: Item, keys: string[]): boolean {
    const before = this.keys.get(item) ?? []
    if (before.length === keys.length && before.every((key, index) => key === keys[index])) return false
    this.delete(item)
    this.add(item, keys)
    return true
  }

  delete(item: Item): void {
    for (const key of this.keys.get(item) ?? []) {
      this.sets.get(key)?.delete(item)
      if (this.sets.get(key)?.size === 0) this.sets.delete(key)
    }
    this.keys.delete(item)
  }
}
