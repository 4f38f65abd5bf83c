/** Every item of a paged listing. `fetch` gives one page's items and the token of the next. */
export async function allPages<Item>(
  fetch: (token: string | undefined) => Promise<[items: Item[] | undefined, next: string | undefined]>,
): Promise<Item[]> {
  const all: Item[] = []
  let token: string | undefined
  do {
    const [items = [], next] = await fetch(token)
    all.push(...items)
    token = next
  } while (token)
  return all
}
