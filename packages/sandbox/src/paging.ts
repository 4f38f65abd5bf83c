/** One page of a listing, and the token of the next if there is one. */
export function page<Item>(
  all: Item[],
  token: string | undefined,
  size: number,
): [Item[], string | undefined] {
  const start = token ? Number(Buffer.from(token, 'base64url').toString()) : 0
  const end = start + size
  return [
    all.slice(start, end),
    end < all.length ? Buffer.from(String(end)).toString('base64url') : undefined,
  ]
}
