import { page } from '../paging.ts'

/** Lambda gives no more than `most` items a page, whatever was asked for. */
export const pageOf = <Item>(all: Item[], input: { Marker?: string; MaxItems?: number }, most = 50) =>
  page(all, input.Marker, Math.min(input.MaxItems ?? most, most))
