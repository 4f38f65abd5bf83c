/** One page of a listing, and the token of the next if there is one. */
export function page<Item>(
  all: Item[],
  token: string | undefined,
  size: number,
): [items: Item[], next: string | undefined] {
  const start = token ? Number(Buffer.from(token, 'base64url').toString()) : 0
  const end = start + size
  const next = end < all.length ? Buffer.from(String(end)).toString('base64url') : undefined
  return [all.slice(start, end), next]
}
