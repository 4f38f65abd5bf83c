import { MINUTE } from '../clock.ts'

/** How often a revision is released again after AWS gave up on it for a reason that may pass. */
export const MOST_RETRIES = 3

export interface Retry {
  count: number
  /** When it is due. */
  at: number
  cause: string
}

export const pauseBefore = (count: number): number => Math.min(15, 2 ** (count - 1)) * MINUTE

export function nextRetry(last: Retry | undefined, cause: string, now: number): Retry {
  const count = (last?.count ?? 0) + 1
  return { count, at: now + pauseBefore(count), cause }
}
