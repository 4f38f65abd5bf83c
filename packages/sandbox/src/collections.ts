export const sum = (numbers: number[]): number => numbers.reduce((total, each) => total + each, 0)

export const isEmpty = (record: object | undefined): boolean => Object.keys(record ?? {}).length === 0

export const without = <Value>(record: Record<string, Value> | undefined, keys: readonly string[]) =>
  Object.fromEntries(Object.entries(record ?? {}).filter(([key]) => !keys.includes(key)))

/** Without the members that were left out, so that spreading it overwrites nothing. */
export const given = <T extends object>(members: T): Partial<T> =>
  Object.fromEntries(Object.entries(members).filter(([, value]) => value !== undefined)) as Partial<T>

/** AWS gives sets back in an order of its own. */
export const shuffled = <Item>(items: Item[] | undefined): Item[] | undefined =>
  items?.toSorted((a, b) => JSON.stringify(b).localeCompare(JSON.stringify(a)))
