import { LRUCache } from 'lru-cache'

/** A cache of the values that were last used. It grows as it fills, where the option `max` would reserve all its room. */
export const lru = <Value extends object | string | true>(most: number): LRUCache<string, Value> =>
  new LRUCache<string, Value>({ maxSize: most, sizeCalculation: () => 1 })
