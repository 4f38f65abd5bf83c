import { notFound } from './checks.ts'

/** The parts of an API of one sort, by id. */
export class Table<Item> {
  private readonly items = new Map<string, Item>()

  constructor(private readonly noun: string) {}

  all(): Item[] {
    return [...this.items.keys()].sort().map((id) => this.items.get(id) as Item)
  }

  has(id: string): boolean {
    return this.items.has(id)
  }

  find(id = ''): Item | undefined {
    return this.items.get(id)
  }

  get(id: string, detail?: string): Item {
    return this.items.get(id) ?? notFound(this.noun, detail)
  }

  put(id: string, item: Item): Item {
    this.items.set(id, item)
    return item
  }

  delete(id: string): undefined {
    if (!this.items.delete(id)) notFound(this.noun)
  }
}
